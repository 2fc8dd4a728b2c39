package trigger

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// gateAndMigration takes a timeout, so that it can be edited.
const gateAndMigration = `
dependencies: [{name: paused, rollout: web, event: Paused}, {name: released, rollout: web, event: Completed}]
when: paused || released
actions:
- {name: test, if: "event.type == 'Paused'", ` + job + `, wait: {timeout: %dh}}
- {name: go, if: "event.type == 'Paused'", rollout: Promote}
- {name: migrate, if: "event.type == 'Completed'", ` + configMap + `}
onFailure: [{name: stop, rollout: Abort}]`

// lifetime tells occurrences apart by what was done to the Rollout, and not by the trigger's own records.
type lifetime struct {
	*world
	random *rand.Rand
	down   bool
	// templates counts the changes of the pod template. Each is released at most once, whatever is restored.
	templates int
	// runOf has the run of each occurrence, and counted the runs that are in it.
	runOf   map[string]string
	counted map[string]bool
	// done counts what has happened in all lifetimes.
	done map[string]int
}

// act does one thing, and logs it for whoever reads a failure.
func (l *lifetime) act() {
	c := l.web
	did := func(what string) { l.t.Logf("at %s: %s", c, what) }
	switch roll := l.random.IntN(16); {
	case roll < 3:
		// There are few templates, so that many changes are rollbacks.
		if template := fmt.Sprint("v", 1+l.random.IntN(4)); template != c.template {
			did("deploy " + template)
			c.deploy(template)
			l.templates++
		}
	case roll == 3:
		did("edit the steps")
		c.editSteps()
	case roll == 4:
		did("edit the trigger")
		l.apply(fmt.Sprintf(gateAndMigration, 100+l.random.IntN(100)))
	case roll == 5:
		did("promote")
		c.promote()
	case roll < 9 && c.stable != c.hash:
		did(fmt.Sprint("set abort to ", !c.abort))
		if c.setAbort(!c.abort); l.down && !c.abort {
			l.done["unseen retries"]++
		}
	case roll == 9:
		withStatus, withReplicaSets := l.random.IntN(3) > 0, l.random.IntN(3) > 0
		did(fmt.Sprintf("restore, with status %t, with ReplicaSets %t", withStatus, withReplicaSets))
		l.restore(withStatus, withReplicaSets)
		l.done["restores"]++
	case roll < 12:
		l.down = !l.down
		did(fmt.Sprint("the operator is down: ", l.down))
	case len(l.created) > 0 && l.latest().Object["status"] == nil:
		result := []string{"Complete", "Complete", "Failed"}[l.random.IntN(3)]
		did("the Job is " + result)
		endJob(l.latest(), result)
	}
	if l.down || l.random.IntN(2) == 0 {
		l.reconcile()
	}
	if l.down {
		l.restartOperator()
	}
}

// observe runs the operator until it rests, and gives each new run to its occurrence.
func (l *lifetime) observe() {
	first := len(l.triggers)
	l.converge()
	l.sleep(time.Minute)
	for _, version := range l.triggers[first:] {
		for _, run := range version.Status.Runs {
			if l.counted[run.ID] {
				continue
			}
			occurrence := fmt.Sprint("the release of template ", l.templates)
			if run.Event.Type == v1alpha1.EventPaused {
				occurrence = pauseOf(run.Event.RolloutUID, *run.Event.PausedAt)
			}
			l.Expect(l.runOf[occurrence]).To(BeEmpty(), "a second run for %s, after %q", occurrence, l.runs())
			l.runOf[occurrence], l.counted[run.ID] = run.ID, true
			l.done[string(run.Event.Type)]++
		}
	}
	if c := l.web; !c.pausedAt.IsZero() {
		id := l.runOf[pauseOf(c.uid, c.pausedAt.Unix())]
		l.Expect(slices.ContainsFunc(l.status().Runs, func(run v1alpha1.TriggerRun) bool {
			return run.ID == id && isRunning(run)
		})).To(BeTrue(), "the pause at %s has no run, after %q", c, l.runs())
	}
}

func pauseOf(rollout types.UID, at int64) string {
	return fmt.Sprintf("the pause of %s at %d", rollout, at)
}

// passJobs passes the Jobs that exist, and reports whether any had no result.
func (l *lifetime) passJobs() bool {
	waiting := slices.DeleteFunc(slices.Clone(l.created), func(o *unstructured.Unstructured) bool {
		return o.GetKind() != "Job" || o.Object["status"] != nil
	})
	for _, job := range waiting {
		endJob(job, "Complete")
	}
	return len(waiting) > 0
}

func TestEveryPauseGetsARunAndNoOccurrenceTwo(t *testing.T) {
	done := map[string]int{}
	for seed := range uint64(150) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			l := &lifetime{
				world: start(t, fmt.Sprintf(gateAndMigration, 100)), random: rand.New(rand.NewPCG(seed, 3)),
				runOf: map[string]string{"the release of template 0": "from before the trigger"}, counted: map[string]bool{},
				done: done,
			}
			for range 50 {
				if l.act(); !l.down {
					l.observe()
				}
			}
			l.observe()
			l.retry()
			for l.observe(); l.passJobs(); {
				l.observe()
			}
			l.Expect(l.web.stable).To(Equal(l.web.template), "the release is stranded, after %q", l.runs())
		})
	}
	t.Log(done)
	NewWithT(t).Expect(done).To(And(HaveLen(4), HaveEach(BeNumerically(">", 30))))
}
