package printable_test

import (
	"testing"
	"unicode"
	"unicode/utf8"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

func TestLine(t *testing.T) {
	for given, want := range map[string]string{
		"naïve 日本語 שלום 🚀":           "naïve 日本語 שלום 🚀",
		"a\r\nb\tc\u0085d\u2028e":    "a  b c d e",
		"\x1b]0;title\a\x00\x7f":     "�]0;title���",
		"\u009b2J \x9b2J \xe2\x82":   "�2J �2J ��",
		"\u202eab\u2066\u061c\u200b": "�ab���",
	} {
		NewWithT(t).Expect(printable.Line(given)).To(Equal(want))
	}
}

func FuzzLine(f *testing.F) {
	for _, seed := range []string{
		"plain é", "\x1b[2J", "\xc2\x1b\x9b", "\u202e\u2069", "\xed\xa0\x80", "\U000e0041\u2029",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		given, line := []rune(text), printable.Line(text)
		if !utf8.ValidString(line) || utf8.RuneCountInString(line) != len(given) {
			t.Fatalf("%q became %q", text, line)
		}
		for i, r := range []rune(line) {
			if unicode.In(r, unicode.Cc, unicode.Cf, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
				t.Errorf("%q keeps %U", line, r)
			}
			if unicode.IsPrint(given[i]) && r != given[i] {
				t.Errorf("%q lost %U", line, given[i])
			}
		}
	})
}

func TestCut(t *testing.T) {
	for given, want := range map[string]string{
		"":          "",
		"12345678":  "12345678",
		"123456789": "12345...",
		"日本語":       "日...",
	} {
		NewWithT(t).Expect(printable.Cut(given, 8)).To(Equal(want))
	}
}
