package trigger

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

const noteEvent = `actions: [{name: note, create: {resource: {apiVersion: v1, kind: ConfigMap, ` +
	`at: "${{ event.revision }}/${{ event.step }}", event: "${{ event }}"}}}]`

// noted gives the revision and step of each event that noteEvent got.
func (w *world) noted() string {
	var events []string
	for _, object := range w.created {
		events = append(events, object.Object["at"].(string))
	}
	return strings.Join(events, " ")
}

func TestEachEventStartsOneRun(t *testing.T) {
	for event, want := range map[string]string{
		"Progressing": "2/0 2/0 3/0", "Paused": "2/1 2/1 2/2 3/1", "Completed": "2/4 4/4", "Aborted": "2/0 3/1",
		"Degraded":          "2/0 3/0",
		"AnalysisSucceeded": "2/3", "AnalysisFailed": "2/2", "AnalysisInconclusive": "2/2",
	} {
		t.Run(event, func(t *testing.T) {
			w := start(t, on(event)+noteEvent)
			c := w.web
			c.steps = []string{"weight", "pause", "analysis", "analysis"}
			analyse := func(phase string) func() { return func() { c.analyse(phase) } }
			w.deploy("v2")
			w.do(c.promote, analyse(rollout.AnalysisFailed), w.retry, c.promote, analyse(rollout.AnalysisInconclusive))
			w.do(func() {
				w.Expect(c.patch(rollout.Read(c.object()).Promote())).To(Succeed())
			}, analyse(rollout.AnalysisSuccessful))
			w.deploy("v3")
			w.do(w.abort)
			w.deploy("v2")
			w.sleep(time.Hour)
			w.Expect(w.noted()).To(Equal(want))
		})
	}
}

func TestAnEventHasItsFields(t *testing.T) {
	w := started(t, on("Degraded")+noteEvent)
	w.do(func() {
		w.web.write(func() { w.web.timedOut = true })
		w.web.versions[len(w.web.versions)-1].Workload = &rollout.Workload{Kind: "Deployment", Name: "pods"}
	})
	w.Expect(w.latest().Object["event"]).To(Equal(map[string]any{
		"type": "Degraded", "rollout": "web", "revision": int64(2), "step": int64(1),
		"images": []any{"image-of-pods"}, "podTemplateHash": "v2", "message": "it went wrong",
	}))
}

func TestAStateFromBeforeTheTriggerStartsNothing(t *testing.T) {
	paused := func(w *world) { w.web.deploy("v2"); w.reconcile() }
	aborted := func(w *world) { paused(w); w.abort(); w.reconcile() }
	for event, reach := range map[string]func(*world){
		"Completed": func(*world) {}, "Progressing": paused, "Paused": paused, "Aborted": aborted, "Degraded": aborted,
		"AnalysisFailed": func(w *world) { paused(w); w.web.analyse(rollout.AnalysisError) },
	} {
		t.Run(event, func(t *testing.T) {
			w := newWorld(t)
			reach(w)
			// While the controller has a change to see, the phase says nothing.
			w.web.write(func() { w.web.restartAt = w.now })
			w.edit(on(event) + justNote)
			w.edit(on(event) + noteEvent)
			w.expectRuns()
		})
	}
}

func TestWhatHappensWhileTheOperatorIsDown(t *testing.T) {
	t.Run("a pause that began before the first reconcile counts", func(t *testing.T) {
		w := newWorld(t)
		w.apply(onPause + noteEvent)
		w.web.deploy("v2")
		w.do(w.reconcile)
		w.Expect(w.noted()).To(Equal("2/1"))
	})
	t.Run("a pause that came and went does not", func(t *testing.T) {
		w := start(t, onPause+noteEvent)
		w.unseen(func() { w.web.deploy("v2") }, w.web.promote)
		w.Expect(w.noted()).To(Equal("2/3"))
	})
	t.Run("an abort and a retry start a new run, which releases", func(t *testing.T) {
		w := started(t, gate)
		w.unseen(w.abort, w.retry)
		w.do(func() { endJob(w.created[0], "Complete") })
		w.expectRuns("2 Superseded: test Succeeded, go Superseded", "2 Running: test Running")
		w.do(w.passJob, w.passJob)
		w.Expect(w.web.stable).To(Equal("v2"))
	})
	t.Run("so they do at a later step, and at an earlier one", func(t *testing.T) {
		w := started(t, onPause+noteEvent)
		w.do(w.web.promote)
		w.unseen(w.abort, w.retry, w.web.promote)
		w.unseen(w.abort, w.retry)
		w.do(w.web.promote)
		w.Expect(w.noted()).To(Equal("2/1 2/3 2/3 2/1 2/3"))
	})
	t.Run("a retry and another abort are another Aborted", func(t *testing.T) {
		w := started(t, on("Aborted")+noteEvent)
		w.do(w.abort)
		w.unseen(w.retry, w.abort)
		w.Expect(w.created).To(HaveLen(2))
	})
}

