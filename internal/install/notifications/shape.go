package notifications

import (
	"maps"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A shape checks a decoded value. It is as lenient as the engine's decoder: null fits everywhere, a
// number or a boolean counts as text, the case of a field's name is ignored, and so are unknown fields.
type shape func(path *field.Path, value any) field.ErrorList

type fields map[string]shape

func (s shape) check(path *field.Path, value any) field.ErrorList {
	if value == nil {
		return nil
	}
	return s(path, value)
}

func text(path *field.Path, value any) field.ErrorList {
	switch value.(type) {
	case []any, map[string]any:
		return invalid(path, "must be a string")
	}
	return nil
}

// strictText takes no number or boolean. The engine converts neither for a field of an embedded struct,
// or for one with a decoder of its own.
func strictText(path *field.Path, value any) field.ErrorList {
	if _, ok := value.(string); !ok {
		return invalid(path, "must be a string")
	}
	return nil
}

// textThat is text whose content is checked too.
func textThat(check func(path *field.Path, content string) field.ErrorList) shape {
	return func(path *field.Path, value any) field.ErrorList {
		if content, ok := value.(string); ok {
			return check(path, content)
		}
		return text(path, value)
	}
}

func boolean(path *field.Path, value any) field.ErrorList {
	if _, ok := value.(bool); !ok {
		return invalid(path, "must be true or false, without quotes")
	}
	return nil
}

func integer(path *field.Path, value any) field.ErrorList {
	if number, ok := value.(float64); !ok || number != math.Trunc(number) || math.Abs(number) >= math.MaxInt64 {
		return invalid(path, "must be a whole number, without quotes or a unit")
	}
	return nil
}

func listOf(item shape) shape {
	return func(path *field.Path, value any) field.ErrorList {
		list, ok := value.([]any)
		if !ok {
			return invalid(path, "must be a list")
		}
		var problems field.ErrorList
		for i, value := range list {
			problems = append(problems, item.check(path.Index(i), value)...)
		}
		return problems
	}
}

// eachKey is a map whose entries are checked in the order of their keys.
func eachKey(check func(path *field.Path, key string, value any) field.ErrorList) shape {
	return func(path *field.Path, value any) field.ErrorList {
		entries, ok := value.(map[string]any)
		if !ok {
			return invalid(path, "must be a map")
		}
		var problems field.ErrorList
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			problems = append(problems, check(path, key, entries[key])...)
		}
		return problems
	}
}

func mapOf(item shape) shape {
	return eachKey(func(path *field.Path, key string, value any) field.ErrorList {
		return item.check(path.Key(key), value)
	})
}

// object has the given fields, of which the required ones must be set.
func object(known fields, required ...string) shape {
	checkFields := eachKey(func(path *field.Path, key string, value any) field.ErrorList {
		for name, item := range known {
			if strings.EqualFold(name, key) {
				return item.check(path.Child(name), value)
			}
		}
		return nil
	})
	return func(path *field.Path, value any) field.ErrorList {
		problems := checkFields(path, value)
		for _, name := range required {
			if entries, ok := value.(map[string]any); ok && !isSet(entries, name) {
				problems = append(problems, field.Required(path.Child(name), ""))
			}
		}
		return problems
	}
}

func isSet(entries map[string]any, name string) bool {
	for key, value := range entries {
		if strings.EqualFold(name, key) && value != nil && value != "" {
			return true
		}
	}
	return false
}

// with returns these fields and, all of one shape, the named ones.
func (f fields) with(item shape, names ...string) fields {
	all := maps.Clone(f)
	for _, name := range names {
		all[name] = item
	}
	return all
}
