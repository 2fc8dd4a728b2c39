package expression

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
)

var scope = NewScope([]string{Event, Events, Rollout, Actions, Object}, "paused")

func sampleValues() Values {
	event := map[string]any{
		"type": "Paused", "rollout": "web", "revision": int64(7), "step": int64(1),
		"images": []string{"shop/web:v7", "envoy:1"}, "podTemplateHash": "abc", "message": "",
	}
	return Values{
		Event: event, Events: map[string]any{"paused": event}, Rollout: nil, Actions: map[string]any{}, "paused": true,
		Object: map[string]any{"status": map[string]any{"phase": "Done", "score": 0.5, "ready": int64(2)}},
	}
}

// fill puts a string through a template.
func fill(ctx context.Context, source string, values Values) (any, error) {
	template, err := scope.Template("t", map[string]any{"v": source})
	if err != nil {
		return nil, err
	}
	filled, err := template.Fill(ctx, values)
	return filled["v"], err
}

func TestConditions(t *testing.T) {
	for source, want := range map[string]bool{
		`paused`:                                                 true,
		`event.step == 1 && event.revision > 7`:                  false,
		`event.images.exists(i, i == "envoy:1")`:                 true,
		`event.images[0].matches(":v[0-9]+$")`:                   true,
		`matches(event.rollout, "^api")`:                         false,
		`events.paused.rollout == "web"`:                         true,
		`has(events.other)`:                                      false,
		`rollout == null`:                                        true,
		`object.status.score < 1`:                                true,
		`object.status.ready == 2.0`:                             true,
		`object.?spec.?done.orValue(false)`:                      false,
		`timestamp("2026-01-01T23:00:00-02:00").getHours() == 1`: true,
	} {
		t.Run(source, func(t *testing.T) {
			g := NewWithT(t)
			condition, err := scope.Condition("f", source)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(condition.IsTrue(t.Context(), sampleValues())).To(Equal(want))
		})
	}
}

func TestABlankConditionIsNone(t *testing.T) {
	NewWithT(t).Expect(scope.Condition("f", " \n")).To(BeNil())
}

func TestABadConditionNamesItsFieldAndPosition(t *testing.T) {
	for source, want := range map[string]string{
		`event.step ==`:                     "line 1, column 14: Syntax error",
		`event.stepp == 1`:                  "line 1, column 6: undefined field 'stepp'",
		`event.step == "1"`:                 "line 1, column 12: found no matching overload for '_==_'",
		`events.paused.revison > 1`:         "line 1, column 14: undefined field 'revison'",
		"paused &&\n  nothing":              "line 2, column 3: undeclared reference to 'nothing'",
		`"é😀" == nothing`:                   "line 1, column 9: undeclared reference",
		`duration("soon") > duration("1s")`: "line 1, column 10: invalid duration",
		`"a".matches("(")`:                  "line 1, column 13: error parsing regexp",
		`"a".matches(event.message)`:        "line 1, column 18: matches takes only a literal",
		`event.revision`:                    "it gives a value of type int",
	} {
		t.Run(source, func(t *testing.T) {
			_, err := scope.Condition("spec.when", source)
			NewWithT(t).Expect(err).To(MatchError(HavePrefix("spec.when: " + want)))
		})
	}
}

func TestAConditionThatFailsNamesItsField(t *testing.T) {
	for source, want := range map[string]string{
		`object.spec.done`:                 "no such key: spec",
		`object.status.phase`:              "it gave a value of type string",
		`event.images[2] == ""`:            "index out of bounds",
		`object.status.ready.matches("2")`: "no such overload",
		`object.spec.name.matches("a")`:    "no such key: spec",
	} {
		t.Run(source, func(t *testing.T) {
			g := NewWithT(t)
			condition, err := scope.Condition("spec.when", source)
			g.Expect(err).NotTo(HaveOccurred())
			_, err = condition.IsTrue(t.Context(), sampleValues())
			g.Expect(err).To(MatchError(HavePrefix("spec.when: " + want)))
		})
	}
}

func TestAScopeHasOnlyItsOwnVariables(t *testing.T) {
	_, err := NewScope([]string{Event}).Condition("f", "object.done")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("undeclared reference to 'object'")))
}

func TestABooleanMayHaveAnyName(t *testing.T) {
	for _, name := range []string{"event", "list", "type", "size"} {
		g := NewWithT(t)
		condition, err := NewScope([]string{Event}, name, "with-dash").Condition("f", name)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(condition.IsTrue(t.Context(), Values{name: true})).To(BeTrue(), name)
	}
}

func TestUses(t *testing.T) {
	for source, want := range map[string]bool{
		``: false, `event.rollout == "rollout"`: false, `has(rollout.spec)`: true,
		`[1].all(i, rollout.spec.replicas > i)`: true, `[1].all(rollout, .rollout != null)`: true,
	} {
		g := NewWithT(t)
		condition, err := scope.Condition("f", source)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(condition.Uses(Rollout)).To(Equal(want), source)
	}
}

func TestStringFunctions(t *testing.T) {
	for source, want := range map[string]any{
		`"@AZ[É".lowerAscii()`:                            "@az[É",
		`"azé{".upperAscii()`:                             "AZé{",
		`" \t a b\n".trim()`:                              "a b",
		`"héllo".substring(2)`:                            "llo",
		`"héllo".substring(1, 2)`:                         "é",
		`"héllo".substring(5)`:                            "",
		`"a.b.".replace(".", "")`:                         "ab",
		`"ab".replace("", "-")`:                           "-a-b-",
		`"a::b".split(":")`:                               []any{"a", "", "b"},
		`"hé".split("")`:                                  []any{"h", "é"},
		`["a", "b"].join()`:                               "ab",
		`event.images.join(", ")`:                         "shop/web:v7, envoy:1",
		`"a-b-c".indexOf("-", 2)`:                         int64(3),
		`"a-b-c".split("-", 2)`:                           []any{"a", "b-c"},
		`"%s@%d".format([event.rollout, event.revision])`: "web@7",
		`[].join(",")`:                                    "",
	} {
		NewWithT(t).Expect(fill(t.Context(), "${{"+source+"}}", sampleValues())).To(Equal(want), source)
	}
	for source, want := range map[string]string{
		`"abc".substring(4)`:             "out of range",
		`"abc".substring(-1)`:            "out of range",
		`"abc".substring(2, 1)`:          "invalid substring range",
		`"abc".substring(0, 4)`:          "out of range",
		`object.status.ready.format([])`: "no such overload",
		`object.missing.split(",")`:      "no such key",
		`"%.101f".format([1.0])`:         "precision",
		`["a", 1].join()`:                "join",
		`object.status.ready.trim()`:     "no such overload",
		`"a".split(object.status.ready)`: "no such overload",
		`"a".substring(dyn("0"))`:        "no such overload",
	} {
		_, err := fill(t.Context(), "${{"+source+"}}", sampleValues())
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), source)
	}
}
