package trigger

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// afterJob is a spec whose Rollout actions wait for a Job, so that a test can change the Rollout first.
func afterJob(event, verbs string) string {
	actions := "{name: test, " + job + ", wait: {}}"
	for i, verb := range strings.Fields(verbs) {
		actions += fmt.Sprintf(", {name: a%d, rollout: %s}", i, verb)
	}
	return on(event) + "actions: [" + actions + "]\nonFailure: [{name: note, " + configMap + "}]"
}

// firstRun passes the first run's Job, and gives the run's phase.
func (w *world) firstRun() string {
	w.do(func() { endJob(w.created[0], "Complete") })
	return string(w.status().Runs[len(w.status().Runs)-1].Phase)
}

func (c *canary) String() string {
	state := fmt.Sprintf("%d/%d", c.revision, c.step)
	for i, holds := range []bool{c.stable == c.hash, c.abort, c.paused, !c.restartAt.IsZero()} {
		if holds {
			state += []string{" released", " aborted", " paused", " restarted"}[i]
		}
	}
	return state
}

func TestRolloutActionsAndTheirGuards(t *testing.T) {
	people := map[string]func(*world){
		"promote": func(w *world) { w.web.promote() }, "abort": (*world).abort, "retry": (*world).retry,
		"deploy": func(w *world) { w.web.deploy("v3") }, "rollback": func(w *world) { w.web.deploy("v1") },
		"pause": func(w *world) { w.web.setPaused(true) }, "resume": func(w *world) { w.web.setPaused(false) },
		"delete": func(w *world) { w.canaries = nil },
	}
	for _, c := range []struct {
		// before is what people do at the first pause of revision 2, before the Job ends.
		event, before, verbs, phase, rollout string
		patches                              int
	}{
		{"Paused", "", "Promote", "Succeeded", "2/3", 1},
		{"Paused", "", "PromoteFull", "Succeeded", "2/4 released", 1},
		{"Paused", "", "Abort", "Succeeded", "2/0 aborted", 1},
		{"Paused", "", "Pause", "Succeeded", "2/1 paused", 1},
		{"Paused", "", "Restart", "Succeeded", "2/1 restarted", 1},
		{"Paused", "", "Resume", "Succeeded", "2/1", 0},
		{"Paused", "pause", "Resume Promote", "Succeeded", "2/3", 2},
		{"Paused", "", "Pause Resume Promote Restart", "Succeeded", "2/3 restarted", 4},
		{"Paused", "", "Abort Retry", "Succeeded", "2/1", 2},
		{"Aborted", "abort", "Retry", "Succeeded", "2/1", 1},
		{"Aborted", "abort", "PromoteFull Restart", "Succeeded", "2/4 released restarted", 2},
		{"Degraded", "abort", "Abort", "Succeeded", "2/0 aborted", 0},
		{"Progressing", "promote", "Abort", "Succeeded", "2/0 aborted", 1},
		{"Completed", "promote promote", "Restart", "Succeeded", "2/4 released restarted", 1},

		{"Paused", "", "Promote Promote", "Superseded", "2/3", 1},
		{"Paused", "", "Retry", "Superseded", "2/1", 0},
		{"Paused", "promote", "Promote", "Superseded", "2/3", 0},
		{"Paused", "promote", "Abort", "Superseded", "2/3", 0},
		{"Paused", "abort", "Promote", "Superseded", "2/0 aborted", 0},
		{"Paused", "abort retry", "Promote", "Superseded", "2/1", 0},
		{"Paused", "deploy", "Promote", "Superseded", "3/1", 0},
		{"Paused", "delete", "Restart", "Superseded", "2/1", 0},
		{"Progressing", "", "Promote", "Superseded", "2/1", 0},
		{"Progressing", "abort", "PromoteFull", "Superseded", "2/0 aborted", 0},
		{"Progressing", "abort retry", "Abort", "Superseded", "2/1", 0},
		{"Progressing", "promote promote", "Abort", "Superseded", "2/4 released", 0},
		{"Progressing", "deploy", "Pause", "Superseded", "3/1", 0},
		{"Progressing", "rollback", "Restart", "Superseded", "3/4 released", 0},
		{"Aborted", "abort retry", "PromoteFull", "Superseded", "2/1", 0},
		{"Aborted", "abort retry abort", "Retry", "Superseded", "2/0 aborted", 0},

		{"Completed", "promote promote", "Abort", "Failed", "2/4 released", 0},
		{"Paused", "", "Pause Promote", "Failed", "2/1 paused", 1},
		{"Paused", "pause", "Promote", "Running", "2/1 paused", 0},
		{"Paused", "", "Pause PromoteFull", "Failed", "2/1 paused", 1},
		{"Paused", "pause", "PromoteFull", "Running", "2/1 paused", 0},
	} {
		// The outcome is the same if the Job ends before the controller, or the trigger, has seen the last change.
		for _, hurried := range []bool{false, true} {
			t.Run(fmt.Sprint(c.event, ": ", c.before, ": ", c.verbs, ", ", hurried), func(t *testing.T) {
				w := started(t, afterJob(c.event, c.verbs))
				for _, person := range strings.Fields(c.before) {
					w.converge()
					people[person](w)
				}
				if !hurried || len(w.created) == 0 || (c.event == "Progressing" && c.before == "promote promote") {
					w.converge()
				}
				w.Expect([]any{w.firstRun(), w.web.String(), w.patches}).To(Equal([]any{c.phase, c.rollout, c.patches}))
				w.Expect(strings.Contains(w.runs()[0], "note")).To(Equal(c.phase == "Failed"), "onFailure")
			})
		}
	}
}

