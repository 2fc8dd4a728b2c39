package plan

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
)

// Content returns a manifest as the JSON value to apply. It leaves out the status and the nulls
// that Go's types carry, because applying a field claims it.
func Content(manifest Manifest) (map[string]any, error) {
	var source runtime.Object = manifest
	if _, sharesItsMap := manifest.(runtime.Unstructured); sharesItsMap {
		source = manifest.DeepCopyObject()
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(source)
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", manifest.GetName(), err)
	}
	delete(content, "status")
	dropNulls(content)
	return content, nil
}

func dropNulls(value any) {
	switch typed := value.(type) {
	case map[string]any:
		for key, item := range typed {
			if item == nil {
				delete(typed, key)
			}
			dropNulls(item)
		}
	case []any:
		for _, item := range typed {
			dropNulls(item)
		}
	}
}
