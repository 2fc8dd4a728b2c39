package trigger

import (
	"fmt"
	"slices"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// reactionTime is how long Argo Rollouts gets to pause or abort after an analysis has ended.
const reactionTime = 10 * time.Second

type answer int

const (
	proceed answer = iota
	// done means that the Rollout already is as the action would make it.
	done
	notYet
	movedOn
	// impossible means that the action could not have been done when the run started either.
	impossible
)

type verdict struct {
	answer answer
	why    string
}

// precondition keeps a rollout action to the revision and the pause that started its run. The patch carries the
// resourceVersion of the Rollout that was checked, so nothing can change in between.
type precondition struct {
	step
	// rollout is zero if the Rollout is gone.
	rollout rollout.Rollout
	cursor  v1alpha1.RolloutCursor
	now     time.Time
}

func (p precondition) check() verdict {
	r, event := p.rollout, p.run.Event
	verb := p.action.Rollout
	switch {
	case r.UID != event.RolloutUID:
		return verdict{movedOn, "the Rollout was deleted"}
	case r.Revision != event.Revision:
		return verdict{movedOn, fmt.Sprintf("the Rollout has moved on to revision %d", r.Revision)}
	case event.PodTemplateHash != "" && r.PodHash != event.PodTemplateHash:
		// A rollback changes the status one write before the revision.
		return verdict{movedOn, "the Rollout has moved on to another pod template"}
	case p.state.Intent == verb && p.tookEffect():
		return verdict{done, fmt.Sprintf("%s has taken effect on revision %d", verb, r.Revision)}
	case !r.StatusIsCurrent() && !p.onlyWeChangedIt():
		// The change may be a new template, whose revision is not written yet.
		return verdict{notYet, "waiting for the controller to see the Rollout's latest change"}
	case p.wasRetriedByOthers():
		return verdict{movedOn, "the revision was aborted and tried again"}
	case event.Type == v1alpha1.EventPaused && !p.isAtPause() && !p.leftPause():
		return verdict{movedOn, fmt.Sprintf("the pause at step %d is over", event.Step)}
	}

	switch verb {
	case v1alpha1.ActionPromote:
		return p.checkPromote()
	case v1alpha1.ActionPromoteFull:
		if r.Aborted && event.Type != v1alpha1.EventAborted {
			return verdict{movedOn, "the Rollout is aborted, and a full promotion would revive it"}
		}
		if r.PausedByUser && !p.tookEffect() {
			return p.awaitResume()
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
			return p.expect(v1alpha1.EventAnalysisFailed, "the Rollout is not aborted")
		}
		// If the abort were cleared before Argo Rollouts and this trigger had both seen it, the steps would not start
		// again, and no new attempt would be counted.
		if (r.AbortedAt == nil || !hasSeenAbort(p.cursor)) && p.isEarly() {
			return verdict{notYet, "waiting for the abort to take effect"}
		}
	default:
	}
	if p.tookEffect() {
		return verdict{done, "there was nothing to do"}
	}
	return verdict{answer: proceed}
}

// checkPromote ends only an open pause at the event's step, so that no step is ever skipped.
func (p precondition) checkPromote() verdict {
	r, event := p.rollout, p.run.Event
	switch {
	case r.Aborted:
		return verdict{movedOn, "the Rollout is aborted"}
	case r.Step != event.Step,
		p.did(v1alpha1.ActionPromote, v1alpha1.ActionPromoteFull, v1alpha1.ActionRetry),
		event.PausedAt != nil && !p.isAtPause():
		const format = "the Rollout has left step %d, and a run promotes only the pause at its own step"
		return verdict{movedOn, fmt.Sprintf(format, event.Step)}
	case r.PausedAt == nil:
		missing := fmt.Sprintf("the controller has no pause open at step %d", event.Step)
		return p.expect(v1alpha1.EventAnalysisInconclusive, missing)
	case r.PausedByUser:
		return p.awaitResume()
	}
	return verdict{answer: proceed}
}

// awaitResume is for a promotion while spec.paused is true. The controller would forget it, or leave a full one undone.
func (p precondition) awaitResume() verdict {
	if p.count(v1alpha1.ActionPause) > p.count(v1alpha1.ActionResume) {
		return verdict{impossible, "this run has paused the Rollout; put a Resume before the " + string(p.action.Rollout)}
	}
	return verdict{notYet, "waiting for the Rollout to be resumed, as its spec.paused is true"}
}

// expect waits up to reactionTime for what Argo Rollouts does in answer to the given event.
func (p precondition) expect(after v1alpha1.TriggerEventType, missing string) verdict {
	if p.run.Event.Type == after && p.isEarly() {
		return verdict{notYet, missing + " yet"}
	}
	return verdict{movedOn, missing}
}

func (p precondition) isEarly() bool { return p.now.Sub(p.state.StartedAt.Time) < reactionTime }

func (p precondition) wasRetriedByOthers() bool {
	revivals := p.count(v1alpha1.ActionRetry, v1alpha1.ActionPromoteFull)
	// The cursor may not have counted the latest retry yet, so the Rollout itself is checked too.
	abortCleared := p.run.Event.Type == v1alpha1.EventAborted && !p.rollout.Aborted
	return int(p.cursor.Attempt-p.run.Event.Attempt) > revivals || (abortCleared && revivals == 0)
}

func (p precondition) tookEffect() bool {
	switch r := p.rollout; p.action.Rollout {
	case v1alpha1.ActionPromote:
		step := p.run.Event.Step
		pastPause := r.Step > step || (r.Step == step && r.PausedAt == nil)
		return !r.Aborted && r.AbortedAt == nil && !p.wasRetriedByOthers() && pastPause
	case v1alpha1.ActionPromoteFull:
		return r.PromotingFull || r.Released()
	case v1alpha1.ActionAbort:
		return r.Aborted && !r.PromotingFull
	case v1alpha1.ActionRetry:
		// An abort with another time than the recorded one belongs to the next attempt, so the retry has happened.
		return !r.Aborted || (p.state.AbortedAt != nil && (r.AbortedAt == nil || r.AbortedAt.Unix() != *p.state.AbortedAt))
	case v1alpha1.ActionRestart:
		// Someone's later restart does all that ours would, unless it is still to come.
		return r.RestartAt != nil && !r.RestartAt.Before(rollout.RestartTime(p.state.StartedAt.Time)) &&
			!r.RestartAt.After(rollout.RestartTime(p.now))
	default:
		return r.PausedByUser == (p.action.Rollout == v1alpha1.ActionPause)
	}
}

func (p precondition) isAtPause() bool {
	r, event := p.rollout, p.run.Event
	if r.Aborted || r.Step != event.Step {
		return false
	}
	if event.PausedAt == nil {
		return r.PausedByUser
	}
	return r.PausedAt != nil && r.PausedAt.Unix() == *event.PausedAt
}

// leftPause reports whether the run itself has ended its pause. Its later actions are bound to the revision alone.
func (p precondition) leftPause() bool {
	return p.did(v1alpha1.ActionPromote, v1alpha1.ActionPromoteFull, v1alpha1.ActionAbort) ||
		(p.run.Event.PausedAt == nil && p.did(v1alpha1.ActionResume))
}

func (p precondition) did(verbs ...v1alpha1.RolloutAction) bool { return p.count(verbs...) > 0 }

func (p precondition) count(verbs ...v1alpha1.RolloutAction) (times int) {
	for _, state := range p.run.Actions {
		if state.Phase == v1alpha1.TriggerSucceeded && slices.Contains(verbs, state.Intent) {
			times++
		}
	}
	return times
}

func (p precondition) onlyWeChangedIt() bool {
	isOurs := func(state v1alpha1.TriggerActionStatus) bool {
		return state.Generation != 0 && state.Generation == p.rollout.Generation
	}
	return p.rollout.Workload == nil && slices.ContainsFunc(p.run.Actions, isOurs)
}
