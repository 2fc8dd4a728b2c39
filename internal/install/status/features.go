package status

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/upgrade"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

// describeVersion leaves the last word on versions standing when a spec is refused.
func (o Outcome) describeVersion(status *v1alpha1.RolloutManagerStatus) {
	version := o.Decision
	if version == nil || o.Unobserved {
		return
	}
	o.setCondition(status, upgrade.CRDsCurrent(version.Target, o.CRDGaps))

	status.AvailableVersion = ""
	notice := metav1.Condition{Type: v1alpha1.ConditionUpgradeNotice, Status: metav1.ConditionTrue}
	previous := meta.FindStatusCondition(status.Conditions, notice.Type)
	warnings := upgrade.Hazards(&o.Manager.Spec, version.Running, version.Target)
	hold := version.Hold
	switch {
	case hold != nil:
		status.AvailableVersion = hold.Available
		warnings = upgrade.Hazards(&o.Manager.Spec, hold.Image, image.Reference{Tag: hold.Available})
		notice.Reason = v1alpha1.RolloutManagerReasonUpgradeHeld
		notice.Message = withWarnings(hold.Why, warnings)
	case len(warnings) > 0:
		notice.Reason = v1alpha1.RolloutManagerReasonUpgradeHazard
		change := fmt.Sprintf("the version changes from %s to %s", version.Running.Tag, version.Target.Tag)
		notice.Message = withWarnings(change, warnings)
	case previous != nil && previous.Reason == v1alpha1.RolloutManagerReasonUpgradeHazard &&
		previous.ObservedGeneration == o.Manager.Generation:
		// An upgrade takes seconds. Its warning stays until the next edit, so that someone sees it.
		return
	default:
		meta.RemoveStatusCondition(&status.Conditions, notice.Type)
		return
	}
	o.setCondition(status, notice)
}

func withWarnings(message string, warnings []string) string {
	if len(warnings) == 0 {
		return message
	}
	return message + ". Beware: " + strings.Join(warnings, ". ")
}

// Protection is the state of the guard for one RolloutManager.
type Protection struct {
	// Problem is nil if the guard is in place.
	Problem error
	// Pending says that the guard is about to be written.
	Pending bool
}

// describeProtection leaves the condition as it was while the host cluster cannot be seen, or the guard is on its way.
func (o Outcome) describeProtection(status *v1alpha1.RolloutManagerStatus) {
	condition := Step{}.condition(v1alpha1.ConditionProtected)
	switch {
	case o.Unobserved, o.Protection != nil && o.Protection.Pending:
		return
	case o.Protection == nil:
		meta.RemoveStatusCondition(&status.Conditions, condition.Type)
		return
	case o.Protection.Problem != nil:
		condition.Status = metav1.ConditionFalse
		condition.Reason = v1alpha1.RolloutManagerReasonGuardUnavailable
		condition.Message = "nothing refuses the deletion of CRDs and tokens: " + o.Protection.Problem.Error()
	}
	o.setCondition(status, condition)
}

// describeReload puts reload in force for an accepted spec. A holder whose spec is refused keeps what it had.
func (o Outcome) describeReload(next *v1alpha1.RolloutManagerStatus) {
	spec := &o.Manager.Spec
	switch {
	case spec.Reload == nil, spec.HostCluster != nil, o.Manager.DeletionTimestamp != nil:
		next.Reload = nil
	case o.Refusal == nil:
		wanted := &v1alpha1.ReloadStatus{
			ReloadSpec: *spec.Reload.DeepCopy(), SinceGeneration: o.Manager.Generation,
			Scope: next.Scope, InstanceID: render.ReachOf(o.Manager).InstanceID,
		}
		if previous := next.Reload; previous != nil {
			wanted.SinceGeneration = previous.SinceGeneration
			if next.LastGood != nil && next.Phase != v1alpha1.PhaseAvailable {
				// The former controller may still serve, or be put back, and its Rollouts would have lost their pins.
				wanted.Scope, wanted.InstanceID = previous.Scope, previous.InstanceID
			}
		}
		next.Reload = wanted
	case o.Controller.Deployment == nil:
		next.Reload = nil
	}
}

// Pinning is the outcome of the last check of reload's webhook.
type Pinning struct {
	// Problem is empty if the API server has reached it.
	Problem string
}

// describePinning leaves the condition as it was until a restarted operator has a reason to check the webhook.
func (o Outcome) describePinning(status *v1alpha1.RolloutManagerStatus) {
	condition := Step{}.condition(v1alpha1.ConditionConfigPinned)
	previous := meta.FindStatusCondition(status.Conditions, condition.Type)
	switch {
	case status.Reload == nil || !status.Reload.Pins():
		meta.RemoveStatusCondition(&status.Conditions, condition.Type)
		return
	case o.Pinning == nil && previous != nil:
		condition = *previous
	case o.Pinning == nil:
		condition = Step{Waiting: "waiting for the API server to reach the webhook"}.condition(condition.Type)
	case o.Pinning.Problem != "":
		condition.Status = metav1.ConditionFalse
		condition.Reason = v1alpha1.RolloutManagerReasonWebhookUnavailable
		condition.Message = "new revisions start on the live config, as the webhook is unavailable: " + o.Pinning.Problem
	}
	o.setCondition(status, condition)
}
