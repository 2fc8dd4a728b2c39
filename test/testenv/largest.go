package testenv

import (
	"fmt"
	"strings"
)

// Kibibytes returns a text of that size.
func Kibibytes(count int) string { return strings.Repeat("x", count<<10) }

// Numbered joins the entries of a YAML list or mapping. The format takes each entry's number.
func Numbered(count int, format string) string {
	entries := make([]string, count)
	for i := range entries {
		entries[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(entries, ", ")
}

// LargestManager returns, as YAML, the metadata and the spec of a RolloutManager with every part near its limit.
// With status.lastGood it comes near etcd's limit for one object.
func LargestManager() (metadata, spec string) {
	return "{annotations: {note: " + Kibibytes(255) + "}}", fmt.Sprintf(`{
		env: [%s],
		extraCommandArgs: ['--ping=%s'],
		additionalMetadata: {annotations: {note: %s}},
		plugins: {metric: [{name: acme/m, location: 'file:///m', args: [%s]}]},
		notifications: {templates: {%s}}}`,
		Numbered(1000, "{name: VARIABLE_%d, value: "+strings.Repeat("v", 100)+"}"),
		Kibibytes(100), Kibibytes(127), Kibibytes(127),
		Numbered(8, "t%d: {message: "+Kibibytes(62)+"}"))
}
