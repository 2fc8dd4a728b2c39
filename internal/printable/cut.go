package printable

import "strings"

const ellipsis = "..."

// Cut returns a text of at most limit bytes, with no character split. One that was longer ends in
// three dots, and is a copy, so that the rest can be freed. limit must have room for the dots.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}
