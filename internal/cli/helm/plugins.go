package helm

import (
	"strings"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

func (c converter) plugins() {
	c.spec.Plugins = v1alpha1.Plugins{
		TrafficManagement: embeddedList[v1alpha1.Plugin](c.values, "controller", "trafficRouterPlugins"),
		Metric:            embeddedList[v1alpha1.Plugin](c.values, "controller", "metricProviderPlugins"),
		Step:              embeddedList[v1alpha1.Plugin](c.values, "controller", "stepPlugins"),
	}
}

// embeddedList reads a list that older charts pasted into a ConfigMap: it may be YAML in a string,
// and may be inside a mapping that repeats its key.
func embeddedList[T any](v *values, section, key string) (list []T) {
	// At most a string, around a mapping, around a string.
	const mostWrappers = 3
	path := section + "." + key
	value, _ := v.get(path)
	for range mostWrappers {
		switch typed := value.(type) {
		case string:
			value = v.parse(path, typed)
		case tree:
			inner, repeated := typed[key]
			if len(typed) > 1 || (len(typed) == 1 && !repeated) {
				v.fail(path, "must be a list, or a mapping whose only key is "+key)
			}
			value = inner
		}
	}
	if !isEmpty(value) {
		v.decode(path, clone(value), &list)
	}
	return list
}

// parse reads the YAML in a string.
func (v *values) parse(path, text string) any {
	documents, err := decode.Documents(strings.NewReader(text))
	switch {
	case err != nil:
		v.fail(path, "its text: "+withoutScalars(err).Error())
	case len(documents) > 1:
		v.fail(path, "its text has several YAML documents; join them")
	case len(documents) == 1:
		return documents[0].Value
	}
	return nil
}
