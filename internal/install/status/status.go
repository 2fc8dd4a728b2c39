// Package status derives a RolloutManager's status from what one reconcile saw and did. It is pure.
package status

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

// maxMessageBytes is what an Event can hold.
const maxMessageBytes = 1024

// WithDecisions returns the present status with what a reconcile must remember, and no other change.
func WithDecisions(outcome Outcome) v1alpha1.RolloutManagerStatus {
	next := *outcome.Manager.Status.DeepCopy()
	next.ClusterID = cmp.Or(next.ClusterID, outcome.ClusterID)
	outcome.History.StoreIn(&next)
	if outcome.Serving != nil {
		next.Leadership = outcome.Serving.Leadership
	}
	if outcome.Decision != nil {
		next.Rollback = outcome.Decision.Rollback
	}
	return next
}

// Derive returns the status that follows the RolloutManager's present one.
func Derive(outcome Outcome) v1alpha1.RolloutManagerStatus {
	next := WithDecisions(outcome)
	next.ObservedGeneration = outcome.Manager.Generation
	next.Scope = v1alpha1.ScopeCluster
	if outcome.Manager.Spec.NamespaceScoped {
		next.Scope = v1alpha1.ScopeNamespace
	}

	uninstalling := outcome.Manager.DeletionTimestamp != nil
	written := Step{Failure: outcome.Refusal}
	if uninstalling && outcome.Refusal == nil {
		written = Step{Waiting: "uninstalling from the host cluster", Reason: v1alpha1.RolloutManagerReasonUninstalling}
	}
	overall := written
	next.Steps = nil
	for _, step := range outcome.Steps {
		if !step.Written {
			written = worse(written, step)
		}
		switch {
		case uninstalling || !step.Done():
		case step.Name == render.StepController:
			step = outcome.progress(&next)
		case step.Name == render.StepDashboard && outcome.Manager.Spec.Dashboard.IsEnabled():
			step = outcome.dashboardProgress()
		}
		overall = worse(overall, step)
		next.Steps = append(next.Steps, step.report())
	}

	next.Phase = overall.phase()
	if !outcome.Unobserved {
		next.DeletionPolicy = outcome.DeletionPolicy
	}
	// Reconciled comes first: programs written for v0.0.x read conditions[0].
	outcome.setCondition(&next, written.condition(v1alpha1.RolloutManagerConditionType))
	outcome.setCondition(&next, overall.condition(v1alpha1.ConditionReady))
	outcome.describeController(&next)
	stalled := overall.condition(v1alpha1.ConditionStalled)
	outcome.setWhile(&next, stalled, overall.Failure != nil && overall.Failure.Terminal())
	outcome.setWhile(&next, metav1.Condition{
		Type: v1alpha1.ConditionSuspended, Reason: v1alpha1.RolloutManagerReasonSuspended,
		Message: "spec.suspend is true, so the install is neither updated nor repaired",
	}, outcome.Manager.Spec.Suspend)
	outcome.describeVersion(&next)
	outcome.describeProtection(&next)
	outcome.describeReload(&next)
	outcome.describePinning(&next)
	return next
}

// worse prefers a failure to a wait, and of equals the earlier, which is the likelier cause.
func worse(earlier, later Step) Step {
	if earlier.Done() || (earlier.Failure == nil && later.Failure != nil) {
		return later
	}
	return earlier
}

func (s Step) message() string {
	message := s.Waiting
	if s.Failure != nil {
		message = s.Failure.Error()
	}
	return Shorten(message)
}

// Shorten cuts a message to what a status and an Event hold.
func Shorten(message string) string {
	return strings.ToValidUTF8(printable.Cut(message, maxMessageBytes), "")
}

// phase is Failure for a step that failed, but for the two reasons that only say that a host cluster has not answered.
func (s Step) phase() v1alpha1.RolloutControllerPhase {
	switch {
	case s.Done():
		return v1alpha1.PhaseAvailable
	case s.Failure == nil, s.Failure.Reason == v1alpha1.RolloutManagerReasonProgressing:
		return v1alpha1.PhasePending
	case s.Failure.Reason == v1alpha1.RolloutManagerReasonHostClusterUnreachable:
		return v1alpha1.PhaseUnknown
	default:
		return v1alpha1.PhaseFailure
	}
}

func (s Step) report() v1alpha1.StepStatus {
	state := v1alpha1.StepDone
	if s.Failure != nil {
		state = v1alpha1.StepFailed
	} else if s.Waiting != "" {
		state = v1alpha1.StepWaiting
	}
	return v1alpha1.StepStatus{Name: s.Name, State: state, Message: cmp.Or(s.message(), s.Note)}
}

func (s Step) condition(conditionType string) metav1.Condition {
	condition := metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Message: s.message()}
	switch {
	case s.Failure != nil:
		condition.Reason = s.Failure.Reason
	case s.Waiting != "":
		condition.Reason = cmp.Or(s.Reason, v1alpha1.RolloutManagerReasonProgressing)
	default:
		condition.Status, condition.Reason = metav1.ConditionTrue, v1alpha1.RolloutManagerReasonSuccess
	}
	return condition
}

func (o Outcome) setCondition(status *v1alpha1.RolloutManagerStatus, condition metav1.Condition) {
	condition.Message = Shorten(condition.Message)
	condition.ObservedGeneration = o.Manager.Generation
	condition.LastTransitionTime = metav1.NewTime(o.Now)
	meta.SetStatusCondition(&status.Conditions, condition)
}

// setWhile keeps a condition that is true while it holds, and absent otherwise, as kstatus advises.
func (o Outcome) setWhile(status *v1alpha1.RolloutManagerStatus, condition metav1.Condition, holds bool) {
	if !holds {
		meta.RemoveStatusCondition(&status.Conditions, condition.Type)
		return
	}
	condition.Status = metav1.ConditionTrue
	o.setCondition(status, condition)
}
