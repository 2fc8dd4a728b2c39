package status

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// ReasonRepeatedEntries is the reason of the Event about names that a spec gives twice.
const ReasonRepeatedEntries = "RepeatedEntries"

// Event is something to tell the user about a RolloutManager.
type Event struct {
	Type, Reason, Message string
}

// Events returns what to announce once next has replaced the RolloutManager's status. Deriving
// them from stored statuses is what makes each transition one Event, across restarts too.
func Events(manager *v1alpha1.RolloutManager, next *v1alpha1.RolloutManagerStatus) []Event {
	var events []Event
	newSpec := manager.Status.ObservedGeneration != next.ObservedGeneration
	if repeats := render.Repeats(&manager.Spec); newSpec && len(repeats) > 0 {
		events = append(events, Event{corev1.EventTypeWarning, ReasonRepeatedEntries, Shorten(strings.Join(repeats, "; "))})
	}

	notice := meta.FindStatusCondition(next.Conditions, v1alpha1.ConditionUpgradeNotice)
	noticed := meta.FindStatusCondition(manager.Status.Conditions, v1alpha1.ConditionUpgradeNotice)
	if notice != nil && (noticed == nil || noticed.Message != notice.Message) {
		eventType := corev1.EventTypeNormal
		if notice.Reason == v1alpha1.RolloutManagerReasonUpgradeHazard {
			eventType = corev1.EventTypeWarning
		}
		events = append(events, Event{eventType, notice.Reason, notice.Message})
	}

	if meta.IsStatusConditionFalse(next.Conditions, v1alpha1.ConditionProtected) && !meta.IsStatusConditionFalse(manager.Status.Conditions, v1alpha1.ConditionProtected) {
		unprotected := meta.FindStatusCondition(next.Conditions, v1alpha1.ConditionProtected)
		events = append(events, Event{corev1.EventTypeWarning, unprotected.Reason, unprotected.Message})
	}

	delayed := func(status *v1alpha1.RolloutManagerStatus) *metav1.Condition {
		reconciled := meta.FindStatusCondition(status.Conditions, v1alpha1.RolloutManagerConditionType)
		if reconciled != nil && reconciled.Reason == v1alpha1.RolloutManagerReasonRepairDelayed {
			return reconciled
		}
		return nil
	}
	if condition := delayed(next); condition != nil && delayed(&manager.Status) == nil {
		return append(events, Event{corev1.EventTypeWarning, condition.Reason, condition.Message})
	}
	before := meta.FindStatusCondition(manager.Status.Conditions, v1alpha1.ConditionReady)
	after := meta.FindStatusCondition(next.Conditions, v1alpha1.ConditionReady)
	failed := next.Phase == v1alpha1.PhaseFailure
	if after == nil || (before != nil && before.Reason == after.Reason && (!failed || !newSpec || before.Message == after.Message)) {
		return events
	}
	event := Event{corev1.EventTypeNormal, after.Reason, after.Message}
	if failed || next.Phase == v1alpha1.PhaseUnknown {
		event.Type = corev1.EventTypeWarning
	} else if next.Phase == v1alpha1.PhaseAvailable {
		event.Message = Shorten("Argo Rollouts is available, running " + next.Image)
	}
	return append(events, event)
}
