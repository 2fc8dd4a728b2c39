package decode

import (
	"reflect"
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const maxQuantityLength = 64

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
