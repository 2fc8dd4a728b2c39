// Package quantity keeps from Kubernetes' quantity parser what would hang it. The CRDs' pattern does not.
package quantity

import "regexp"

var hugeExponent = regexp.MustCompile(`[eE][+-]?0*[1-9][0-9]{2}`)

// HasHugeExponent reports whether text must not be parsed. The parser computes ten to the power of the
// exponent, which for 1e-999999999 takes hours.
func HasHugeExponent(text string) bool { return hugeExponent.MatchString(text) }
