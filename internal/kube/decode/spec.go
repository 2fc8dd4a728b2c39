// Package decode turns what users wrote into API types, with errors that name the field.
package decode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

// Spec decodes a stored spec. One that the API server accepted can still be too large, or unreadable: the
// CRD's pattern for quantities is wider than Go's parser. It then returns only the lifecycleFields.
func Spec(raw []byte) (v1alpha1.RolloutManagerSpec, error) {
	var spec v1alpha1.RolloutManagerSpec
	if len(raw) == 0 {
		return spec, nil
	}
	if err := checkSize(raw); err != nil {
		return lifecycleFields(raw), err
	}
	var entries map[string]any
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, &entries); err != nil {
		return spec, fmt.Errorf("spec: %w", err)
	}
	// Unknown fields are ignored, because the CRD may be from a newer release.
	if err := (decoder{}).decode(field.NewPath("spec"), entries, &spec); err != nil {
		return lifecycleFields(raw), err
	}
	return spec, nil
}

// lifecycleFields reads the fields that count even while a spec is invalid: where the install is, how to remove
// it, and what keeps running. The CRD validates these in full, so they always decode.
func lifecycleFields(raw []byte) (spec v1alpha1.RolloutManagerSpec) {
	names := []string{"namespaceScoped", "hostCluster", "deletionPolicy", "instanceID", "adopt", "suspend", "reload"}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(raw, &fields)
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return !slices.Contains(names, name) })
	_ = unmarshal(fields, &spec)
	return spec
}

const (
	// maxSpecBytes leaves room for annotations and the status under the 1.5 MiB that etcd stores.
	maxSpecBytes = 1 << 20
	// maxSpecTokens bounds the memory of decoding, where "{}" takes over 100 bytes, and our objects' managedFields.
	maxSpecTokens = 20_000
)

// checkSize refuses a spec that is too large, before decoding it would take the memory.
func checkSize(raw []byte) error {
	if len(raw) <= maxSpecTokens {
		return nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(raw, &fields); err != nil {
		return fmt.Errorf("spec: %w", err)
	}
	switch {
	case len(raw) > maxSpecBytes:
		return fmt.Errorf("spec: has %d bytes as JSON, and the limit is %d KiB; shorten spec.%s",
			len(raw), maxSpecBytes>>10, largest(fields, func(value []byte) int { return len(value) }))
	case countTokens(raw) > maxSpecTokens:
		return fmt.Errorf("spec: has more than %d keys and values; shorten spec.%s", maxSpecTokens,
			largest(fields, countTokens))
	}
	return nil
}

func largest(fields map[string]json.RawMessage, measure func([]byte) int) (name string) {
	most := 0
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		size := measure(fields[key])
		if size > most {
			name, most = key, size
		}
	}
	return shortened(name)
}

// countTokens counts keys and values, lists and mappings included. It stops just past the limit.
func countTokens(raw []byte) (count int) {
	tokens := json.NewDecoder(bytes.NewReader(raw))
	tokens.UseNumber()
	for count <= maxSpecTokens {
		token, err := tokens.Token()
		if err != nil {
			break
		}
		if token != json.Delim('}') && token != json.Delim(']') {
			count++
		}
	}
	return count
}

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
