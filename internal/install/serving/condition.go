package serving

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

// maxHolderBytes bounds a text that whoever may write the Lease has chosen.
const maxHolderBytes = 253

func (s State) condition(v Verdict, probe Probe) metav1.Condition {
	with := func(status metav1.ConditionStatus, reason, message string) metav1.Condition {
		return metav1.Condition{Type: v1alpha1.ConditionServing, Status: status, Reason: reason, Message: message}
	}
	previous := meta.FindStatusCondition(s.Previous.Conditions, v1alpha1.ConditionServing)
	crashes := v.Failure != nil && v.Failure.Kind == Crashes
	// A leader that keeps exiting serves between its exits, and the condition must not follow it up and down.
	keepsExiting := v.Leadership.Exits != nil && v.Leadership.Exits.Count >= tooManyExits
	switch {
	case keepsExiting, crashes && !v.Serves && !v.InHandover:
		return with(metav1.ConditionFalse, v1alpha1.RolloutManagerReasonCrashing, "the controller "+v.Failure.Cause)
	case v.Leadership.Proven:
		return with(metav1.ConditionTrue, v1alpha1.RolloutManagerReasonSuccess, "")
	case v.Serves:
		return with(metav1.ConditionUnknown, v1alpha1.RolloutManagerReasonProbeFailed,
			fmt.Sprintf("cannot tell whether the leader reconciles without the AnalysisRun %s: %s", ProbeName, probe.Cause))
	case v.InHandover && previous != nil && previous.Status != metav1.ConditionFalse:
		return *previous
	case v.InHandover, s.Controller.PredecessorServing:
		return with(metav1.ConditionUnknown, v1alpha1.RolloutManagerReasonProgressing,
			"the controller that was found running has not been probed yet")
	default:
		reason, message := s.whyNot(v)
		return with(metav1.ConditionFalse, reason, message)
	}
}

// whyNot returns the reason and the message for a controller that neither serves nor crashes.
func (s State) whyNot(v Verdict) (reason, message string) {
	const noLeader = "no pod of the controller holds a live Lease"
	wait, stranger := v.Leadership.Wait, s.stranger()
	switch {
	case wait != nil && wait.For == v1alpha1.AwaitedService:
		reason, cause := s.silence(v.Leader, wait)
		return reason, fmt.Sprintf("the pod %s %s", s.candidate(v.Leader).Name, cause)
	case v.Leader != nil:
		return v1alpha1.RolloutManagerReasonNotReconciling,
			fmt.Sprintf("the pod %s leads, and has not been seen to reconcile", v.Leader.Name)
	case wait != nil && wait.For == v1alpha1.AwaitedStart:
		return v1alpha1.RolloutManagerReasonNoLeader, noLeader + ", and a pod " + s.startProblem().Message
	case stranger != nil:
		return v1alpha1.RolloutManagerReasonNoLeader, fmt.Sprintf("%s: %s is held by %q",
			noLeader, stranger.Name, printable.Cut(stranger.Lease.HolderName(), maxHolderBytes))
	default:
		return v1alpha1.RolloutManagerReasonNoLeader, noLeader
	}
}
