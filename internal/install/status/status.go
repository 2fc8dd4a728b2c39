// Package status derives a RolloutManager's status from what one pass saw and did. It is pure.
package status

import (
	"cmp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

// maxMessageBytes is what an Event can hold.
const maxMessageBytes = 1024

// Pass is the outcome of one reconciliation.
type Pass struct {
	Manager *v1alpha1.RolloutManager
	Now     time.Time
	// Refusal says why nothing was written. There are no steps then.
	Refusal *Failure
	Steps   []Step
	// Controller is empty unless the RolloutManager has a Deployment of its own.
	Controller Controller
	// Blind says that the pass did not get to see the host cluster.
	Blind bool
	// Dashboard is nil unless it has one.
	Dashboard *observed.Deployment
	// Version is nil if the pass did not get as far as a plan.
	Version *Version
	// Protection is nil if the RolloutManager has no install to protect.
	Protection *Protection
}

// Step is the outcome of one step. With neither Waiting nor Failure, it is done.
type Step struct {
	Name    string
	Waiting string
	// Written says that every object is written, and that only pods are awaited or have failed.
	Written bool
	// Note is the message of a step that is done.
	Note string
	// Suspended says that the wait is for spec.suspend to be lifted.
	Suspended bool
	Failure   *Failure
	// reason replaces Progressing.
	reason string
}

// Done reports whether nothing is left to do.
func (s Step) Done() bool {
	return s.Waiting == "" && s.Failure == nil
}

// Derive returns the status that follows the RolloutManager's present one.
func Derive(pass Pass) v1alpha1.RolloutManagerStatus {
	next := *pass.Manager.Status.DeepCopy()
	next.ObservedGeneration = pass.Manager.Generation
	next.Scope = v1alpha1.ScopeCluster
	if pass.Manager.Spec.NamespaceScoped {
		next.Scope = v1alpha1.ScopeNamespace
	}

	uninstalling := pass.Manager.DeletionTimestamp != nil
	written := Step{Failure: pass.Refusal}
	if uninstalling && pass.Refusal == nil {
		written.Waiting, written.reason = "uninstalling from the host cluster", v1alpha1.RolloutManagerReasonUninstalling
	}
	overall := written
	next.Steps = nil
	for _, step := range pass.Steps {
		if !step.Written {
			written = worse(written, step)
		}
		switch {
		case uninstalling || !step.Done():
		case step.Name == render.StepController:
			step = pass.progress()
		case step.Name == render.StepDashboard && pass.Manager.Spec.Dashboard.IsEnabled():
			step = pass.dashboardProgress()
		}
		overall = worse(overall, step)
		next.Steps = append(next.Steps, step.report())
	}

	next.Phase = overall.phase()
	pass.describeController(&next)
	// Reconciled comes first: programs written for v0.0.x read conditions[0].
	pass.setCondition(&next, written.condition(v1alpha1.RolloutManagerConditionType))
	pass.setCondition(&next, overall.condition(v1alpha1.ConditionReady))
	stalled := overall.condition(v1alpha1.ConditionStalled)
	pass.setWhile(&next, stalled, overall.Failure != nil && overall.Failure.Terminal())
	pass.setWhile(&next, metav1.Condition{
		Type: v1alpha1.ConditionSuspended, Reason: v1alpha1.RolloutManagerReasonSuspended,
		Message: "spec.suspend is true, so the install is neither updated nor repaired",
	}, pass.Manager.Spec.Suspend)
	pass.describeVersion(&next)
	pass.describeProtection(&next)
	pass.describeReload(&next)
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

func (s Step) phase() v1alpha1.RolloutControllerPhase {
	switch {
	case s.Failure != nil:
		return s.Failure.phase()
	case s.Waiting != "":
		return v1alpha1.PhasePending
	default:
		return v1alpha1.PhaseAvailable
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
	case s.Suspended:
		condition.Reason = v1alpha1.RolloutManagerReasonSuspended
	case s.Waiting != "":
		condition.Reason = cmp.Or(s.reason, v1alpha1.RolloutManagerReasonProgressing)
	default:
		condition.Status, condition.Reason = metav1.ConditionTrue, v1alpha1.RolloutManagerReasonSuccess
	}
	return condition
}

func (p Pass) setCondition(status *v1alpha1.RolloutManagerStatus, condition metav1.Condition) {
	condition.Message = Shorten(condition.Message)
	condition.ObservedGeneration = p.Manager.Generation
	condition.LastTransitionTime = metav1.NewTime(p.Now)
	meta.SetStatusCondition(&status.Conditions, condition)
}

// setWhile keeps a condition that is true while it holds, and absent otherwise, as kstatus advises.
func (p Pass) setWhile(status *v1alpha1.RolloutManagerStatus, condition metav1.Condition, holds bool) {
	if !holds {
		meta.RemoveStatusCondition(&status.Conditions, condition.Type)
		return
	}
	condition.Status = metav1.ConditionTrue
	p.setCondition(status, condition)
}
