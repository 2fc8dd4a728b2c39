package status

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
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
	switch hold := version.Hold; {
	case hold != nil:
		status.AvailableVersion = hold.Available
		warnings = upgrade.Hazards(&o.Manager.Spec, hold.Image, image.Reference{Tag: hold.Available})
		notice.Reason, notice.Message = v1alpha1.RolloutManagerReasonUpgradeHeld, withWarnings(hold.Why, warnings)
	case len(warnings) > 0:
		notice.Reason = v1alpha1.RolloutManagerReasonUpgradeHazard
		notice.Message = withWarnings(fmt.Sprintf("the version changes from %s to %s", version.Running.Tag, version.Target.Tag), warnings)
	case previous != nil && previous.Reason == v1alpha1.RolloutManagerReasonUpgradeHazard && previous.ObservedGeneration == o.Manager.Generation:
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
