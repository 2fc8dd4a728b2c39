// Package notifications checks spec.notifications, and renders it as the keys of Argo Rollouts'
// notification ConfigMap. It is pure.
//
// Argo Rollouts drops the whole ConfigMap over one bad key, so each entry must parse. The fields of an entry
// are not checked, because they change with each release of Argo Rollouts.
package notifications

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

const (
	servicePrefix  = "service."
	templatePrefix = "template."
	triggerPrefix  = "trigger."

	// maxTotalBytes is half of what a ConfigMap holds, which leaves room for users' own keys.
	maxTotalBytes = 512 << 10
	// These bound the memory that parsing a spec, and repeating the defaults for each webhook, can take.
	maxEntryBytes      = 64 << 10
	maxExpressionBytes = 4 << 10
	maxServices        = 128
)

// Data returns the ConfigMap's keys, or what is wrong with the spec.
func Data(path *field.Path, spec *v1alpha1.NotificationsSpec) (map[string]string, field.ErrorList) {
	if len(spec.Services) > maxServices {
		return nil, field.ErrorList{field.TooMany(path.Child("services"), len(spec.Services), maxServices)}
	}
	data := map[string]string{}
	var problems field.ErrorList
	if spec.Defaults {
		problems = addDefaults(data, path.Child("defaults"), webhookNames(spec.Services))
	}
	problems = slices.Concat(problems,
		addEntries(data, path.Child("services"), servicePrefix, spec.Services),
		checkServiceNames(path.Child("services"), spec.Services),
		addEntries(data, path.Child("templates"), templatePrefix, spec.Templates),
		addEntries(data, path.Child("triggers"), triggerPrefix, spec.Triggers),
		addSubscriptions(data, path, spec),
		checkTotalSize(path, data),
	)
	if len(problems) > 0 {
		return nil, problems
	}
	return data, nil
}

func addEntries(
	data map[string]string, parent *field.Path, prefix string, entries map[string]runtime.RawExtension,
) field.ErrorList {
	var problems field.ErrorList
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		path := parent.Key(name)
		wrong := checkName(path, prefix, name)
		if len(wrong) > 0 {
			problems = append(problems, wrong...)
			continue
		}
		document, value, err := readEntry(entries[name].Raw)
		if err != nil {
			problems = append(problems, invalid(path, err.Error())...)
			continue
		}
		problems = append(problems, checkValue(path, prefix, value)...)
		data[prefix+name] = document
	}
	return problems
}

// checkName checks that a name, of an entry or in a reference to one, can follow the prefix in a key.
func checkName(path *field.Path, prefix, name string) field.ErrorList {
	switch {
	case name == "":
		return invalid(path, "the name must not be empty")
	case strings.HasPrefix(name, prefix):
		return invalid(path, fmt.Sprintf("give the name without the prefix %q", prefix))
	case len(validation.IsConfigMapKey(prefix+name)) > 0:
		return invalid(path, fmt.Sprintf("the name must consist of at most %d letters, digits, '-', '_' and '.'",
			validation.DNS1123SubdomainMaxLength-len(prefix)))
	}
	return nil
}

func checkTotalSize(path *field.Path, data map[string]string) field.ErrorList {
	size := 0
	for key, document := range data {
		size += len(key) + len(document)
	}
	if size > maxTotalBytes {
		return invalid(path, fmt.Sprintf("renders as %d bytes, and the limit is %d KiB", size, maxTotalBytes>>10))
	}
	return nil
}

// invalid leaves the value out, since it may hold a token and the error ends up in status and events.
func invalid(path *field.Path, detail string) field.ErrorList {
	return field.ErrorList{field.Invalid(path, field.OmitValueType{}, detail)}
}
