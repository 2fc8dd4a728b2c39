package expression

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// allocatedBy stands in for time too, which a busy machine would make meaningless. The bounds leave room
// for the race detector.
func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func largeValues() Values {
	list := func(length int) []any {
		items := make([]any, length)
		for i := range items {
			items[i] = ""
		}
		return items
	}
	return Values{Object: map[string]any{
		"text": strings.Repeat("a", 200_000), "hundred": list(100), "long": list(40_000),
		"nested": []any{list(40_000)}, "huge": list(200_000),
	}}
}

func TestACostlyExpressionIsStopped(t *testing.T) {
	often := func(source string) string {
		return "object.hundred.all(i, object.hundred.all(j, j == i && " + source + "))"
	}
	again := func(start, step string) string {
		return "[" + start + "]" + strings.Repeat(".map(x, "+step+")", 14) + ".size() > 0"
	}
	for name, source := range map[string]string{
		"nested loops":           often("object.hundred.all(k, true)"),
		"one long loop":          "object.long.filter(i, false) == []",
		"an error is no way out": "object.long.exists_one(i, false) || true",
		"doubled strings":        again("'a'", "x + x + x + x"),
		"doubled bytes":          again("b'a'", "x + x + x + x"),
		"doubled lists":          again("[1]", "x + x + x + x"),
		"nested lists":           "[1]" + strings.Repeat(".map(x, [x, x, x, x])", 10) + ".size() > 0",
		"nested maps":            "[dyn(1)]" + strings.Repeat(".map(x, dyn({1: x, 2: x, 3: x, 4: x}))", 10) + ".size() > 0",
		"nested optionals": "[dyn(1)]" +
			strings.Repeat(".map(x, dyn(optional.of([x, x, x, x, x, x, x, x])))", 7) + " != []",
		"replace":             "object.text.replace('a', object.text) != ''",
		"replace, repeatedly": "'aaaa'" + strings.Repeat(".replace('a', 'aaaa')", 20) + " != ''",
		"split":               "object.text.split('') != []",
		"join":                "object.hundred.join(object.text) != ''",
		"format": "'%s'.format([object.hundred.map(i, 1e308)]" +
			strings.Repeat(".map(x, x + x)", 7) + ") != ''",
		"indexOf":          "object.text.indexOf(object.text.substring(100000) + 'b') > 0",
		"join, of nothing": often("object.long.join() == ''"),
		"substring":        often("object.text.substring(0, 1) != ''"),
		"size of a string": often("size(object.text) > 0"),
		"order of strings": often("object.text <= object.text"),
		"deep equality":    often("object.nested == object.nested"),
		"in":               often("!('a' in object.long)"),
		"literals":         often("[object.long].size() == 1"),
		"one long match":   "object.text.matches('(a?){200}b')",
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			condition, err := scope.Condition("f", source)
			g.Expect(err).NotTo(HaveOccurred())
			values := largeValues()
			// Without the time limit, so that it is the cost that stops it.
			allocated := allocatedBy(func() { _, err = condition.evaluate(t.Context(), values) })
			g.Expect(err).To(MatchError(ErrTooCostly))
			g.Expect(allocated).To(BeNumerically("<", 48<<20))
		})
	}
}

func TestALargeObjectIsNoCostInItself(t *testing.T) {
	for _, source := range []string{
		"object != null", "object != {}", "size(object.huge) > 0", "'huge' in object", "object.huge[7] == ''",
		"object.text.matches('^a+$')",
		"object.hundred.map(i, i + 'a').size() == 100",
	} {
		g := NewWithT(t)
		condition, err := scope.Condition("f", source)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(condition.IsTrue(t.Context(), largeValues())).To(BeTrue(), source)
	}
}

func TestWhatIsCostlyToCompileIsRefused(t *testing.T) {
	for source, want := range map[string]string{
		"[1]" + strings.Repeat(".map(x, {x: x})", 30):                        "more than 2 map keys",
		"[1]" + strings.Repeat(".map(x, [[[[[[[[x]]]]]]]])", 70):             "more than 24 lists",
		strings.Repeat("optional.of(", 150) + "1" + strings.Repeat(")", 150): "more than 24 lists",
		"object.?a" + strings.Repeat(".optMap(x, x)", 30):                    "undeclared reference",
		"'a'.matches('" + strings.Repeat("a{1000}", 250) + "')":              "over 1000 steps",
		"'a'.matches('(abcd{20}){50}')":                                      "over 1000 steps",
		strings.Repeat("(", 1000) + strings.Repeat(")", 1000):                "recursion",
	} {
		var err error
		g := NewWithT(t)
		g.Expect(allocatedBy(func() { _, err = scope.Condition("f", source) })).To(BeNumerically("<", 48<<20), source)
		g.Expect(err).To(MatchError(And(HavePrefix("f: line 1, column "), ContainSubstring(want))))
	}
}

func TestTheLargestTypesStillCompile(t *testing.T) {
	for _, source := range []string{
		"[1]" + strings.Repeat(".map(x, [x])", 9) + strings.Repeat(".map(x, {x: x})", 2) + " == []",
		"[" + strings.Repeat("[", 19) + "1" + strings.Repeat("]", 19) + "]" + strings.Repeat(".map(x, {x: x})", 2) +
			".all(x, " + strings.Repeat("x==x&&", 300) + "true)",
	} {
		var err error
		g := NewWithT(t)
		allocated := allocatedBy(func() { _, err = scope.Condition("f", source) })
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(allocated).To(BeNumerically("<", 192<<20), source)
	}
}

func TestEachLimitAdmitsItsOwnNumber(t *testing.T) {
	for _, c := range []struct {
		limit  int
		of     func(n int) any
		beyond string
	}{
		{2048, func(n int) any { return fmt.Sprintf("${{%*d}}", n, 1) }, "longer than 2048 bytes"},
		{128, func(n int) any { return []any{strings.Repeat("${{1}}", n-1), "${{1}}"} }, "more than 128 expressions"},
		{256 << 10, func(n int) any {
			return []any{"${{ object.text }}", fmt.Sprintf("${{ object.text.substring(0, %d) }}", n-200_000)}
		}, "more than 256 KiB"},
		{24, func(n int) any { return "${{ [1]" + strings.Repeat(" + [1]", n-1) + " }}" }, "more than 24 lists"},
		{2, func(n int) any { return "${{ [" + strings.Repeat("{string(1): 1},", n) + "] }}" }, "more than 2 map keys"},
		{1000, func(n int) any { return "${{ ''.matches('" + strings.Repeat("a", n) + "') }}" }, "over 1000 steps"},
		{64, func(n int) (nested any) {
			for range n - 1 {
				nested = []any{nested}
			}
			return nested
		}, "more than 64 levels"},
	} {
		try := func(n int) error {
			template, err := scope.Template("t", map[string]any{"v": c.of(n)})
			if err == nil {
				_, err = template.Fill(t.Context(), largeValues())
			}
			return err
		}
		g := NewWithT(t)
		g.Expect(try(c.limit)).To(Succeed(), c.beyond)
		g.Expect(try(c.limit + 1)).To(MatchError(ContainSubstring(c.beyond)))
	}
}

func TestAResultThatIsTooLargeIsNotCopied(t *testing.T) {
	_, err := fill(t.Context(), "${{ object.huge }}", largeValues())
	NewWithT(t).Expect(err).To(MatchError(ErrTooCostly))
}

func TestAShutdownIsNotBlamedOnTheExpression(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := fill(ctx, "${{ object.hundred.all(i, true) }}", largeValues())
	NewWithT(t).Expect(err).To(MatchError(context.Canceled))
}
