package trigger

import (
	"fmt"
	"slices"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// reactionTime is how long the controller gets to pause or abort after an analysis has ended.
const reactionTime = 10 * time.Second

type answer int

const (
	proceed answer = iota
	// done is a Rollout that already is as the action would make it.
	done
	notYet
	movedOn
	// impossible is an action that could not have been done when the run started either.
	impossible
)

type verdict struct {
	answer answer
	why    string
}

// guard keeps an action to the revision and the pause that started its run. The patch is bound to the very
// version of the Rollout that it judged.
type guard struct {
	step
	// rollout is zero if it is gone.
	rollout rollout.Rollout
	cursor  v1alpha1.RolloutCursor
	now     time.Time
}

func (g guard) judge() verdict {
	r, event, verb := g.rollout, g.run.Event, g.action.Rollout
	switch {
	case r.UID != event.RolloutUID:
		return verdict{movedOn, "the Rollout was deleted"}
	case r.Revision != event.Revision:
		return verdict{movedOn, fmt.Sprintf("the Rollout has moved on to revision %d", r.Revision)}
	case event.PodTemplateHash != "" && r.PodHash != event.PodTemplateHash:
		// A rollback changes the status one write before the revision.
		return verdict{movedOn, "the Rollout has moved on to another pod template"}
	case g.state.Intent == verb && g.tookEffect():
		return verdict{done, fmt.Sprintf("%s has taken effect on revision %d", verb, r.Revision)}
	case !r.Settled() && !g.onlyWeChangedIt():
		// The change may be a new template, whose revision is not written yet.
		return verdict{notYet, "waiting for the controller to see the Rollout's latest change"}
	case g.wasRetriedByOthers():
		return verdict{movedOn, "the revision was aborted and tried again"}
	case event.Type == v1alpha1.EventPaused && !g.isAtPause() && !g.leftPause():
		return verdict{movedOn, fmt.Sprintf("the pause at step %d is over", event.Step)}
	}

	switch verb {
	case v1alpha1.ActionPromote:
		return g.judgePromote()
	case v1alpha1.ActionPromoteFull:
		if r.Aborted && event.Type != v1alpha1.EventAborted {
			return verdict{movedOn, "the Rollout is aborted, and a full promotion would revive it"}
		}
	case v1alpha1.ActionAbort:
		if r.Released() && event.Type == v1alpha1.EventCompleted {
			return verdict{impossible, "a released revision cannot be aborted"}
		}
		if r.Released() {
			return verdict{movedOn, "the revision is already released"}
		}
	case v1alpha1.ActionRetry:
		if !r.Aborted {
			return g.expect(v1alpha1.EventAnalysisFailed, "the Rollout is not aborted")
		}
		// An abort that is cleared unseen resets no step, and makes no attempt whose events would start runs.
		if (r.AbortedAt == nil || !hasSeenAbort(g.cursor)) && g.isEarly() {
			return verdict{notYet, "waiting for the abort to take effect"}
		}
	default:
	}
	if g.tookEffect() {
		return verdict{done, "there was nothing to do"}
	}
	return verdict{answer: proceed}
}

// judgePromote ends only an open pause at the event's step, so that no step is ever skipped.
func (g guard) judgePromote() verdict {
	r, event := g.rollout, g.run.Event
	switch {
	case r.Aborted:
		return verdict{movedOn, "the Rollout is aborted"}
	case r.Step != event.Step || g.did(v1alpha1.ActionPromote, v1alpha1.ActionPromoteFull, v1alpha1.ActionRetry) || (event.PausedAt != nil && !g.isAtPause()):
		return verdict{movedOn, fmt.Sprintf("the Rollout has left step %d, and a run promotes only the pause at its own step", event.Step)}
	case r.PausedAt == nil:
		return g.expect(v1alpha1.EventAnalysisInconclusive, fmt.Sprintf("the controller has no pause open at step %d", event.Step))
	case r.PausedByUser && g.count(v1alpha1.ActionPause) > g.count(v1alpha1.ActionResume):
		return verdict{impossible, "this run has paused the Rollout; put a Resume before the Promote"}
	case r.PausedByUser:
		// The controller would forget the promotion, and pause at this step again.
		return verdict{notYet, "waiting for the Rollout to be resumed, as its spec.paused is true"}
	}
	return verdict{answer: proceed}
}

// expect waits a moment for what the controller does in answer to an event.
func (g guard) expect(after v1alpha1.TriggerEventType, missing string) verdict {
	if g.run.Event.Type == after && g.isEarly() {
		return verdict{notYet, missing + " yet"}
	}
	return verdict{movedOn, missing}
}

func (g guard) isEarly() bool { return g.now.Sub(g.state.StartedAt.Time) < reactionTime }

func (g guard) wasRetriedByOthers() bool {
	event, revivals := g.run.Event, g.count(v1alpha1.ActionRetry, v1alpha1.ActionPromoteFull)
	// The cursor may be behind the Rollout.
	return int(g.cursor.Attempt-event.Attempt) > revivals || (event.Type == v1alpha1.EventAborted && !g.rollout.Aborted && revivals == 0)
}

func (g guard) tookEffect() bool {
	switch r := g.rollout; g.action.Rollout {
	case v1alpha1.ActionPromote:
		step := g.run.Event.Step
		return !r.Aborted && r.AbortedAt == nil && !g.wasRetriedByOthers() && (r.Step > step || (r.Step == step && r.PausedAt == nil))
	case v1alpha1.ActionPromoteFull:
		return r.PromotingFull || r.Released()
	case v1alpha1.ActionAbort:
		return r.Aborted && !r.PromotingFull
	case v1alpha1.ActionRetry:
		// Another abort than the one that we meant is the next attempt's.
		return !r.Aborted || (g.state.AbortedAt != nil && (r.AbortedAt == nil || r.AbortedAt.Unix() != *g.state.AbortedAt))
	case v1alpha1.ActionRestart:
		// Someone's later restart does all that ours would, unless it is still to come.
		return r.RestartAt != nil && !r.RestartAt.Before(rollout.RestartTime(g.state.StartedAt.Time)) && !r.RestartAt.After(rollout.RestartTime(g.now))
	default:
		return r.PausedByUser == (g.action.Rollout == v1alpha1.ActionPause)
	}
}

func (g guard) isAtPause() bool {
	r, event := g.rollout, g.run.Event
	if r.Aborted || r.Step != event.Step {
		return false
	}
	if event.PausedAt == nil {
		return r.PausedByUser
	}
	return r.PausedAt != nil && r.PausedAt.Unix() == *event.PausedAt
}

// leftPause reports whether the run itself has ended its pause. The rest of it is then bound to the revision alone.
func (g guard) leftPause() bool {
	return g.did(v1alpha1.ActionPromote, v1alpha1.ActionPromoteFull, v1alpha1.ActionAbort) || (g.run.Event.PausedAt == nil && g.did(v1alpha1.ActionResume))
}

func (g guard) did(verbs ...v1alpha1.RolloutAction) bool { return g.count(verbs...) > 0 }

func (g guard) count(verbs ...v1alpha1.RolloutAction) (times int) {
	for _, state := range g.run.Actions {
		if state.Phase == v1alpha1.TriggerSucceeded && slices.Contains(verbs, state.Intent) {
			times++
		}
	}
	return times
}

func (g guard) onlyWeChangedIt() bool {
	return g.rollout.Workload == nil && slices.ContainsFunc(g.run.Actions, func(state v1alpha1.TriggerActionStatus) bool {
		return state.Generation != 0 && state.Generation == g.rollout.Generation
	})
}
