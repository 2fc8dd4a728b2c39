package trigger

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

const (
	// The name of the Job changes with the Rollout, and so between a crash and the next try.
	tellingGate = onPause + `
actions:
- name: test
  create: {configMapRef: {name: templates, key: job}}
  wait: {timeout: 100h}
  retry: {limit: 1, backoff: 1ms}
- {name: go, rollout: Promote}
onFailure: [{name: stop, rollout: Abort}]`
	tellingJob = `{apiVersion: batch/v1, kind: Job, metadata: {name: "at-${{ rollout.metadata.resourceVersion }}"},
		for: "${{ event.revision }}/${{ event.podTemplateHash }}/${{ event.step }}"}`
)

// audit checks a gate against what really happened to the Rollout.
type audit struct {
	*world
	promoted map[time.Time]bool
}

func newAudit(t *testing.T) *audit {
	a := &audit{world: start(t, tellingGate), promoted: map[time.Time]bool{}}
	a.templates["job"], a.beforePatch = tellingJob, a.checkPatch
	return a
}

func (a *audit) jobsOf(run string) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(a.created), func(job *unstructured.Unstructured) bool {
		return job.GetLabels()[LabelRun] != run
	})
}

// checkPatch demands an open pause, and a verdict of a Job that was made for this very pause.
func (a *audit) checkPatch(c *canary, fields map[string]any) {
	_, promotes := fields["pauseConditions"]
	a.Expect(c.pausedAt).NotTo(BeZero(), "a patch without a pause: %v", fields)
	a.Expect(fields).NotTo(HaveKey("currentStepIndex"))
	a.Expect(c.abort).To(BeFalse())
	a.Expect([]string{c.hash, c.revised}).To(HaveEach(c.template), "a patch while another revision is on its way")
	// An abort that was withdrawn before the controller saw it leaves no trace, so a lagging reconcile may repeat it.
	var runs []v1alpha1.TriggerRun
	for _, version := range a.triggers {
		runs = append(runs, version.Status.Runs...)
	}
	a.Expect(slices.ContainsFunc(runs, func(run v1alpha1.TriggerRun) bool {
		jobs := a.jobsOf(run.ID)
		if run.Event == nil || run.Event.PausedAt == nil || *run.Event.PausedAt != c.pausedAt.Unix() || len(jobs) == 0 {
			return false
		}
		last := jobs[len(jobs)-1]
		outcome := jobOutcome(last)
		return last.Object["for"] == fmt.Sprintf("%d/%s/%d", c.revision, c.hash, c.step) &&
			(promotes && outcome.succeeded || !promotes && outcome.failed)
	})).To(BeTrue(), "%v at revision %d, step %d, after %q", fields, c.revision, c.step, a.runs())
	if promotes {
		a.Expect(a.promoted).NotTo(HaveKey(c.pausedAt))
		a.promoted[c.pausedAt] = true
	}
}

// pauses counts the attempts in which the Rollout paused at each revision and step.
func (a *audit) pauses() map[string]int {
	pauses, inAttempt := map[string]int{}, map[string]bool{}
	for _, view := range a.web.versions {
		if key := fmt.Sprintf("%d/%s/%d", view.Revision, view.PodHash, view.Step); view.Aborted {
			clear(inAttempt)
		} else if view.PausedAt != nil && !inAttempt[key] {
			pauses[key], inAttempt[key] = pauses[key]+1, true
		}
	}
	return pauses
}

// check is for a world at rest.
func (a *audit) check() {
	runs, counts := map[string]v1alpha1.TriggerRun{}, map[v1alpha1.TriggerPhase]int64{}
	for _, version := range a.triggers {
		for _, run := range version.Status.Runs {
			if before, ok := runs[run.ID]; ok && !isRunning(before) && before.Phase != run.Phase {
				a.t.Fatalf("run %s went from %s to %s", run.ID, before.Phase, run.Phase)
			}
			runs[run.ID] = run
		}
	}
	pauses, gates, tries := a.pauses(), map[any]int{}, 0
	for id, run := range runs {
		jobs := a.jobsOf(id)
		a.Expect(jobs).To(HaveLen(int(run.Actions[0].Retries)+1), "one Job for each try")
		key := jobs[0].Object["for"].(string)
		counts[run.Phase], gates[key], tries = counts[run.Phase]+1, gates[key]+1, tries+len(jobs)
		a.Expect(gates[key]).To(BeNumerically("<=", pauses[key]), "one run for each pause at %s", key)
	}
	a.Expect(a.created).To(HaveLen(tries))
	a.Expect(counts).NotTo(HaveKey(v1alpha1.TriggerRunning))
	a.Expect([]int64{a.status().Succeeded, a.status().Failed}).
		To(Equal([]int64{counts[v1alpha1.TriggerSucceeded], counts[v1alpha1.TriggerFailed]}))
	a.Expect(a.web.pausedAt).To(BeZero(), "a pause is left open after %q", a.runs())
}

