package trigger

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// holdReason returns why no run may start, or nothing. Occurrences are not handled during a hold, just as while the
// operator is down: a state that lasts beyond the hold starts its run, and one that came and went does not.
func (m *Machine) holdReason() (reason, message string) {
	spec := &m.Trigger.Spec
	switch {
	case m.Program.Err != nil:
		return v1alpha1.RolloutManagerReasonInvalidSpec, m.Program.Err.Error()
	case !m.AccountAllowed:
		return v1alpha1.TriggerReasonAccountNotAllowed, fmt.Sprintf(
			`ServiceAccount %q is missing or has not agreed; annotate it with %s: "true"`,
			spec.ServiceAccountName, v1alpha1.AnnotationAllowTriggers)
	case len(m.Rollouts) > MaxRollouts:
		return v1alpha1.TriggerReasonTooManyRollouts, fmt.Sprintf(
			"the dependencies match more than %d Rollouts; narrow their selectors", MaxRollouts)
	case countAnalyses(m.Rollouts) > maxAnalyses:
		return v1alpha1.TriggerReasonTooManyRollouts, fmt.Sprintf(
			"the Rollouts that the dependencies match have more than %d AnalysisRuns; narrow their selectors", maxAnalyses)
	case spec.Suspend:
		return v1alpha1.RolloutManagerReasonSuspended, "spec.suspend is true, so no run starts"
	case spec.SuspendOnFailure && m.status.Memory.FailedGeneration == m.Trigger.Generation:
		return v1alpha1.TriggerReasonSuspendedOnFailure, "a run has failed, so no other starts; change the spec to go on"
	}
	return "", ""
}

func (m *Machine) isHeld() bool {
	reason, _ := m.holdReason()
	return reason != ""
}

// setConditions leaves a trigger that was suspended on purpose Ready.
func (m *Machine) setConditions() {
	m.status.ObservedGeneration = m.Trigger.Generation
	reason, message := m.holdReason()
	condition := metav1.Condition{
		Reason: reason, Message: shorten(message), ObservedGeneration: m.Trigger.Generation,
		LastTransitionTime: metav1.NewTime(m.Now()),
	}
	broken := reason != "" && reason != v1alpha1.RolloutManagerReasonSuspended
	if reason == "" {
		condition.Reason, condition.Message = v1alpha1.RolloutManagerReasonSuccess, "waiting for events"
		if m.status.LastError != "" {
			condition.Message += "; an expression has failed, see status.lastError"
		}
	}

	ready := condition
	ready.Type, ready.Status = v1alpha1.ConditionReady, metav1.ConditionTrue
	if broken {
		ready.Status = metav1.ConditionFalse
	}
	if meta.SetStatusCondition(&m.status.Conditions, ready) && broken {
		m.warn(reason, "%s", message)
	}
	setWhile := func(kind string, holds bool) {
		condition.Type, condition.Status = kind, metav1.ConditionTrue
		if holds {
			meta.SetStatusCondition(&m.status.Conditions, condition)
		} else {
			meta.RemoveStatusCondition(&m.status.Conditions, kind)
		}
	}
	setWhile(v1alpha1.ConditionStalled, broken)
	suspended := reason == v1alpha1.RolloutManagerReasonSuspended || reason == v1alpha1.TriggerReasonSuspendedOnFailure
	setWhile(v1alpha1.ConditionSuspended, suspended)
}
