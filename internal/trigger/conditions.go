package trigger

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger/expression"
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
	if reason == "" && m.MissingRight != "" {
		// Runs still start, so that a gate fails and says why, where a hold would leave its Rollout waiting.
		reason, message = v1alpha1.TriggerReasonAccountLacksRights, m.MissingRight
	}
	condition := metav1.Condition{
		Reason: reason, Message: shorten(message), ObservedGeneration: m.Trigger.Generation,
		LastTransitionTime: m.transitionTime(),
	}
	broken := reason != "" && reason != v1alpha1.RolloutManagerReasonSuspended
	if reason == "" {
		condition.Reason, condition.Message = v1alpha1.RolloutManagerReasonSuccess, "waiting for events"
		if m.status.LastError != "" {
			condition.Message += "; an expression has failed, see status.lastError"
		}
		if m.matching.Status == metav1.ConditionFalse {
			condition.Message = m.matching.Message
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
	if m.matching.Type == "" {
		meta.RemoveStatusCondition(&m.status.Conditions, v1alpha1.ConditionMatching)
	} else if meta.SetStatusCondition(&m.status.Conditions, m.matching) && m.matching.Status == metav1.ConditionFalse {
		m.warn(m.matching.Reason, "%s", m.matching.Message)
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

// checkMatching returns the zero value if it cannot tell. The answer has no effect on runs: a Rollout may yet be made,
// and a gate may be quicker than its pause.
func (m *Machine) checkMatching(ctx context.Context) metav1.Condition {
	if m.Program.Err != nil || len(m.Rollouts) > MaxRollouts {
		return metav1.Condition{}
	}
	condition := metav1.Condition{
		Type: v1alpha1.ConditionMatching, Status: metav1.ConditionTrue, Reason: v1alpha1.RolloutManagerReasonSuccess,
		Message: "its Rollouts exist", ObservedGeneration: m.Trigger.Generation, LastTransitionTime: m.transitionTime(),
	}
	reason, message := m.mismatch(ctx)
	if reason != "" {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, reason, shorten(message)
	} else if len(m.Rollouts) == 0 {
		condition.Message = "no Rollout has the labels that it selects yet"
	}
	return condition
}

func (m *Machine) mismatch(ctx context.Context) (reason, message string) {
	isGate := slices.ContainsFunc(slices.Concat(m.Program.actions, m.Program.onFailure), action.endsPause)
	for i, d := range m.Program.dependencies {
		if d.Rollout != "" && !slices.ContainsFunc(m.Rollouts, d.matches) {
			return v1alpha1.TriggerReasonRolloutNotFound, fmt.Sprintf(
				"the namespace has no Rollout %s; create it, or correct spec.dependencies[%d].rollout", d.Rollout, i)
		}
		if !isGate || d.Event != v1alpha1.EventPaused {
			continue
		}
		for _, view := range m.Rollouts {
			if !d.matches(view) {
				continue
			}
			if at := slices.IndexFunc(view.TimedPauses, func(step int32) bool { return d.mayPass(ctx, view, step) }); at >= 0 {
				return v1alpha1.TriggerReasonPauseHasDuration, fmt.Sprintf("the pause at step %d of Rollout %s ends by "+
					"itself, without the gate; remove its duration, or leave it out in spec.dependencies[%d].filter",
					view.TimedPauses[at], view.Name, i)
			}
		}
	}
	return "", ""
}

func (a action) endsPause() bool {
	return a.Rollout == v1alpha1.ActionPromote || a.Rollout == v1alpha1.ActionPromoteFull ||
		a.Rollout == v1alpha1.ActionAbort
}

// mayPass tries the filter on a pause that is still to come. That has no variable rollout, so a filter which comes to
// read it is taken to leave the pause out.
func (d dependency) mayPass(ctx context.Context, view *View, step int32) bool {
	if d.filter == nil {
		return true
	}
	event := eventOf(view, occurrence{kind: v1alpha1.EventPaused, step: step})
	passes, _ := d.filter.IsTrue(ctx, expression.Values{expression.Event: eventValue(event)})
	return passes
}
