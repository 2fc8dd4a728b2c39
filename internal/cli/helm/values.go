package helm

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

// values gives typed access to merged files by dotted path. It remembers what was asked for, so that
// whatever remains can be reported, and keeps the first error, so that its users need not check each read.
type values struct {
	layers []layer
	merged tree
	asked  map[string]bool
	notes  []Note
	err    error
}

func newValues(files []File) (*values, error) {
	v := &values{merged: tree{}, asked: map[string]bool{}}
	for _, file := range files {
		given, err := layerOf(file)
		if err != nil {
			return nil, err
		}
		v.layers = append(v.layers, given)
		mergeInto(v.merged, given.values)
		for _, key := range sortedKeys(given.others) {
			v.notes = append(v.notes, Note{file.Name, key,
				"is outside " + chartName + ", so the chart never saw it; keep it in the umbrella chart", Harmless})
		}
	}
	return v, nil
}

func sortedKeys[V any](entries map[string]V) []string {
	return slices.Sorted(maps.Keys(entries))
}

// find follows a path as far as it leads, and returns the value there and the number of keys that are left.
func find(root tree, path string) (value any, left int) {
	keys := strings.Split(path, ".")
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

func defaultAt(path string) any {
	if value, left := find(chartDefaults, path); left == 0 {
		return value
	}
	return nil
}

// origin returns the file to name in a message: the one that holds the longest prefix of a path, or the last such.
func (v *values) origin(path string) layer {
	var best layer
	fewest := len(path) + 1
	for _, candidate := range v.layers {
		if _, left := find(candidate.values, path); left <= fewest {
			best, fewest = candidate, left
		}
	}
	return best
}

func (v *values) note(path string, effect Effect, advice string) {
	from := v.origin(path)
	v.notes = append(v.notes, Note{from.file, from.prefix + path, advice, effect})
}

func (v *values) fail(path, problem string) {
	if v.err == nil {
		from := v.origin(path)
		v.err = fmt.Errorf("%s: %s%s: %s", from.file, from.prefix, path, problem)
	}
}

// get returns a value as it was given, which may be null.
func (v *values) get(path string) (value any, given bool) {
	v.asked[path] = true
	value, left := find(v.merged, path)
	if left == 0 {
		return value, true
	}
	if _, isMapping := value.(tree); !isMapping && value != nil {
		keys := strings.Split(path, ".")
		v.fail(strings.Join(keys[:len(keys)-left], "."), "must be a mapping")
	}
	return nil, false
}

// changed reports whether a value is given and differs from the chart's default.
func (v *values) changed(path string) bool {
	value, given := v.get(path)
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
func (v *values) decode(path string, value, target any) {
	from := v.origin(path)
	err := decode.Value(field.NewPath(from.prefix+path), value, target, func(at *field.Path, hint string) {
		v.notes = append(v.notes, Note{from.file, at.String(), unknownKey + hint, Changes})
	})
	if err != nil && v.err == nil {
		v.err = fmt.Errorf("%s: %w", from.file, err)
	}
}

// read returns a value, or the chart's default if it is left out. Null unsets the default.
func read[T any](v *values, path string) (result T) {
	value, given := v.get(path)
	if !given {
		value = defaultAt(path)
	}
	if whole, ok := value.(int); ok {
		value = int64(whole)
	}
	if !isEmpty(value) {
		v.decode(path, clone(value), &result)
	}
	return result
}

// raw checks a value against a type, but keeps only the keys that were written. It returns nil for an empty one.
func raw[T any](v *values, path string) any {
	value, _ := v.get(path)
	if isEmpty(value) {
		return nil
	}
	value = clone(value)
	v.decode(path, value, new(T))
	if strings.Contains(fmt.Sprint(value), "{{") {
		v.note(path, Changes, "is carried as written, but has {{ }}; if that is a Helm template, put in what it yields")
	}
	return value
}

// stringMap merges maps of labels or annotations, of which later ones win.
func (v *values) stringMap(paths ...string) map[string]string {
	merged := map[string]string{}
	for _, path := range paths {
		value, _ := v.get(path)
		value = clone(value)
		if isEmpty(value) {
			continue
		}
		entries, _ := value.(tree)
		for key, entry := range entries {
			entries[key] = asText(entry)
		}
		v.decode(path, value, &merged)
	}
	if len(merged) == 0 {
		return nil
	}
	return merged
}

// asText quotes a boolean or a whole number. Helm prints other numbers in its own way, so those stay errors.
func asText(value any) any {
	const firstWithExponent = 1_000_000
	if whole, ok := value.(int64); ok && whole >= 0 && whole < firstWithExponent {
		return strconv.FormatInt(whole, 10)
	}
	if flag, ok := value.(bool); ok {
		return strconv.FormatBool(flag)
	}
	return value
}

func (v *values) encode(path string, value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		v.fail(path, "cannot be written as JSON")
	}
	return data
}
