package decode

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/quantity"
)

const maxQuotedLength = 64

var (
	quantityType    = reflect.TypeFor[resource.Quantity]()
	intOrStringType = reflect.TypeFor[intstr.IntOrString]()
	unmarshalerType = reflect.TypeFor[json.Unmarshaler]()
)

// A shaper checks a JSON value against a Go type before it is decoded. The decoder's own errors
// lack list indexes and map keys, and say nothing of where a bad quantity is.
type shaper struct {
	// strict refuses fields that the type lacks.
	strict bool
	// unknown, if set, is told of each field that is dropped because the type lacks it.
	unknown func(path *field.Path, hint string)
	// decimals takes a quantity such as 0.5 without quotes, as built-in kinds do.
	decimals bool
}

// into decodes a value, which it may change, into the struct that target points to.
func (s shaper) into(path *field.Path, value, target any) error {
	if err := s.check(path, value, reflect.TypeOf(target)); err != nil {
		return err
	}
	data, err := json.Marshal(value)
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(data, target)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (s shaper) check(path *field.Path, value any, want reflect.Type) error {
	for want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	switch {
	case want == quantityType:
		return checkQuantity(path, value)
	case want == intOrStringType:
		if _, isText := value.(string); !isText && !isWhole(value) {
			return mismatch(path, value, "a whole number or text")
		}
		return nil
	case reflect.PointerTo(want).Implements(unmarshalerType):
		return nil
	}
	switch want.Kind() {
	case reflect.Struct, reflect.Map:
		return s.checkEntries(path, value, want)
	case reflect.Slice:
		items, ok := value.([]any)
		if !ok {
			return mismatch(path, value, "a list")
		}
		for i, item := range items {
			if err := s.check(path.Index(i), item, want.Elem()); err != nil {
				return err
			}
		}
	case reflect.String:
		if _, ok := value.(string); !ok {
			return mismatch(path, value, textKind)
		}
	case reflect.Bool:
		if _, ok := value.(bool); !ok {
			return mismatch(path, value, "true or false, without quotes")
		}
	case reflect.Int32, reflect.Int64:
		if !isWhole(value) {
			return mismatch(path, value, "a whole number, without quotes")
		}
	default:
	}
	return nil
}

func (s shaper) checkEntries(path *field.Path, value any, want reflect.Type) error {
	entries, ok := value.(map[string]any)
	if !ok {
		return mismatch(path, value, "a mapping")
	}
	var known map[string]reflect.Type
	if want.Kind() == reflect.Struct {
		known = jsonFields(want)
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		at, entryType := path.Child(shortened(key)), known[key]
		if want.Kind() == reflect.Map {
			at, entryType = path.Key(shortened(key)), want.Elem()
		}
		if s.decimals && entryType == quantityType {
			entries[key] = decimalAsText(entries[key])
		}
		switch {
		case entryType == nil && s.unknown != nil:
			s.unknown(at, Suggestion(key, slices.Sorted(maps.Keys(known))))
			delete(entries, key)
		case entryType == nil && s.strict:
			return fmt.Errorf("%s: unknown field; %s", at, Suggestion(key, slices.Sorted(maps.Keys(known))))
		case entryType == nil, entries[key] == nil:
			// The API server drops nulls.
			delete(entries, key)
		default:
			if err := s.check(at, entries[key], entryType); err != nil {
				return err
			}
		}
	}
	return nil
}

func jsonFields(structType reflect.Type) map[string]reflect.Type {
	known := map[string]reflect.Type{}
	for structField := range structType.Fields() {
		name, _, _ := strings.Cut(structField.Tag.Get("json"), ",")
		if name == "" && structField.Anonymous {
			maps.Copy(known, jsonFields(structField.Type))
		} else if name != "" && name != "-" {
			known[name] = structField.Type
		}
	}
	return known
}

func isWhole(value any) bool {
	switch typed := value.(type) {
	case int64:
		return true
	case number:
		return typed.value == math.Trunc(typed.value)
	default:
		return false
	}
}

func checkQuantity(path *field.Path, value any) error {
	if isWhole(value) {
		return nil
	}
	text, ok := value.(string)
	if !ok {
		// The API server takes a quantity as a whole number or as text.
		return mismatch(path, value, textKind)
	}
	if len(text) <= maxQuotedLength && !quantity.HasHugeExponent(text) {
		if _, err := resource.ParseQuantity(text); err == nil {
			return nil
		}
	}
	return field.Invalid(path, shortened(text), "must be a quantity such as 500m or 128Mi")
}
