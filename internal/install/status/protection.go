package status

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// Protection is the state of the guard for one RolloutManager.
type Protection struct {
	// Problem is nil if the guard is in place.
	Problem error
}

// describeProtection leaves the condition as it was while the host cluster cannot be seen.
func (p Pass) describeProtection(status *v1alpha1.RolloutManagerStatus) {
	condition := metav1.Condition{Type: v1alpha1.ConditionProtected, Status: metav1.ConditionTrue, Reason: v1alpha1.RolloutManagerReasonSuccess}
	switch {
	case p.Blind:
		return
	case p.Protection == nil:
		meta.RemoveStatusCondition(&status.Conditions, condition.Type)
		return
	case p.Protection.Problem != nil:
		condition.Status, condition.Reason = metav1.ConditionFalse, v1alpha1.RolloutManagerReasonGuardUnavailable
		condition.Message = "nothing refuses the deletion of CRDs and tokens: " + p.Protection.Problem.Error()
	}
	p.setCondition(status, condition)
}
