package trigger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

const (
	defaultBackoff = 10 * time.Second
	longestBackoff = time.Hour
	// transientErrorTimeout is how long an action is retried after transient errors, before it counts as failed.
	transientErrorTimeout = 5 * time.Minute
)

// step is the action that a run is at.
type step struct {
	run    *v1alpha1.TriggerRun
	action *action
	// state is nil until the action has begun.
	state *v1alpha1.TriggerActionStatus
}

// stepOf returns the first action that has not ended. It goes by names, so that the spec may change under a run.
func (m *Machine) stepOf(run *v1alpha1.TriggerRun) (step, bool) {
	actions := m.Program.actions
	if run.Failing {
		actions = m.Program.onFailure
	}
	for i := range actions {
		name := actions[i].Name
		at := slices.IndexFunc(run.Actions, func(state v1alpha1.TriggerActionStatus) bool { return state.Name == name })
		if at < 0 {
			return step{run: run, action: &actions[i]}, true
		}
		if run.Actions[at].Phase == v1alpha1.TriggerRunning {
			return step{run: run, action: &actions[i], state: &run.Actions[at]}, true
		}
	}
	return step{}, false
}

// isPrepared reports whether the state says what the step is about to write.
func (s step) isPrepared() bool {
	if s.action.Rollout != "" {
		return s.state.Intent == s.action.Rollout
	}
	return s.state.Planned != nil || s.state.Object != nil
}

// prepare takes a run up to its next write, but does not make it: what prepare decides is stored first.
func (m *Machine) prepare(ctx context.Context, run *v1alpha1.TriggerRun) {
	for isRunning(*run) && !m.stalled[run.ID] {
		s, ok := m.stepOf(run)
		switch {
		case run.Event == nil:
			run.Message = "its event is missing from the status"
			m.finish(run, v1alpha1.TriggerFailed)
		case !ok && run.Failing:
			m.finish(run, v1alpha1.TriggerFailed)
		case !ok:
			m.finish(run, v1alpha1.TriggerSucceeded)
		case s.state == nil && len(run.Actions) >= maxRunActions:
			run.Message = fmt.Sprintf("edits of the spec have given it more than %d actions", maxRunActions)
			m.finish(run, v1alpha1.TriggerFailed)
		case s.state == nil:
			m.begin(ctx, s)
		case s.isPrepared() || !m.isDue(s):
			return
		case s.action.Rollout != "":
			m.handleError(s, m.prepareRolloutAction(ctx, s))
		default:
			m.handleError(s, m.prepareCreate(ctx, s))
		}
	}
}

// perform makes at most one write, for a step that is stored.
func (m *Machine) perform(ctx context.Context, run *v1alpha1.TriggerRun) {
	switch s, ok := m.stepOf(run); {
	case !ok || s.state == nil || !s.isPrepared():
	case s.action.Rollout != "":
		m.handleError(s, m.actOnRollout(ctx, s))
	case s.state.Object == nil:
		m.handleError(s, m.create(ctx, s))
	default:
		m.handleError(s, m.await(ctx, s))
	}
}

func (m *Machine) isDue(s step) bool {
	if s.state.Retries > 0 && m.Now().Before(s.state.StartedAt.Time) {
		m.requeueBy(s.state.StartedAt.Time)
		return false
	}
	return true
}

func (m *Machine) begin(ctx context.Context, s step) {
	var failure error
	wanted := true
	if condition := s.action.condition; condition != nil {
		values, err := m.valuesFor(ctx, s.run, condition.Uses)
		if err != nil {
			m.stall(s.run.ID, err)
			return
		}
		wanted, failure = condition.IsTrue(ctx, values)
	}
	s.run.Actions = append(s.run.Actions, v1alpha1.TriggerActionStatus{
		Name: s.action.Name, Phase: v1alpha1.TriggerRunning, StartedAt: metav1.NewMicroTime(m.Now()),
	})
	s.state = &s.run.Actions[len(s.run.Actions)-1]
	switch {
	case failure != nil:
		// The action is not retried, because a retry would do it without evaluating its condition.
		m.giveUp(s, failure)
	case !wanted:
		s.end(v1alpha1.TriggerSkipped, "its condition is false")
	}
}

func (s step) end(phase v1alpha1.TriggerPhase, message string) {
	s.state.Phase, s.state.Message = phase, shorten(message)
	s.state.TroubledSince, s.state.Planned = nil, nil
}

// handleError fails the try for a terminal error or a transient one that has lasted too long, and else stalls the
// run.
func (m *Machine) handleError(s step, err error) {
	since := s.state.TroubledSince
	switch hasLasted := since != nil && m.Now().Sub(since.Time) > transientErrorTimeout; {
	case err == nil:
	case isTerminal(err):
		m.fail(s, err)
	case hasLasted && s.state.TimedOut:
		// A retry would run beside the object.
		m.giveUp(s, fmt.Errorf("%s timed out, and could not be deleted: %w", describe(s.state.Object), err))
	case hasLasted:
		m.fail(s, err)
	default:
		if since == nil {
			// Only the first message is kept, since each write of the status would enqueue the trigger without a backoff.
			s.state.TroubledSince = new(metav1.NewTime(m.Now()))
			s.state.Message = shorten("trying again after: " + err.Error())
		}
		m.stall(s.run.ID, err)
	}
}

func (m *Machine) fail(s step, err error) {
	retry := s.action.Retry
	if retry == nil || s.state.Retries >= retry.Limit {
		m.giveUp(s, err)
		return
	}
	backoff := cmp.Or(retry.Backoff, &metav1.Duration{Duration: defaultBackoff}).Duration
	backoff = max(backoff, min(min(backoff, longestBackoff)<<s.state.Retries, longestBackoff))
	next := v1alpha1.TriggerActionStatus{
		Name: s.state.Name, Phase: v1alpha1.TriggerRunning, Retries: s.state.Retries + 1, Earlier: s.state.Earlier,
		StartedAt: metav1.NewMicroTime(m.Now().Add(backoff)),
		Message:   shorten(fmt.Sprintf("try %d failed: %s", s.state.Retries+1, err)),
	}
	if s.state.Object != nil {
		next.Earlier = append(next.Earlier, *s.state.Object)
	}
	*s.state = next
}

func (m *Machine) giveUp(s step, err error) {
	s.end(v1alpha1.TriggerFailed, err.Error())
	message := fmt.Sprintf("action %s failed: %s", s.action.Name, err)
	switch {
	case s.action.ContinueOnError:
		m.warn("ActionFailed", "%s goes on after %s", title(s.run), message)
	case s.run.Failing:
		s.run.Message = shorten(s.run.Message + "; then " + message)
		m.finish(s.run, v1alpha1.TriggerFailed)
	default:
		s.run.Failing = true
		s.run.Message = shorten(message)
	}
}
