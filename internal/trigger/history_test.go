package trigger

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// release makes new Rollouts, which complete while the operator is down.
func (w *world) release(count int) {
	for range count {
		w.add(fmt.Sprint("app", len(w.canaries)))
	}
	w.do(w.reconcile)
}

func TestTheHistoryTakesItsObjectsAlong(t *testing.T) {
	actions := "actions:"
	for i := range 16 {
		actions += fmt.Sprintf("\n- {name: a%d, %s}", i, configMap)
	}
	w := start(t, on("Completed")+actions)
	w.release(historyLength)
	w.release(historyLength)
	w.Expect(w.status().Succeeded).To(BeEquivalentTo(40))
	w.Expect(w.status().Runs).To(HaveLen(20))
	w.Expect(w.status().Runs[0].Rollout).To(Equal("app40"))
	w.Expect(w.objects).To(HaveLen(20 * 16))
	w.Expect(w.status().Memory.Expired).To(BeEmpty())
}

func TestCleanUpThatFails(t *testing.T) {
	w := start(t, on("Completed")+justNote)
	w.release(historyLength)
	w.breakCalls("Delete", refused)
	w.release(1)
	w.Expect(w.notices).To(ContainElement(HaveField("Reason", "CleanUpFailed")))

	w.breakCalls("Delete", lostRequest)
	w.add("late")
	w.reconcile()
	w.Expect(w.advance()).To(MatchError(errLost))
	w.Expect(w.status().Succeeded).To(BeEquivalentTo(22), "it holds up no run")
	w.do(w.heal)
	w.Expect(w.objects).To(HaveLen(21))
}

func TestRunsBeyondTheHistoryWaitAndNoneIsLost(t *testing.T) {
	w := start(t, on("Completed")+"actions: [{name: test, "+job+", wait: {}}]")
	w.release(45)
	w.Expect([]int{len(w.created), len(w.status().Waiting)}).To(Equal([]int{historyLength, maxWaiting}))
	for range 3 {
		w.do(func() {
			for _, job := range w.objects {
				endJob(job, "Complete")
			}
		})
	}
	w.Expect([]int{len(w.created), int(w.status().Succeeded)}).To(HaveEach(45))
}

func TestRateLimit(t *testing.T) {
	w := start(t, on("Completed")+justNote+"rateLimit: {runs: 2, per: 1m}")
	w.release(5)
	for _, runs := range []int{2, 4} {
		w.Expect(w.requeueAt).To(BeTemporally("==", w.now.Add(time.Minute)))
		w.sleep(time.Minute - time.Millisecond)
		w.Expect(w.created).To(HaveLen(runs))
		w.sleep(time.Millisecond)
	}
	w.Expect(w.created).To(HaveLen(5))
	w.Expect(w.requeueAt).To(BeZero())
}

func TestSuspendOnFailure(t *testing.T) {
	w := started(t, gate+"suspendOnFailure: true")
	w.do(w.failJob)
	w.deploy("v3")
	w.expectRuns("2 Failed: test Failed, stop Succeeded")
	w.Expect(meta.FindStatusCondition(w.status().Conditions, v1alpha1.ConditionSuspended).Reason).
		To(Equal(v1alpha1.TriggerReasonSuspendedOnFailure))
	w.edit(gate + "suspendOnFailure: true\nwhen: d")
	w.expectRuns("2 Failed: test Failed, stop Succeeded", "3 Running: test Running")
}
