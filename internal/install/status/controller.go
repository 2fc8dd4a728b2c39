package status

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/serving"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

// describeController fills in what is running, whichever spec it came from.
func (o Outcome) describeController(status *v1alpha1.RolloutManagerStatus) {
	if o.Unobserved {
		o.describeUnobserved(status)
		return
	}
	c, deployment, verdict := o.Controller, o.Controller.Deployment, o.verdict()
	if deployment == nil && o.Refusal != nil {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionServing)
	} else {
		o.setCondition(status, verdict.Condition)
	}
	switch {
	case verdict.Condition.Reason == v1alpha1.RolloutManagerReasonCrashing:
		status.RolloutController = v1alpha1.PhaseFailure
	case c.PredecessorServing, verdict.Condition.Status != metav1.ConditionFalse:
		status.RolloutController = v1alpha1.PhaseAvailable
	case deployment == nil && o.Refusal != nil, deployment != nil && deployment.DeadlineExceeded:
		status.RolloutController = v1alpha1.PhaseFailure
	default:
		status.RolloutController = v1alpha1.PhasePending
	}

	status.Leadership, status.Leader = verdict.Leadership, ""
	if verdict.Leader != nil {
		status.Leader = verdict.Leader.Name
	}
	status.Image, status.Version = runningImage(c, verdict.Leader), ""
	if reference, err := image.Parse(status.Image); err == nil {
		status.Version = reference.Version()
	}
}

// describeUnobserved leaves what was last seen running in the status, but claims nothing of it.
func (o Outcome) describeUnobserved(status *v1alpha1.RolloutManagerStatus) {
	status.RolloutController, status.Leader = v1alpha1.PhaseUnknown, ""
	if status.ClusterID == "" {
		status.RolloutController = status.Phase
		return
	}
	condition := Step{Failure: o.Refusal, Waiting: "the host cluster cannot be seen"}.condition(v1alpha1.ConditionServing)
	condition.Status = metav1.ConditionUnknown
	o.setCondition(status, condition)
}

// verdict stands in for the one that a reconcile lacks, as when it has only just made the Deployment.
func (o Outcome) verdict() serving.Verdict {
	if o.Serving != nil && o.Controller.Deployment != nil {
		return *o.Serving
	}
	state := serving.State{Controller: o.Controller, Previous: &o.Manager.Status, Now: o.Now}
	return state.Judge(serving.Probe{}, "")
}

func runningImage(c observed.Controller, leader *observed.Object) string {
	switch ready := c.Ready(); {
	case leader != nil:
		return leader.Pod.ContainerImage
	case len(ready) > 0:
		return ready[0].Pod.ContainerImage
	case c.Deployment != nil:
		return c.Deployment.ContainerImage
	default:
		return ""
	}
}
