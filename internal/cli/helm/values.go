package helm

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// A converter fills in a RolloutManager from merged files, which it reads by dotted path. It remembers what was asked
// for, so that whatever remains can be reported, and keeps the first error, so that no read needs a check.
type converter struct {
	spec     *v1alpha1.RolloutManagerSpec
	operator settings.Settings
	// stored is nil unless the values come from a release in a cluster, whose Secrets and extra objects stay there.
	stored *storedRelease
	// release is the release's name, if that is known.
	release string
	// namespace is the controller's, which namespaceOverride can make another than the release's.
	namespace, releaseNamespace string

	layers []layer
	merged tree
	asked  map[string]bool
	notes  []Note
	err    error
}

func sortedKeys[V any](entries map[string]V) []string {
	return slices.Sorted(maps.Keys(entries))
}

// find follows a path as far as it leads, and returns the value there and the number of keys that are left.
func find(root tree, path string) (value any, left int) {
	return findKeys(root, strings.Split(path, "."))
}

func findKeys(root tree, keys []string) (value any, left int) {
	value = root
	for i, key := range keys {
		entries, _ := value.(tree)
		next, found := entries[key]
		if !found {
			return value, len(keys) - i
		}
		value = next
	}
	return value, 0
}

// origin returns the file to name in a message: the one that holds the longest prefix of a path, or the last such.
func (c *converter) origin(path string) layer {
	var best layer
	fewest := len(path) + 1
	for _, candidate := range c.layers {
		if _, left := find(candidate.values, path); left <= fewest {
			best, fewest = candidate, left
		}
	}
	return best
}

func (c *converter) note(path, advice string) {
	from := c.origin(path)
	c.notes = append(c.notes, Note{File: from.file, Path: from.prefix + path, Advice: advice})
}

// announce notes a change that every such install gets.
func (c *converter) announce(path, advice string) {
	c.note(path, advice)
	c.notes[len(c.notes)-1].Usual = true
}

func (c *converter) fail(path, problem string) {
	if c.err == nil {
		from := c.origin(path)
		c.err = fmt.Errorf("%s: %s%s: %s", from.file, from.prefix, path, problem)
	}
}

// get returns a value as it was given, which may be null.
func (c *converter) get(path string) (value any, given bool) {
	c.asked[path] = true
	value, left := find(c.merged, path)
	if left == 0 {
		return value, true
	}
	if _, isMapping := value.(tree); !isMapping && value != nil {
		keys := strings.Split(path, ".")
		c.fail(strings.Join(keys[:len(keys)-left], "."), "must be a mapping")
	}
	return nil, false
}

// changed reports whether a value is given and differs from the chart's default.
func (c *converter) changed(path string) bool {
	value, given := c.get(path)
	return given && !isSame(value, defaultAt(path))
}

func isSame(value, standard any) bool {
	if standard == nil {
		return isEmpty(value) || value == false
	}
	// Templates print 8090 and "8090" alike.
	return fmt.Sprint(value) == fmt.Sprint(standard)
}

func isEmpty(value any) bool {
	entries, isMapping := value.(tree)
	items, isList := value.([]any)
	return value == nil || value == "" || (isMapping && len(entries) == 0) || (isList && len(items) == 0)
}

// decode checks a value against the type that target points to, and fills that in.
func (c *converter) decode(path string, value, target any) {
	from := c.origin(path)
	err := decode.Value(field.NewPath(from.prefix+path), value, target, func(at *field.Path, hint string) {
		c.notes = append(c.notes, Note{File: from.file, Path: at.String(), Advice: unknownKey + hint})
	})
	if err != nil && c.err == nil {
		c.err = fmt.Errorf("%s: %w", from.file, err)
	}
}

// read returns a value, or the chart's default if it is left out. Null unsets the default.
func read[T any](c *converter, path string) (result T) {
	value, given := c.get(path)
	if !given {
		value = defaultAt(path)
	}
	if !isEmpty(value) {
		c.decode(path, runtime.DeepCopyJSONValue(value), &result)
	}
	return result
}

// count takes a whole number that was written in quotes too, as the chart's templates do.
func (c *converter) count(path string) *int32 {
	value, _ := c.get(path)
	text, _ := value.(string)
	if parsed := intstr.Parse(text); parsed.Type == intstr.Int {
		return &parsed.IntVal
	}
	return read[*int32](c, path)
}

// raw checks a value against a type, but keeps only the keys that were written. It returns nil for an empty one.
func raw[T any](c *converter, path string) any {
	value, _ := c.get(path)
	if isEmpty(value) {
		return nil
	}
	value = runtime.DeepCopyJSONValue(value)
	c.decode(path, value, new(T))
	return value
}

// stringMap merges maps of labels or annotations, of which later ones win.
func (c *converter) stringMap(paths ...string) map[string]string {
	merged := map[string]string{}
	for _, path := range paths {
		value, _ := c.get(path)
		value = runtime.DeepCopyJSONValue(value)
		entries, _ := value.(tree)
		for key, entry := range entries {
			entries[key] = asText(entry)
		}
		if !isEmpty(value) {
			c.decode(path, value, &merged)
		}
	}
	if len(merged) == 0 {
		return nil
	}
	return merged
}

// deploymentMetadata returns nil if a workload's Deployment has no labels or annotations of the user's.
func (c *converter) deploymentMetadata(section string) *v1alpha1.ResourceMetadata {
	labels := c.stringMap("global.deploymentLabels", section+".deploymentLabels")
	annotations := c.stringMap("global.deploymentAnnotations", section+".deploymentAnnotations")
	if labels == nil && annotations == nil {
		return nil
	}
	return &v1alpha1.ResourceMetadata{Labels: labels, Annotations: annotations}
}

// metadataIn reads the keys labels and annotations of a section.
func (c *converter) metadataIn(section string) v1alpha1.ResourceMetadata {
	return v1alpha1.ResourceMetadata{
		Labels: c.stringMap(section + ".labels"), Annotations: c.stringMap(section + ".annotations"),
	}
}

// asText quotes a boolean or a whole number. Helm prints other numbers in its own way, so those stay errors.
func asText(value any) any {
	const firstWithExponent = 1_000_000
	whole, isWhole := value.(int64)
	_, isBoolean := value.(bool)
	if isBoolean || (isWhole && whole >= 0 && whole < firstWithExponent) {
		return fmt.Sprint(value)
	}
	return value
}

func encode(value any) runtime.RawExtension {
	// The values were read as JSON, so they encode.
	data, _ := json.Marshal(value)
	return runtime.RawExtension{Raw: data}
}
