package decode

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

const textKind = "text"

// maxTypos is how far a misspelt name may be from the one that is suggested.
const maxTypos = 2

func shortened(text string) string {
	return printable.Cut(text, maxQuotedLength)
}

func mismatch(path *field.Path, value any, want string) error {
	var found, fix string
	if want == textKind {
		fix = "; put it in quotes"
	}
	switch typed := value.(type) {
	case nil:
		found, fix = "empty", ""
	case string:
		found = fmt.Sprintf("the text %q", shortened(typed))
	case bool:
		found = fmt.Sprintf("the boolean %t", typed)
	case number:
		found = "the number " + shortened(typed.written)
	case int64, float64:
		found = fmt.Sprint("the number ", typed)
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
		if count := typos(given, name); count < fewest {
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
