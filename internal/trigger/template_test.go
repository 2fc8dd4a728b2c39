package trigger

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	fromConfigMap = onPause + "actions: [{name: _Test_1, create: {configMapRef: {name: templates, key: t}}}]"
	header        = "apiVersion: v1\nkind: Pod\n"
)

func withTemplate(t *testing.T, text string) *world {
	w := start(t, fromConfigMap)
	w.templates["t"] = text
	w.deploy("v2")
	return w
}

func TestTemplatesThatAreRead(t *testing.T) {
	const plain = header + "spec:\n  replicas: ${{ event.revision }}\n"
	for name, text := range map[string]string{
		"YAML":                   plain,
		"JSON":                   "{\n\t\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"spec\": {\"replicas\": 2}\n}",
		"a byte order mark":      "\ufeff---\n" + plain,
		"CRLF":                   strings.ReplaceAll("---\n"+plain+"---\n", "\n", "\r\n"),
		"empty documents":        "# a comment\n---\n---\n" + plain + "---\n# another\n",
		"an overridden merge":    header + "base: &base {replicas: 1}\nspec: {<<: *base, replicas: 2}",
		"a script is no alias":   plain + "script: |\n" + strings.Repeat("  ls *a && true\n", 2000),
		"a copy from the server": plain + "metadata: {uid: u, resourceVersion: '7', namespace: null, labels: null}",
	} {
		t.Run(name, func(t *testing.T) {
			w := withTemplate(t, text)
			w.Expect(w.status().Runs[0].Message).To(BeEmpty())
			w.Expect(w.latest().Object["spec"]).To(Equal(map[string]any{"replicas": int64(2)}))
			w.Expect(w.latest().GetResourceVersion()).To(BeEmpty())
		})
	}
}

func TestTemplatesThatAreRefused(t *testing.T) {
	laughs := header + "padding: [" + strings.Repeat("0,", 2000) + "]\nl0: &l0 " + strings.Repeat("x", 20_000)
	for i := range 5 {
		laughs += fmt.Sprintf("\nl%d: &l%d [%s]", i+1, i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 9))
	}
	echoes := header + "a: &a " + strings.Repeat("x", 20_000) + "\nb: [" + strings.Repeat("*a,", 7) + "]"
	for text, want := range map[string]string{
		echoes:                                   "larger than 128 KiB",
		"":                                       "it is not an object",
		"[1]":                                    "it is not an object",
		"kind: Pod":                              "name no kind",
		header + "a: [":                          "ConfigMap templates[t]: is neither YAML nor JSON: line 3",
		header + "kind: Secret":                  `line 3: key "kind" already set in map; keep one of them`,
		header + "---\n" + header:                "several documents",
		header + "...\n" + header:                "is neither YAML nor JSON",
		header + "\r---\r" + header:              "several documents",
		header + "a: &a [*a]":                    "contains itself",
		laughs:                                   "alias",
		header + strings.Repeat("#", 128<<10):    "larger than 128 KiB",
		header + "a: ${{ nothing }}":             "ConfigMap templates[t].a: line 1, column 5: undeclared reference",
		header + "metadata: {namespace: other}":  "creates only in its own",
		header + "metadata: text":                "metadata",
		header + "metadata: {labels: {a: 1}}":    "convert it with string()",
		"apiVersion: v1\nkind: ${{ 'Pod/log' }}": "name no kind",

		"kind: Pod\napiVersion: " + strings.Repeat("a", 123) + "/v1":       "longer than 128 bytes",
		header + "metadata: {namespace: '${{ event.rollout }}'}":           "creates only in its own",
		header + "a: " + strings.Repeat("[", 99) + strings.Repeat("]", 99): "more than 64 levels",
	} {
		t.Run(want, func(t *testing.T) {
			w := withTemplate(t, text)
			w.Expect(w.created).To(BeEmpty())
			w.expectMessage(want)
		})
	}
}

func TestNamesAndOwners(t *testing.T) {
	for metadata, prefix := range map[string]string{
		"{}":                     "smoke-test-1",
		"{generateName: check-}": "check",
		"{name: 'For.${{ event.images[0] }}', namespace: shop}": "for-app-v2",
		"{name: '***', ownerReferences: [{name: other}]}":       "run",
		"{name: " + strings.Repeat("a", 253) + "}":              "a{41}",
	} {
		w := withTemplate(t, header+"metadata: "+metadata)
		object := w.latest()
		w.Expect(object.GetName()).To(MatchRegexp("^" + prefix + "-[0-9a-f]{10}$"))
		w.Expect(object.GetGenerateName()).To(BeEmpty())
		w.Expect(object.GetNamespace()).To(Equal("shop"))
		w.Expect(object.GetLabels()).To(Equal(map[string]string{LabelRun: w.status().Runs[0].ID, LabelAction: "Test_1"}))
		w.Expect(object.GetOwnerReferences()).To(Equal([]metav1.OwnerReference{
			{APIVersion: "argoproj.io/v1alpha1", Kind: Kind, Name: "smoke", UID: "trigger", Controller: new(true)},
		}))
	}
}

func TestATemplateThatChangesDuringACrashMakesOneObject(t *testing.T) {
	const renamed, otherKind = header + "metadata: {name: other}", "{apiVersion: v1, kind: Secret}"
	for _, c := range []struct {
		crash      fault
		canGet     bool
		text, kind string
	}{
		{crashAfter, true, "[", "Pod"}, {crashAfter, true, otherKind, "Pod"}, {crashAfter, false, renamed, "Pod"},
		{crashBefore, true, otherKind, "Secret"},
	} {
		w := start(t, fromConfigMap)
		w.templates["t"] = header
		w.web.deploy("v2")
		w.reconcile()
		w.breakCalls("Create", c.crash)
		w.Expect(w.advance()).To(MatchError(errCrash))
		w.heal()
		if !c.canGet {
			w.breakCalls("Get", refused)
		}
		w.do(func() { w.templates["t"] = c.text })
		w.expectRuns("2 Succeeded: _Test_1 Succeeded")
		w.Expect(w.created).To(ConsistOf(HaveField("GetKind()", c.kind)))
	}
}

func TestSpecsThatAreInvalid(t *testing.T) {
	for _, c := range []struct{ old, edited, want string }{
		{"event: Paused", "event: Paused, filter: object.done", "spec.dependencies[0].filter: line 1, column 1: undeclared"},
		{"rollout: web", "selector: {matchLabels: {'a b': c}}", "spec.dependencies[0].selector:"},
		{"onFailure", "when: d && e\nonFailure", "spec.when: line 1, column 6: undeclared"},
		{"name: stop", "name: stop, if: event.step", "spec.onFailure[0].if: it gives a value of type int"},
		{"name: stop", "name: go", "spec.onFailure[0].name:"},
		{"wait: {}", "wait: {failure: '1 +'}", "spec.actions[0].wait.failure: line 1, column 4"},
		{"kind: Job", "kind: CronJob", "spec.actions[0].create.resource: a CronJob has no default for success"},
		{"kind: Job", "kind: Job, spec: ['${{ object }}']", "spec.actions[0].create.resource.spec[0]: line 1, column 5"},
		{"kind: Job", "kind: Job, a: " + strings.Repeat("a", 128<<10), "spec is larger than 128 KiB"},
	} {
		w := start(t, strings.Replace(gate, c.old, c.edited, 1))
		w.Expect(w.status().Conditions).
			To(HaveEach(And(HaveField("Reason", "InvalidSpec"), HaveField("Message", HavePrefix(c.want)))))
	}
}
