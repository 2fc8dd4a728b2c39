package decode

import (
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

// MaxPatchBytes limits a podTemplate. Each revision of it is stored several times.
const MaxPatchBytes = 128 << 10

// PatchPodTemplate applies a strategic merge patch. No schema has checked it, so this does, strictly.
func PatchPodTemplate(path *field.Path, base corev1.PodTemplateSpec, patch []byte) (corev1.PodTemplateSpec, error) {
	var result corev1.PodTemplateSpec
	if len(patch) > MaxPatchBytes {
		return result, field.TooLong(path, "", MaxPatchBytes)
	}
	var changes any
	if err := kjson.UnmarshalCaseSensitivePreserveInts(patch, &changes); err != nil || changes == nil {
		return base, err
	}
	// The patch is checked before the merge, so that an error has the list indexes that the user wrote.
	strict := decoder{strict: true}
	if err := strict.check(path, withoutDirectives(changes), reflect.TypeOf(result)); err != nil {
		return result, err
	}
	original, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&base)
	if err != nil {
		return result, err
	}
	entries, _ := changes.(map[string]any)
	merged, err := mergePodTemplate(original, entries)
	if err != nil {
		return result, fmt.Errorf("%s: is not a strategic merge patch of a pod template: %s", path,
			printable.Cut(err.Error(), 4*maxQuotedLength))
	}
	return result, strict.decode(path, withoutDirectives(merged), &result)
}

func mergePodTemplate(original, changes map[string]any) (merged map[string]any, err error) {
	// The library asserts the types of some directives without checking them.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a $ directive is malformed: %v", cause)
		}
	}()
	return strategicpatch.StrategicMergeMapPatch(original, changes, &corev1.PodTemplateSpec{})
}

// withoutDirectives copies a value without keys such as $patch, which no Kubernetes field or label can be.
func withoutDirectives(value any) any {
	switch typed := value.(type) {
	case map[string]any:
		kept := make(map[string]any, len(typed))
		for key, item := range typed {
			if !strings.HasPrefix(key, "$") {
				kept[key] = withoutDirectives(item)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(typed))
		for i, item := range typed {
			kept[i] = withoutDirectives(item)
		}
		return kept
	default:
		return value
	}
}
