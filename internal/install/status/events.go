package status

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// These are the reasons of the Events about a new spec that is allowed, but seldom meant.
const (
	ReasonRepeatedEntries   = "RepeatedEntries"
	ReasonUnverifiedPlugins = "UnverifiedPlugins"
)

// Event is something to tell the user about a RolloutManager.
type Event struct {
	Type, Reason, Message string
}

// Events returns what to announce once next has replaced the RolloutManager's status. Deriving
// them from stored statuses is what makes each transition one Event, across restarts too.
func Events(outcome Outcome, next *v1alpha1.RolloutManagerStatus) []Event {
	manager := outcome.Manager
	var events []Event
	warn := func(c metav1.Condition) { events = append(events, Event{corev1.EventTypeWarning, c.Reason, c.Message}) }
	// transition returns a condition as it was and as it is now. A missing one is the zero value.
	transition := func(conditionType string) (before, after metav1.Condition) {
		return ptr.Deref(meta.FindStatusCondition(manager.Status.Conditions, conditionType), before),
			ptr.Deref(meta.FindStatusCondition(next.Conditions, conditionType), after)
	}
	newSpec := manager.Status.ObservedGeneration != next.ObservedGeneration
	if repeats := render.Repeats(&manager.Spec); newSpec && len(repeats) > 0 {
		warn(metav1.Condition{Reason: ReasonRepeatedEntries, Message: Shorten(strings.Join(repeats, "; "))})
	}
	if decision := outcome.Decision; newSpec && decision != nil && len(decision.Unverified) > 0 {
		warn(metav1.Condition{Reason: ReasonUnverifiedPlugins, Message: Shorten("a login page or another platform's binary " +
			"would pass for these plugins until a Rollout uses them; give each a sha256 in spec.plugins: " +
			strings.Join(decision.Unverified, ", "))})
	}

	before, after := transition(v1alpha1.ConditionUpgradeNotice)
	if after.Message != before.Message && after.Reason == v1alpha1.RolloutManagerReasonUpgradeHazard {
		warn(after)
	} else if after.Message != before.Message && after.Reason != "" {
		events = append(events, Event{corev1.EventTypeNormal, after.Reason, after.Message})
	}

	before, after = transition(v1alpha1.ConditionProtected)
	if after.Status == metav1.ConditionFalse && before.Status != metav1.ConditionFalse {
		warn(after)
	}

	before, after = transition(v1alpha1.ConditionServing)
	if after.Reason == v1alpha1.RolloutManagerReasonProbeFailed && before.Reason != after.Reason {
		warn(after)
	}

	// Ready may give another reason meanwhile, such as pods that are not ready.
	before, after = transition(v1alpha1.RolloutManagerConditionType)
	if after.Reason == v1alpha1.RolloutManagerReasonRepairDelayed && before.Reason != after.Reason {
		warn(after)
		return events
	}

	before, after = transition(v1alpha1.ConditionReady)
	failed := next.Phase == v1alpha1.PhaseFailure
	failedAnew := failed && newSpec && before.Message != after.Message
	switch {
	case before.Reason == after.Reason && !failedAnew:
	case failed, next.Phase == v1alpha1.PhaseUnknown, after.Reason == v1alpha1.RolloutManagerReasonNoLeader,
		after.Reason == v1alpha1.RolloutManagerReasonNotReconciling:
		warn(after)
	case next.Phase == v1alpha1.PhaseAvailable:
		message := Shorten("Argo Rollouts is available, running " + next.Image)
		events = append(events, Event{corev1.EventTypeNormal, after.Reason, message})
	default:
		events = append(events, Event{corev1.EventTypeNormal, after.Reason, after.Message})
	}
	return events
}
