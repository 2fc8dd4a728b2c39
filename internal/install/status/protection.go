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
	// Pending says that the guard is about to be written.
	Pending bool
}

// describeProtection leaves the condition as it was while the host cluster cannot be seen, or the guard is on its way.
func (o Outcome) describeProtection(status *v1alpha1.RolloutManagerStatus) {
	condition := metav1.Condition{Type: v1alpha1.ConditionProtected, Status: metav1.ConditionTrue, Reason: v1alpha1.RolloutManagerReasonSuccess}
	switch {
	case o.Unobserved, o.Protection != nil && o.Protection.Pending:
		return
	case o.Protection == nil:
		meta.RemoveStatusCondition(&status.Conditions, condition.Type)
		return
	case o.Protection.Problem != nil:
		condition.Status, condition.Reason = metav1.ConditionFalse, v1alpha1.RolloutManagerReasonGuardUnavailable
		condition.Message = "nothing refuses the deletion of CRDs and tokens: " + o.Protection.Problem.Error()
	}
	o.setCondition(status, condition)
}
