package decode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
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
			d.unknown(at, suggestion(key, slices.Sorted(maps.Keys(known))))
			delete(entries, key)
		case entryType == nil && d.strict:
			return fmt.Errorf("%s: unknown field; %s", at, suggestion(key, slices.Sorted(maps.Keys(known))))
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

var (
	quantityType = reflect.TypeFor[resource.Quantity]()
	hugeExponent = regexp.MustCompile(`[eE][+-]?0*[1-9][0-9]{2}`)
)

// HasHugeExponent reports whether text must be kept from resource.ParseQuantity, which computes ten to the power
// of the exponent. The CRDs' pattern lets 1e-999999999 through.
func HasHugeExponent(text string) bool { return hugeExponent.MatchString(text) }

// checkQuantity accepts a whole number or text, as a CRD's schema does.
func checkQuantity(path *field.Path, value any) error {
	if _, isWhole := value.(int64); isWhole {
		return nil
	}
	text, ok := value.(string)
	if !ok {
		return mismatch(path, value, wantText)
	}
	if len(text) <= maxQuantityLength && !HasHugeExponent(text) {
		if _, err := resource.ParseQuantity(text); err == nil {
			return nil
		}
	}
	return field.Invalid(path, shortened(text), "must be a quantity such as 500m or 128Mi")
}

const (
	wantText          = "text"
	maxQuotedLength   = 64
	maxQuantityLength = 64
	// maxTypos is how far a misspelt name may be from the one that is suggested.
	maxTypos = 2
)

func shortened(text string) string {
	return printable.Cut(text, maxQuotedLength)
}

// describeType says what to write for a Go type.
func describeType(want reflect.Type) string {
	switch want {
	case reflect.TypeFor[intstr.IntOrString]():
		return "a whole number or text"
	case reflect.TypeFor[metav1.Duration]():
		return "a duration such as 30s"
	case reflect.TypeFor[metav1.Time]():
		return "a time such as 2026-01-01T00:00:00Z"
	}
	switch want.Kind() {
	case reflect.String:
		return wantText
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Int32, reflect.Int64:
		return fmt.Sprintf("a whole number of at most %d bits, without quotes", want.Bits())
	case reflect.Slice:
		return "a list"
	default:
		return "a mapping"
	}
}

func mismatch(path *field.Path, value any, want string) error {
	var found, fix string
	if want == wantText {
		fix = "; put it in quotes"
	}
	switch typed := value.(type) {
	case nil:
		found, fix = "empty", ""
	case string:
		found = fmt.Sprintf("the text %q", shortened(typed))
	case bool:
		found = fmt.Sprintf("the boolean %t", typed)
	case int64, float64:
		// The parser has lost the spelling, and to quote 1.10 as 1.1 would mislead.
		found = "a number"
	case []any:
		found, fix = "a list", ""
	default:
		found, fix = "a mapping", ""
	}
	if path == nil {
		return fmt.Errorf("must be %s, but is %s", want, found)
	}
	return fmt.Errorf("%s: must be %s, but is %s%s", path, want, found, fix)
}

// Correction returns a question that names the known key which was meant, or "" if none is close.
func Correction(given string, known []string) string {
	best, fewest := "", maxTypos+1
	for _, name := range known {
		count := typos(given, name)
		if count < fewest {
			best, fewest = name, count
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("did you mean %q?", best)
}

func suggestion(given string, known []string) string {
	return cmp.Or(Correction(given, known), "the fields here are "+strings.Join(known, ", "))
}

func typos(given, name string) int {
	return levenshtein.ComputeDistance(strings.ToLower(shortened(given)), strings.ToLower(name))
}
