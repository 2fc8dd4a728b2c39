package decode

import (
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Value decodes a part of a Document into what target points to. It removes nulls from the value,
// and also the fields that the target lacks, each of which it passes to unknown.
func Value(path *field.Path, value, target any, unknown func(path *field.Path, hint string)) error {
	return shaper{unknown: unknown, decimals: true}.into(path, value, target)
}

func decimalAsText(value any) any {
	switch typed := value.(type) {
	case number:
		return decimalAsText(typed.value)
	case float64:
		return strconv.FormatFloat(typed, 'f', -1, 64)
	default:
		return value
	}
}
