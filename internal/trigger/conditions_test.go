package trigger

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestANamedRolloutThatDoesNotExist(t *testing.T) {
	w := start(t, strings.Replace(gate, "rollout: web", "rollout: wbe", 1))
	const complaint = "no Rollout wbe; create it, or correct spec.dependencies[0].rollout"
	w.expectCondition("Matching", "False", "RolloutNotFound", complaint)
	w.expectCondition("Ready", "True", "Success", complaint)
	w.converge()
	w.Expect(w.notices).To(HaveExactElements(And(HaveField("Reason", "RolloutNotFound"), HaveField("Warning", true))))

	w.do(func() { w.add("wbe") })
	w.expectCondition("Matching", "True", "Success", "")
	w.expectCondition("Ready", "True", "Success", "waiting for events")
}

func TestAPauseThatEndsByItself(t *testing.T) {
	filtered := func(filter string) string {
		return strings.Replace(gate, "event: Paused", fmt.Sprintf("event: Paused, filter: %q", filter), 1)
	}
	for spec, warns := range map[string]bool{
		gate: true, filtered("event.step == 3"): true,
		filtered("!has(rollout.spec.strategy.canary.steps[event.step].pause.duration)"): false,
		filtered("event.step == 1"): false, onPause + justNote: false,
	} {
		w := newWorld(t)
		w.web.versions[len(w.web.versions)-1].TimedPauses = []int32{3}
		w.edit(spec)
		if warns {
			w.expectCondition("Matching", "False", "PauseHasDuration", "the pause at step 3 of Rollout web")
		} else {
			w.expectCondition("Matching", "True", "Success", "")
		}
	}
}