func TestAPromotionWaitsForAPersonsPause(t *testing.T) {
	w := started(t, gate)
	w.do(func() { w.web.setPaused(true) }, w.passJob, func() { w.web.setPaused(false) })
	w.Expect(w.web.String()).To(Equal("2/3"))
}

func TestARollbackIsNotTakenForTheOldRevision(t *testing.T) {
	w := started(t, afterJob("Progressing", "Restart"))
	w.web.deploy("v1")
	w.web.reconcile()
	w.Expect(w.web.String()).To(Equal("2/4 released"), "the revision is yet to be written")
	w.Expect(w.firstRun()).To(Equal("Superseded"))
}

func TestActionsAfterAnAnalysis(t *testing.T) {
	for _, c := range []struct{ event, phase, verb, rollout string }{
		{"AnalysisInconclusive", rollout.AnalysisInconclusive, "Promote", "2/1"},
		{"AnalysisFailed", rollout.AnalysisFailed, "Retry", "2/0"},
	} {
		t.Run(c.verb, func(t *testing.T) {
			w := start(t, on(c.event)+"actions: [{name: a, rollout: "+c.verb+"}]")
			w.web.steps = []string{"analysis", "pause"}
			w.deploy("v2")
			w.do(func() { w.web.analyse(c.phase) })
			w.expectRuns("2 Succeeded: a Succeeded")
			w.Expect(w.web.String()).To(Equal(c.rollout))
		})
	}
}

func TestOurOwnAbortAndRetryMakeAnAttempt(t *testing.T) {
	w := started(t, strings.Replace(gate, "Abort}", "Abort}, {name: again, rollout: Retry}", 1))
	w.do(w.failJob)
	w.expectRuns("2 Failed: test Failed, stop Succeeded, again Succeeded", "2 Running: test Running")
}

func TestACrashAfterAPatchDoesNotRepeatIt(t *testing.T) {
	for verb, meanwhile := range map[string]func(*world){
		"Promote": func(*world) {}, "PromoteFull": func(*world) {}, "Abort": func(*world) {}, "Pause": func(*world) {},
		"Retry":   (*world).abort,
		"Restart": func(w *world) { w.web.write(func() { w.web.restartAt = w.now.Add(time.Second) }) },
	} {
		t.Run(verb, func(t *testing.T) {
			if verb == "Retry" {
				verb = "Abort Retry"
			}
			w := started(t, afterJob("Paused", verb))
			w.faultOf = func(call string) fault {
				if call == "Patch" && w.patches == len(strings.Fields(verb))-1 {
					return crashAfter
				}
				return none
			}
			w.passJob()
			for busy := true; busy; {
				busy = w.advance() == nil && w.web.reconcile()
			}
			w.heal()
			w.reconcile()
			meanwhile(w)
			w.reconcile()
			w.Expect([]any{w.firstRun(), w.patches}).To(Equal([]any{"Succeeded", len(strings.Fields(verb))}))
		})
	}
}
