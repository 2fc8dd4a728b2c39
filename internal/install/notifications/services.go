package notifications

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const webhookType = "webhook"

// splitService returns a service's type, and the name that recipients know it by.
func splitService(key string) (serviceType, name string) {
	serviceType, name, named := strings.Cut(key, ".")
	if !named {
		name = serviceType
	}
	return serviceType, name
}

func checkServiceNames(path *field.Path, services map[string]runtime.RawExtension) field.ErrorList {
	var problems field.ErrorList
	keyOf := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(services)) {
		if len(checkName(path, servicePrefix, key)) > 0 {
			// addEntries reports this name.
			continue
		}
		_, name := splitService(key)
		var detail string
		switch {
		case name == "" || strings.Contains(name, "."):
			detail = "the name must have the form type or type.name"
		case keyOf[name] != "":
			detail = fmt.Sprintf("recipients could not tell it from %s, since both are called %s", keyOf[name], name)
		default:
			keyOf[name] = key
			continue
		}
		problems = append(problems, invalid(path.Key(key), detail)...)
	}
	return problems
}

func webhookNames(services map[string]runtime.RawExtension) []string {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(services)) {
		serviceType, name := splitService(key)
		if serviceType == webhookType {
			names = append(names, name)
		}
	}
	return names
}
