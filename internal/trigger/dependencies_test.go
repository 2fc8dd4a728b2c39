package trigger

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

func TestFilters(t *testing.T) {
	for filter, want := range map[string]string{
		"event.step == 3": "2/3", "rollout.status.currentStepIndex == 1": "2/1", "event.images == ['app:v3']": "",
		"rollout.spec.nothing": "",
	} {
		w := started(t, fmt.Sprintf("dependencies: [{name: d, rollout: web, event: Paused, filter: %q}]\n", filter)+noteEvent)
		w.do(w.web.promote)
		w.Expect(w.noted()).To(Equal(want), filter)
		if strings.Contains(filter, "nothing") {
			w.Expect(w.status().LastError).To(Equal("spec.dependencies[0].filter: no such key: nothing"))
			w.Expect(w.notices).To(HaveEach(HaveField("Reason", "ExpressionFailed")))
			w.edit(onPause + noteEvent)
			w.Expect(w.status().LastError).To(BeEmpty())
		}
	}
}

func TestWhen(t *testing.T) {
	const both = "dependencies: [{name: a, rollout: web, event: Paused}, {name: b, rollout: api, event: Paused}]\n"
	// web pauses twice, and then api twice.
	for when, want := range map[string]string{
		"": "api", "a || b": "web web api api", "b && !a": "", "a && events.a.step == 3": "web",
		"a && event.rollout == 'api'": "api",
	} {
		w := start(t, both+justNote+fmt.Sprintf("when: %q", when))
		api := w.add("api")
		w.converge()
		w.deploy("v2")
		w.do(w.web.promote, func() { api.deploy("v2") }, api.promote)
		var rollouts []string
		for _, run := range w.status().Runs {
			rollouts = append([]string{run.Rollout}, rollouts...)
		}
		w.Expect(strings.Join(rollouts, " ")).To(Equal(want), when)
	}

	w := started(t, both+justNote)
	w.edit(both + noteEvent)
	w.Expect(w.status().Met).To(HaveKey("a"))
	w.edit(strings.Replace(both, "Paused", "Aborted", 1) + noteEvent)
	w.Expect(w.status().Met).To(BeEmpty(), "it asks for another event now")
}

func TestAHeldTriggerTakesTheStateThatLasts(t *testing.T) {
	for _, c := range []struct {
		spec, reason string
		ready        bool
	}{
		{"suspend: true", v1alpha1.RolloutManagerReasonSuspended, true},
		{"when: nothing", v1alpha1.RolloutManagerReasonInvalidSpec, false},
		{"serviceAccountName: unwilling", v1alpha1.TriggerReasonAccountNotAllowed, false},
	} {
		t.Run(c.reason, func(t *testing.T) {
			w := start(t, onPause+noteEvent+"\n"+c.spec)
			w.allowed = c.reason != v1alpha1.TriggerReasonAccountNotAllowed
			w.deploy("v2")
			w.do(w.web.promote)
			w.expectRuns()
			w.Expect(meta.FindStatusCondition(w.status().Conditions, v1alpha1.ConditionReady).Reason).To(Equal(c.reason))
			w.Expect(meta.IsStatusConditionTrue(w.status().Conditions, v1alpha1.ConditionReady)).To(Equal(c.ready))

			w.allowed = true
			w.edit(onPause + noteEvent)
			w.Expect(w.noted()).To(Equal("2/3"))
			w.Expect(w.status().Conditions).To(HaveEach(HaveField("Reason", v1alpha1.RolloutManagerReasonSuccess)))
		})
	}
}
