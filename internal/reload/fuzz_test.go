package reload_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

func FuzzAnnotations(f *testing.F) {
	for _, value := range []string{
		"", "true", "a,b-.*", "a)|(b", `\Qa`, "(?m)^a$", "(a{1000}){1000}", "1h30m", "-9223372036854775808ns", "\xff,",
	} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		g := NewWithT(t)
		annotations := map[string]string{"secrets.exclude." + domain + "reload": "excluded," + value}
		for _, name := range []string{
			domain + "auto", domain + "search", domain + "rollout-strategy", "secret." + domain + "auto",
			"secret." + domain + "reload", "deployment." + domain + "pause-period",
		} {
			annotations[name] = value
		}
		annotations["configmap."+domain+"reload"] = "named," + value
		policy := reload.NewPolicy(v1alpha1.ReloadSpec{}, annotations, &reload.Template{}, nil)

		g.Expect(policy.Debounce).To(And(BeNumerically(">=", 0), BeNumerically("<=", 24*time.Hour)))
		g.Expect(len(policy.Problems)).To(BeNumerically("<=", 32))
		g.Expect(policy.Selects(reload.ConfigMap, &reload.Config{Name: "named"})).To(BeTrue())
		g.Expect(policy.Selects(reload.ConfigMap, &reload.Config{Name: "named", Ignore: true})).To(BeFalse())
		g.Expect(policy.Selects(reload.Secret, &reload.Config{Name: "excluded"})).To(BeFalse())
	})
}

// Whatever the annotation holds, the Rollout comes to rest with a true record after one reload at most.
func FuzzRecord(f *testing.F) {
	for _, record := range []string{
		"", "null", "[]", `{"epoch": "other", "digests": {"ConfigMap/a": "1"}}`, `{"epoch": "epoch"}`, `{"epoch": ` +
			`"epoch", "digests": 1}`,
		`{"epoch": "epoch", "serial": "s", "after": "s", "mark": "m", "digests": {"Secret/b": "1", "": "", ` +
			`"Pod/a/b": "2"}}`,
	} {
		f.Add(record)
	}
	f.Fuzz(func(t *testing.T, record string) {
		w := newWorld(t, usesBoth)
		w.rollout.SetAnnotations(map[string]string{domain + "auto": "true", reload.AnnotationRecord: record})
		w.restart()
		if w.settle() > 0 {
			w.g.Expect(strings.ToLower(record)).To(Or(ContainSubstring("secret"), ContainSubstring(`\`)),
				"a reload with nothing on record")
		}
		version := w.version
		w.g.Expect(w.reconcile().Record.Digests).
			To(And(HaveKeyWithValue("ConfigMap/a", digestOf(refA, "0")), HaveKeyWithValue("Secret/b", digestOf(refB, "0"))))
		w.g.Expect(w.version).To(Equal(version))
	})
}

func FuzzPinNames(f *testing.F) {
	for _, name := range []string{
		"a", "a.b", "a-pin-" + digestOf(refA, ""),
		strings.Repeat("a", 63), strings.Repeat("a", 224), strings.Repeat("a", 253),
		strings.Repeat("a.", 126) + "a", strings.Repeat("a.", 126)[1:] + "a", "a" + strings.Repeat("a.", 125) + "a",
	} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return
		}
		g, source, digest := NewWithT(t), reload.Ref{Kind: reload.Secret, Name: name}, digestOf(refA, "0")
		pin := reload.PinMetadata(&reload.Subject{}, source, digest)
		g.Expect(validation.IsDNS1123Subdomain(pin.Name)).To(BeEmpty())
		g.Expect(validation.IsValidLabelValue(pin.Labels["rolloutmanager.argoproj.io/pin-of"])).To(BeEmpty())
		g.Expect(reload.ReadConfig(&pin, time.Time{}).Copy).NotTo(BeNil())

		stem, parsed, _ := reload.ParsePinName(pin.Name)
		g.Expect(parsed).To(Equal(digest))
		g.Expect(stem).To(Equal(reload.Stem(name)))
		g.Expect(stem == name || reload.MayBeShortened(stem)).To(BeTrue())
		g.Expect(reload.Stem(name + "b")).NotTo(Equal(stem))
	})
}
