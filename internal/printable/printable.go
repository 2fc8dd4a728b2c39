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

const ellipsis = "..."

// Cut returns a text of at most limit bytes, with no character split. One that was longer ends in
// three dots, and is a copy, so that the rest can be freed. limit must have room for the dots.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}
