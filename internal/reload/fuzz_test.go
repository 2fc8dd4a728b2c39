package reload_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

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
		policy := reload.NewPolicy(v1alpha1.ReloadSpec{}, annotations, &reload.Template{})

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
		`{"epoch": "epoch", "serial": "s", "after": "s", "mark": "m", "digests": {"ConfigMap/a": "1", "": "", ` +
			`"Pod/a/b": "2"}}`,
	} {
		f.Add(record)
	}
	f.Fuzz(func(t *testing.T, record string) {
		w := newWorld(t, "", usesBoth)
		w.object.SetAnnotations(map[string]string{domain + "auto": "true", reload.AnnotationRecord: record})
		w.restart()
		w.wait(debounce)
		if w.reconcile().Reload {
			w.g.Expect(strings.ToLower(record)).To(Or(ContainSubstring("configmap"), ContainSubstring(`\`)), "a reload with "+
				"nothing on record")
		}
		version := w.version
		w.g.Expect(w.reconcile().Record.Digests).To(Equal(map[string]string{"ConfigMap/a": "0", "ConfigMap/b": "0"}))
		w.g.Expect(w.version).To(Equal(version))
	})
}
