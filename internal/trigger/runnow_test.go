package trigger

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

func (w *world) setRunNow(value string) {
	w.do(func() { w.runNow = RunNow{Digest: value} })
}

func TestRunNow(t *testing.T) {
	t.Run("runs a corrected filter at the pause that it missed", func(t *testing.T) {
		w := started(t, `dependencies: [{name: d, rollout: web, event: Paused, filter: "event.step == 2"}]`+"\n"+noteEvent)
		w.edit(`dependencies: [{name: d, rollout: web, event: Paused, filter: "event.step == 1"}]` + "\n" + noteEvent)
		w.Expect(w.noted()).To(BeEmpty())
		w.setRunNow("a")
		w.Expect(w.noted()).To(Equal("2/1"))
	})
	t.Run("starts one run for each new value and each state that holds", func(t *testing.T) {
		w := newWorld(t)
		w.add("api")
		w.reconcile()
		w.edit(on("Completed") + noteEvent)
		for i, c := range []struct {
			value string
			runs  int
		}{{"a", 2}, {"a", 2}, {"b", 4}, {"", 4}, {"b", 6}} {
			w.setRunNow(c.value)
			w.Expect(w.created).To(HaveLen(c.runs), "value %d", i)
		}
		w.deploy("v2")
		w.setRunNow("c")
		w.Expect(w.created).To(HaveLen(7), "web is no longer released")
	})
	t.Run("promotes once, beside a run that is under way", func(t *testing.T) {
		w := started(t, gate)
		w.setRunNow("a")
		w.do(w.passJob, func() { endJob(w.created[0], "Failed") })
		w.expectRuns("2 Superseded: test Failed, stop Superseded", "2 Succeeded: test Succeeded, go Succeeded",
			"2 Running: test Running")
	})
	t.Run("takes no analysis of an earlier attempt", func(t *testing.T) {
		w := started(t, on("AnalysisFailed")+noteEvent)
		w.do(func() { w.web.analyse(rollout.AnalysisFailed) }, w.abort)
		w.setRunNow("a")
		w.do(w.retry)
		w.setRunNow("b")
		w.Expect(w.noted()).To(Equal("2/1 2/1"))
	})
	t.Run("waits for the end of a hold", func(t *testing.T) {
		w := start(t, on("Completed")+noteEvent+"\nsuspend: true")
		w.setRunNow("a")
		w.Expect(w.noted()).To(BeEmpty())
		w.edit(on("Completed") + noteEvent)
		w.Expect(w.noted()).To(Equal("1/4"))
	})
	t.Run("is not repeated by a restore", func(t *testing.T) {
		eachRestore(t, func(t *testing.T, restore func(*world), _ bool) {
			w := start(t, on("Completed")+noteEvent)
			w.setRunNow("a")
			restore(w)
			w.Expect(w.noted()).To(Equal("1/4"))
		})
	})
}
