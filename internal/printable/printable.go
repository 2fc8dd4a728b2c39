// Package printable makes text from files and clusters safe to show in a message or on a terminal.
package printable

import (
	"strings"
	"unicode"
)

// Line turns line breaks and tabs into spaces, and whatever else is not graphic into U+FFFD: control
// codes, marks that reorder or hide text, and bytes that are not UTF-8.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsGraphic(r):
			return r
		case unicode.IsSpace(r):
			return ' '
		default:
			return unicode.ReplacementChar
		}
	}, text)
}
