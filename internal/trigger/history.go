package trigger

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

func isRunning(run v1alpha1.TriggerRun) bool { return run.Phase == v1alpha1.TriggerRunning }

func (m *Machine) enqueue(run v1alpha1.TriggerRun) {
	same := func(other v1alpha1.TriggerRun) bool { return other.ID == run.ID }
	if !slices.ContainsFunc(m.status.Runs, same) && !slices.ContainsFunc(m.status.Waiting, same) {
		m.status.Waiting = append(m.status.Waiting, run)
	}
}

func (m *Machine) startRuns() {
	for len(m.status.Waiting) > 0 && !m.isHeld() && m.isWithinRate() && m.makeRoom() {
		now := m.Now()
		run := m.status.Waiting[0]
		run.Phase = v1alpha1.TriggerRunning
		run.StartedAt = new(metav1.NewTime(now))
		m.status.Waiting = m.status.Waiting[1:]
		m.status.Runs = slices.Insert(m.status.Runs, 0, run)
		if m.Trigger.Spec.RateLimit != nil {
			m.status.Memory.Starts = append(m.status.Memory.Starts, metav1.NewMicroTime(now))
		}
		message := fmt.Sprintf("%s started on the event %s", title(&run), run.Event.Type)
		m.notices = append(m.notices, Notice{Reason: "RunStarted", Message: message})
	}
}

func title(run *v1alpha1.TriggerRun) string {
	return fmt.Sprintf("Run %s for revision %d of %s", run.ID, run.Revision, run.Rollout)
}

func (m *Machine) isWithinRate() bool {
	memory := &m.status.Memory
	limit := m.Trigger.Spec.RateLimit
	if limit == nil {
		memory.Starts = nil
		return true
	}
	isOld := func(start metav1.MicroTime) bool { return !m.Now().Before(start.Add(limit.Per.Duration)) }
	memory.Starts = slices.DeleteFunc(memory.Starts, isOld)
	if len(memory.Starts) == 0 || len(memory.Starts) < int(limit.Runs) {
		return true
	}
	m.requeueBy(memory.Starts[0].Add(limit.Per.Duration))
	return false
}

// makeRoom drops the oldest run that has ended, if the history is full. One that is running is never dropped.
func (m *Machine) makeRoom() bool {
	if len(m.status.Runs) < historyLength {
		return true
	}
	for i, run := range slices.Backward(m.status.Runs) {
		if isRunning(run) {
			continue
		}
		expired := m.status.Memory.Expired
		for _, state := range run.Actions {
			expired = append(expired, state.Earlier...)
			if state.Object != nil {
				expired = append(expired, *state.Object)
			}
		}
		if len(expired) > maxExpired && slices.ContainsFunc(m.status.Memory.Expired, m.canDelete) {
			// The waiting run starts later in this reconcile, once deleteExpired has shortened the list.
			return false
		}
		// Objects beyond maxExpired are left to the garbage collector, which deletes them with the trigger.
		m.status.Memory.Expired = expired[max(0, len(expired)-maxExpired):]
		m.status.Runs = slices.Delete(m.status.Runs, i, i+1)
		return true
	}
	return false
}

func (m *Machine) canDelete(object v1alpha1.CreatedObject) bool {
	return m.AccountAllowed && !m.stalled[object.Kind]
}

func (m *Machine) deleteExpired(ctx context.Context) {
	m.status.Memory.Expired = slices.DeleteFunc(m.status.Memory.Expired, func(object v1alpha1.CreatedObject) bool {
		if !m.canDelete(object) {
			return false
		}
		// A Job would leave its pods behind by default.
		switch err := m.Client.Delete(ctx, object, metav1.DeletePropagationBackground); {
		case isTerminal(err):
			m.warn("CleanUpFailed", "%s %s stays until the trigger is deleted: %s", object.Kind, object.Name, err)
		case err != nil:
			m.stall(object.Kind, err)
			return false
		}
		return true
	})
}

func (m *Machine) finish(run *v1alpha1.TriggerRun, phase v1alpha1.TriggerPhase) {
	run.Phase = phase
	run.FinishedAt = new(metav1.NewTime(m.Now()))
	run.Event, run.Events = nil, nil
	for i := range run.Actions {
		if state := &run.Actions[i]; state.Phase == v1alpha1.TriggerRunning {
			step{state: state}.end(v1alpha1.TriggerSkipped, "the run has ended without it")
		}
	}
	notice := Notice{Reason: "Run" + string(phase), Message: title(run) + " ended as " + string(phase), Ended: phase}
	if run.Message != "" {
		notice.Message += ": " + run.Message
	}
	switch phase {
	case v1alpha1.TriggerSucceeded:
		m.status.Succeeded++
	case v1alpha1.TriggerFailed:
		m.status.Failed++
		m.status.Memory.FailedGeneration = m.Trigger.Generation
		notice.Warning = true
	default:
	}
	m.notices = append(m.notices, notice)
}
