package trigger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

const (
	// Both waits are upper bounds, because any change to the Rollout enqueues the trigger.
	conflictWait   = 100 * time.Millisecond
	controllerWait = 15 * time.Second
)

// prepareRolloutAction records the intent to patch the Rollout. The patch is sent only once that is stored.
func (m *Machine) prepareRolloutAction(ctx context.Context, s step) error {
	r, ok, err := m.checkPrecondition(ctx, s)
	if !ok {
		return err
	}
	// After a crash, a later pause or abort must not be taken for this one.
	s.state.Intent = s.action.Rollout
	switch {
	case s.action.Rollout == v1alpha1.ActionPromote:
		s.run.Event.PausedAt = new(r.PausedAt.Unix())
	case s.action.Rollout == v1alpha1.ActionRetry && r.AbortedAt != nil:
		s.state.AbortedAt = new(r.AbortedAt.Unix())
	}
	return nil
}

func (m *Machine) actOnRollout(ctx context.Context, s step) error {
	r, ok, err := m.checkPrecondition(ctx, s)
	if !ok {
		return err
	}
	switch generation, err := m.Client.Patch(ctx, r.Name, patchFor(s, r)); {
	case errors.Is(err, ErrConflict):
		m.requeueBy(m.Now().Add(conflictWait))
	case err != nil:
		return err
	default:
		s.state.Generation = generation
		s.end(v1alpha1.TriggerSucceeded, fmt.Sprintf("%s was applied to revision %d", s.action.Rollout, r.Revision))
		m.tellRollout(s)
	}
	return nil
}

// tellRollout leaves an Event where the people who watch a release look first.
func (m *Machine) tellRollout(s step) {
	verb := s.action.Rollout
	message := fmt.Sprintf("RolloutTrigger %s applied %s to revision %d, in run %s", m.Trigger.Name, verb, s.run.Revision,
		s.run.ID)
	if s.run.Failing {
		message += ", because " + s.run.Message
	}
	m.notices = append(m.notices, Notice{
		Reason: "Trigger" + string(verb), Message: message, On: s.run.Event,
		Warning: s.run.Failing || verb == v1alpha1.ActionAbort,
	})
}

// checkPrecondition reports whether the action can be done now. If not, it has ended the step or set it waiting.
func (m *Machine) checkPrecondition(ctx context.Context, s step) (r rollout.Rollout, ok bool, err error) {
	object, err := m.Client.Rollout(ctx, s.run.Rollout)
	if err != nil {
		return r, false, err
	}
	if object != nil {
		r = readRollout(object)
	}
	p := precondition{step: s, rollout: r, cursor: *m.cursorOf(s.run.Event), now: m.Now()}
	switch v := p.check(); v.answer {
	case proceed:
		return r, true, nil
	case done:
		s.end(v1alpha1.TriggerSucceeded, v.why)
		if s.state.Intent == s.action.Rollout {
			m.tellRollout(s)
		}
	case notYet:
		m.waitUntil(m.Now().Add(controllerWait), s, v.why)
	case impossible:
		return r, false, Terminalf("%s", v.why)
	case movedOn:
		if cursor := m.cursorOf(s.run.Event); r.Aborted && r.UID == cursor.UID && r.Revision == cursor.Revision {
			// If this abort is withdrawn before the controller or the cache has it, the pause stays, and needs a new run.
			markAbort(cursor, r)
		}
		s.end(v1alpha1.TriggerSuperseded, v.why)
		message := fmt.Sprintf("action %s was not done: %s", s.action.Name, v.why)
		if s.run.Failing {
			message += "; before that, " + s.run.Message
		}
		s.run.Message = shorten(message)
		m.finish(s.run, v1alpha1.TriggerSuperseded)
	}
	return r, false, nil
}

// cursorOf returns what the trigger has seen of the event's revision by now.
func (m *Machine) cursorOf(event *v1alpha1.TriggerEvent) *v1alpha1.RolloutCursor {
	for i, cursor := range m.status.Memory.Rollouts {
		if cursor.UID == event.RolloutUID && cursor.Revision == event.Revision {
			return &m.status.Memory.Rollouts[i]
		}
	}
	return &v1alpha1.RolloutCursor{Attempt: event.Attempt}
}

func patchFor(s step, r rollout.Rollout) rollout.Patch {
	switch s.action.Rollout {
	case v1alpha1.ActionPromote:
		return r.Promote()
	case v1alpha1.ActionPromoteFull:
		return r.PromoteFull()
	case v1alpha1.ActionAbort:
		return r.Abort()
	case v1alpha1.ActionRetry:
		return r.Retry()
	case v1alpha1.ActionRestart:
		// The stored time makes a repeated patch the same restart.
		return r.Restart(s.state.StartedAt.Time)
	default:
		return r.SetPaused(s.action.Rollout == v1alpha1.ActionPause)
	}
}
