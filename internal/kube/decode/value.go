package decode

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"
)

// Value decodes a part of a Document into what target points to. It removes nulls from the value,
// and also the fields that the target lacks, each of which it passes to unknown.
func Value(path *field.Path, value, target any, unknown func(path *field.Path, hint string)) error {
	return decoder{unknown: unknown, decimals: true}.decode(path, value, target)
}

// A decoder hands a JSON value to sigs.k8s.io/json one leaf at a time before it decodes the whole. On the whole,
// that library's type errors lack list indexes and map keys, and a bad quantity has no path or hangs it.
type decoder struct {
	// strict refuses fields that the type lacks.
	strict bool
	// unknown, if set, is told of each field that is dropped because the type lacks it.
	unknown func(path *field.Path, hint string)
	// decimals accepts a quantity such as 0.5 without quotes, as built-in kinds do and CRDs do not.
	decimals bool
}

// decode fills in what target points to. It may change the value.
func (d decoder) decode(path *field.Path, value, target any) error {
	if err := d.check(path, value, reflect.TypeOf(target)); err != nil {
		return err
	}
	return unmarshal(value, target)
}

func unmarshal(value, target any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return kjson.UnmarshalCaseSensitivePreserveInts(data, target)
}

func (d decoder) check(path *field.Path, value any, want reflect.Type) error {
	for want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	entries, isMapping := value.(map[string]any)
	items, isList := value.([]any)
	switch {
	case want == quantityType:
		return checkQuantity(path, value)
	case reflect.PointerTo(want).Implements(reflect.TypeFor[json.Unmarshaler]()):
		// Such a type is a leaf, since its JSON need not follow its Go fields.
	case isMapping && (want.Kind() == reflect.Struct || want.Kind() == reflect.Map):
		return d.checkEntries(path, entries, want)
	case isList && want.Kind() == reflect.Slice:
		for i, item := range items {
			if err := d.check(path.Index(i), item, want.Elem()); err != nil {
				return err
			}
		}
		return nil
	}
	// The library would read a null in a list as a zero value.
	if value == nil || unmarshal(value, reflect.New(want).Interface()) != nil {
		return mismatch(path, value, describeType(want))
	}
	return nil
}

func (d decoder) checkEntries(path *field.Path, entries map[string]any, want reflect.Type) error {
	var known map[string]reflect.Type
	if want.Kind() == reflect.Struct {
		known = jsonFields(want)
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		at, entryType := path.Child(shortened(key)), known[key]
		if want.Kind() == reflect.Map {
			at, entryType = path.Key(shortened(key)), want.Elem()
		}
		if decimal, ok := entries[key].(float64); ok && d.decimals && entryType == quantityType {
			entries[key] = strconv.FormatFloat(decimal, 'f', -1, 64)
		}
		switch {
		case entryType == nil && d.unknown != nil:
			d.unknown(at, Suggestion(key, slices.Sorted(maps.Keys(known))))
			delete(entries, key)
		case entryType == nil && d.strict:
			return fmt.Errorf("%s: unknown field; %s", at, Suggestion(key, slices.Sorted(maps.Keys(known))))
		case entryType == nil, entries[key] == nil:
			// The API server drops nulls too.
			delete(entries, key)
		default:
			if err := d.check(at, entries[key], entryType); err != nil {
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
