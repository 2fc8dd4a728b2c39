package decode

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/agnivade/levenshtein"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

const (
	wantText        = "text"
	maxQuotedLength = 64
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

// Suggestion names the known key that a misspelt one is closest to, or else all of them.
func Suggestion(given string, known []string) string {
	best, fewest := "", maxTypos+1
	for _, name := range known {
		count := typos(given, name)
		if count < fewest {
			best, fewest = name, count
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "the fields here are " + strings.Join(known, ", ")
}

func typos(given, name string) int {
	return levenshtein.ComputeDistance(strings.ToLower(shortened(given)), strings.ToLower(name))
}