func TestACursorOfTheLastReleaseGoesOn(t *testing.T) {
	w := started(t, onPause+noteEvent)
	asReleased := func() {
		cursor := &w.trigger().Status.Memory.Rollouts[0]
		cursor.Pause, cursor.AbortedAt = v1alpha1.SeenPause{}, nil
	}
	w.do(asReleased)
	w.Expect(w.noted()).To(Equal("2/1"))
	w.unseen(w.abort, w.retry)
	w.do(w.abort)
	w.unseen(asReleased, w.retry)
	w.Expect(w.noted()).To(Equal("2/1 2/1 2/1"))
}

func TestASecondPauseAtOneStep(t *testing.T) {
	for reason, want := range map[string]string{"BlueGreenPause": "2/3", rollout.PauseInconclusive: "2/1"} {
		w := started(t, gate)
		w.do(func() {
			w.now = w.now.Add(time.Second)
			w.web.write(func() { w.web.pausedAt, w.web.pauseReason = w.now, reason })
		}, w.passJob)
		w.Expect(w.web.String()).To(Equal(want), reason)
	}
}

func TestAnEditOfTheStepsStartsThemOver(t *testing.T) {
	w := started(t, gate)
	w.do(w.passJob, w.web.editSteps)
	w.Expect(w.web.String()).To(Equal("2/1"))
	w.do(w.passJob, w.passJob)
	w.Expect(w.web.stable).To(Equal("v2"))
}

func TestRolloutsThatComeAndGo(t *testing.T) {
	w := newWorld(t)
	label := func(c *canary, tier string) func() {
		return func() { c.write(func() { c.labels = map[string]any{"tier": tier} }) }
	}
	label(w.web, "back")()
	w.edit(on("Completed") + noteEvent)
	w.do(label(w.web, "front"))
	w.Expect(w.noted()).To(BeEmpty(), "it was released before the trigger was made")

	api := w.add("api")
	w.converge()
	w.do(label(api, "back"), label(api, "front"))
	w.Expect(w.noted()).To(Equal("1/4"))
	w.Expect(w.status().Memory.Rollouts).To(HaveLen(2))

	w.do(func() { w.canaries = w.canaries[:1] }, func() { w.add("api") })
	w.Expect(w.noted()).To(Equal("1/4 1/4"), "another Rollout of that name")

	w.do(func() { w.web.deploy("v2"); w.reconcile(); w.web.write(func() { w.web.promoteFull = true }) })
	w.do(func() { w.web.write(func() { w.web.revision = 1 }) }, func() { w.web.write(func() { w.web.revision = 2 }) })
	w.Expect(w.noted()).To(Equal("1/4 1/4 2/4"), "an old annotation is no release")
}

func TestAStaleViewIsNoRetry(t *testing.T) {
	w := started(t, onPause+noteEvent)
	w.do(w.abort)
	w.do(func() { w.web.versions = append(w.web.versions, w.web.versions[len(w.web.versions)-3]) })
	w.Expect(w.noted()).To(Equal("2/1"))
}

func TestACursorMadeBetweenTheControllersWritesRecovers(t *testing.T) {
	w := newWorld(t)
	w.web.deploy("v2")
	w.web.reconcile()
	w.edit(onPause + noteEvent)
	w.Expect(w.requeueAt).NotTo(BeZero())
	w.sleep(w.requeueAt.Sub(w.now))
	w.Expect(w.noted()).To(Equal("2/1"))
}

func TestAnalysesThatCount(t *testing.T) {
	ended := func(*rollout.Analysis) {}
	terminated := func(run *rollout.Analysis) { run.Terminated = true }
	for name, c := range map[string]struct {
		runs []func(*rollout.Analysis)
		want string
	}{
		"two at one step are one occurrence": {[]func(*rollout.Analysis){ended, ended}, "2/1"},
		"one that was cut short is none":     {[]func(*rollout.Analysis){terminated}, ""},
		"and does not hide the next":         {[]func(*rollout.Analysis){terminated, ended}, "2/1"},
		"nor is one of an older revision":    {[]func(*rollout.Analysis){func(run *rollout.Analysis) { run.Revision-- }}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := started(t, on("AnalysisSucceeded")+noteEvent)
			for _, change := range c.runs {
				w.do(func() { w.web.analyse(rollout.AnalysisSuccessful, change) })
			}
			w.do(w.web.promote, w.abort, w.retry)
			w.Expect(w.noted()).To(Equal(c.want))
		})
	}
}

func TestABackgroundAnalysisThatIsStoppedCountsOnlyWithTheRelease(t *testing.T) {
	stop := func(w *world) func() {
		return func() {
			w.web.analyse(rollout.AnalysisSuccessful, func(run *rollout.Analysis) {
				run.Terminated, run.Background, run.Step = true, true, nil
			})
		}
	}
	w := started(t, on("AnalysisSucceeded")+noteEvent)
	w.do(w.abort, stop(w), w.retry, w.web.promote, w.web.promote)
	w.Expect(w.noted()).To(BeEmpty(), "the abort stopped it")

	w = started(t, on("AnalysisSucceeded")+noteEvent)
	w.do(w.web.editSteps, stop(w))
	w.Expect(w.noted()).To(BeEmpty(), "the edit stopped it")
	w.do(w.web.promote, w.web.promote, stop(w))
	w.Expect(w.noted()).To(Equal("2/4"))
}