// endJobs reports whether any was running.
func (a *audit) endJobs(condition string) (ended bool) {
	for _, job := range a.created {
		if job.Object["status"] == nil {
			endJob(job, condition)
			ended = true
		}
	}
	return ended
}

func (a *audit) comeToRest() {
	a.heal()
	for range 20 {
		a.sleep(5 * time.Second)
		if !a.endJobs("Complete") && a.requeueAt.IsZero() {
			break
		}
	}
	a.check()
}

func TestAFaultAtAnyCallChangesNothing(t *testing.T) {
	for condition, want := range map[string][]string{
		"Complete": {"2 Succeeded: test Succeeded, go Succeeded", "2 Succeeded: test Succeeded, go Succeeded"},
		"Failed":   {"2 Failed: test Failed, stop Succeeded"},
	} {
		for _, f := range faults {
			reached := true
			for at := 1; reached; at++ {
				t.Run(fmt.Sprintf("%s, fault %d at call %d", condition, f, at), func(t *testing.T) {
					a, calls := newAudit(t), 0
					a.faultOf = func(string) fault {
						calls++
						if calls == at {
							return f
						}
						return none
					}
					a.web.deploy("v2")
					for range 10 {
						a.reconcile()
						_ = a.advance()
						a.endJobs(condition)
						a.web.write(func() { a.now = a.now.Add(time.Second) })
					}
					reached = calls >= at
					a.comeToRest()
					a.expectRuns(want...)
					a.Expect(a.created).To(HaveLen(2))
					a.Expect(a.patches).To(Equal(len(want)))
				})
			}
		}
	}
}

// disturb makes calls fail, caches lag, and the others act between any two calls.
func (a *audit) disturb(random *rand.Rand, others func()) {
	a.lag = func() int { return random.IntN(8) * random.IntN(2) * random.IntN(2) }
	a.faultOf = func(string) fault {
		if random.IntN(4) == 0 {
			others()
		}
		if random.IntN(8) == 0 {
			return faults[random.IntN(len(faults))]
		}
		return none
	}
	for range 120 {
		a.now = a.now.Add(time.Millisecond)
		others()
		if random.IntN(2) == 0 {
			_ = a.advance()
		}
	}
}

func TestEachLastingPauseGetsOneJobAndOnePromotion(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			a, random := newAudit(t), rand.New(rand.NewPCG(seed, 1))
			a.disturb(random, func() {
				if c := a.web; !c.reconcile() && random.IntN(2) == 0 && !a.endJobs("Complete") && c.stable == c.template {
					c.deploy(fmt.Sprint("v", c.revision+1))
				}
			})
			a.comeToRest()
			pauses := 2 * int(a.web.revision-1)
			a.Expect(a.web.stable).To(Equal(a.web.template))
			a.Expect(a.created).To(HaveLen(pauses))
			a.Expect(a.promoted).To(HaveLen(pauses))
		})
	}
}

func TestAGateIsSafeWhateverOthersDo(t *testing.T) {
	var history []string
	for seed := range uint64(80) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			a, random := newAudit(t), rand.New(rand.NewPCG(seed, 2))
			a.disturb(random, func() {
				switch c, roll := a.web, random.IntN(40+int(seed%4)*40); {
				case roll < 2 && (c.stable == c.template || roll == 0) && c.observed == c.generation:
					// Few templates, so that many are rollbacks.
					c.deploy(fmt.Sprint("v", 1+random.IntN(4)))
				case roll == 2:
					c.promote()
				case roll == 3, roll < 7 && c.abort:
					c.setAbort(!c.abort)
				case roll%8 == 0:
					a.endJobs("Complete")
				case roll%8 == 1:
					a.endJobs("Failed")
				default:
					c.reconcile()
				}
			})
			a.comeToRest()
			history = append(history, a.runs()...)
		})
	}
	for _, outcome := range []string{"go Succeeded", "go Superseded", "stop Succeeded", "stop Superseded"} {
		NewWithT(t).Expect(strings.Count(strings.Join(history, "\n"), outcome)).To(BeNumerically(">", 2), outcome)
	}
}
