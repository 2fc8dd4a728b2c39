package expression

import (
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
)

func TestFill(t *testing.T) {
	for source, want := range map[string]any{
		// Alone, an expression keeps its type.
		`${{ event.revision }}`:        int64(7),
		`${{ 9007199254740993 }}`:      int64(9007199254740993),
		`${{ 3u }}`:                    int64(3),
		`${{ object.status.score }}`:   0.5,
		`${{ paused }}`:                true,
		`${{ string(event.step) }}`:    "1",
		`${{ event.images }}`:          []any{"shop/web:v7", "envoy:1"},
		`${{{'a':{'b':[]}}}}`:          map[string]any{"a": map[string]any{"b": []any{}}},
		`${{ [null] }}`:                []any{nil},
		`${{ b'hi' }}`:                 "aGk=",
		`${{ duration('90s') }}`:       "90s",
		`${{ timestamp(1767225600) }}`: "2026-01-01T00:00:00Z",

		// With anything else, it is text.
		` ${{ event.revision }}`:          " 7",
		`${{ 1 }}${{ 2 }}`:                "12",
		`v${{ 1.5 }} ${{ rollout }}`:      "v1.5 null",
		`=${{ {'b': '<', 'a': [1]} }}`:    `={"a":[1],"b":"<"}`,
		`{{inputs.x}} $HOME ${a} }} ${ {`: `{{inputs.x}} $HOME ${a} }} ${ {`,
		`{$${{ 1 }}}`:                     "{$1}",

		// What ends an expression.
		`${{ '}}' }}`:                   "}}",
		`${{ '${{' }} 1 }}`:             "${{ 1 }}",
		`${{ "\"}}" + '\\' }}`:          `"}}\`,
		`${{ r'\' + R"}}\" }}`:          `\}}\`,
		"${{ '''it's\n}}''' }}":         "it's\n}}",
		`${{ '' + "" }}x`:               "x",
		`${{ 'http://a' }}`:             "http://a",
		"${{ 1 + // it's {\n 2 }}":      int64(3),
		`${{ 1 // one }} and ${{ 2 }}`:  "1 and 2",
		"${{ {'a': 1 // }}\n}['a'] }}x": "1x",
	} {
		NewWithT(t).Expect(fill(t.Context(), source, sampleValues())).To(Equal(want), source)
	}
}

func TestAValueStaysOneString(t *testing.T) {
	for _, hostile := range []string{`", "admin": "true`, "a\nkind: Secret\n---\n", "{a: [1]}", "${{ 1 + 1 }}", "}}", "7",
		"null", "\x00\\"} {
		g := NewWithT(t)
		template, err := scope.Template("t", map[string]any{
			"alone": "${{ object }}", "${{ object }}": []any{"<${{ object }}>", int64(1), nil},
		})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(template.Fill(t.Context(), Values{Object: hostile})).To(Equal(
			map[string]any{"alone": hostile, "${{ object }}": []any{"<" + hostile + ">", int64(1), nil}}))
	}
}

func TestAFilledObjectSharesNothing(t *testing.T) {
	g := NewWithT(t)
	template, err := scope.Template("t", map[string]any{"plain": map[string]any{}, "copied": "${{ object }}"})
	g.Expect(err).NotTo(HaveOccurred())
	values := Values{Object: map[string]any{}}
	for range 2 {
		filled, err := template.Fill(t.Context(), values)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(filled).To(HaveEach(BeEmpty()))
		filled["plain"].(map[string]any)["x"], filled["copied"].(map[string]any)["x"] = 1, 1
	}
}

func TestABadTemplateNamesItsFieldAndPosition(t *testing.T) {
	for source, want := range map[string]string{
		`é ${{ nothing }}`:                 "line 1, column 7: undeclared reference",
		"one\ntwo ${{ 1 }} ${{ nothing }}": "line 2, column 18: undeclared reference",
		"one\ntwo ${{ 1 +\n nothing }}":    "line 3, column 2: undeclared reference",
		"one\n ${{ 1 }":                    "line 2, column 2: ${{ is not closed",
		`${{ 'a }}`:                        "line 1, column 1: ${{ is not closed",
		`${{}}`:                            "line 1, column 4: Syntax error",
	} {
		_, err := scope.Template("resource", map[string]any{"spec": map[string]any{"args": []any{"", source}}})
		NewWithT(t).Expect(err).To(MatchError(HavePrefix("resource.spec.args[1]: "+want)), source)
	}
}

func TestAValueThatJSONCannotHold(t *testing.T) {
	for source, want := range map[string]string{
		`{1: 2}`: "a key of type int", `[object.?a]`: "JSON cannot hold", `type(1)`: "JSON cannot hold",
		`18446744073709551615u`: "JSON cannot hold", `1.0 / 0.0`: "unsupported value", `object.a`: "no such key",
	} {
		_, err := fill(t.Context(), "${{"+source+"}}", sampleValues())
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("t.v: "), ContainSubstring(want))), source)
	}
}

func FuzzScan(f *testing.F) {
	for _, seed := range []string{"", "a ${{ 1 }} b", "${{ {'a': {'b': '}}'}} }}", `${{ r'\' }}${{ """ " """ }}`,
		"${{ 1 // '\n}}", "$${{", "}}'\\"} {
		f.Add(seed)
	}
	env := base()
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		// Any text is split without loss, or refused at an opening.
		spans, unclosed := scan(text)
		var joined strings.Builder
		for _, part := range spans {
			inside := text[part.from:part.to]
			if part.isExpression {
				joined.WriteString(opening + inside + closing)
			} else {
				g.Expect(inside).NotTo(ContainSubstring(opening))
				joined.WriteString(inside)
			}
		}
		if unclosed >= 0 {
			g.Expect(text[unclosed:]).To(HavePrefix(opening))
		} else {
			g.Expect(joined.String()).To(Equal(text))
		}
		if len(text) > 200 || !utf8.ValidString(text) {
			return
		}

		// Whatever CEL's own parser takes for an expression is one, whole. Only a comment is ended early.
		_, issues := env.Parse(text)
		if issues.Err() == nil && (!strings.Contains(text, "//") || !strings.Contains(text, closing)) {
			spans, _ = scan(opening + text + "\n" + closing)
			g.Expect(spans).To(Equal([]span{{from: len(opening), to: len(opening) + len(text) + 1, isExpression: true}}))
		}

		// Any text can be quoted, and any value comes out as it went in.
		g.Expect(fill(t.Context(), "{${{{'k':"+strconv.Quote(text)+"}.k}}}${{object}}", Values{Object: text})).
			To(Equal("{" + text + "}" + text))
	})
}
