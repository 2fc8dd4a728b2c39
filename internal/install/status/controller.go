package status

import (
	"slices"
	"strings"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

// progress says how far the spec's pods are from running.
func (o Outcome) progress(status *v1alpha1.RolloutManagerStatus) Step {
	step := Step{Name: render.StepController}
	deployment, lastGood := o.Controller.Deployment, status.LastGood
	problem, _ := o.Controller.Trouble(o.Now)
	switch {
	case status.Rollback != nil:
		// The words stay the same through every try, since nothing has changed for the user.
		step.Failure = Fail(v1alpha1.RolloutManagerReasonChangeFailed, "the new pod %s; the last good pod template and "+
			"plugin list are put back between tries, until the spec is corrected or a try succeeds", status.Rollback.Cause)
	case deployment != nil && deployment.Complete():
	case problem == nil:
		step.Waiting = "waiting for the controller's pods to be ready"
	case isChange(deployment, lastGood):
		step.Failure = Fail(v1alpha1.RolloutManagerReasonChangeFailed, "the new pod %s; %s", problem.Message, advice(problem))
	case deployment.Observed && deployment.DeadlineExceeded:
		step.Failure = Fail(v1alpha1.RolloutManagerReasonChangeFailed, "a pod %s; %s", problem.Message, advice(problem))
	default:
		// A first install may be waiting for a node, an image or a Secret that is on its way.
		step.Waiting = "a pod " + problem.Message
	}
	return step
}

// isChange tells an edit from a first install, and from a pod that was working and has been lost.
func isChange(deployment *observed.Deployment, lastGood *v1alpha1.LastGood) bool {
	if deployment.Ready > 0 && deployment.Total > deployment.Updated {
		return true
	}
	return lastGood != nil &&
		(lastGood.Template != deployment.Digest || (lastGood.Replicas > 0 && deployment.Wanted > lastGood.Replicas))
}

func advice(problem *observed.Problem) string {
	if problem.Kind == observed.Unschedulable && strings.Contains(problem.Message, "existing pods anti-affinity") {
		return "the old pod's anti-affinity keeps it off the node, so add a node, " +
			"or delete the old pod's ReplicaSet and accept a gap"
	}
	return "correct the spec, or what it refers to"
}

func (o Outcome) dashboardProgress() Step {
	step := Step{Name: render.StepDashboard}
	dashboard := o.Dashboard
	switch {
	case dashboard != nil && dashboard.Complete():
	case dashboard != nil && dashboard.Observed && dashboard.DeadlineExceeded:
		step.Failure = Fail(v1alpha1.RolloutManagerReasonChangeFailed,
			"the pod of Deployment %s did not become ready within its progress deadline; "+
				"see its events, and correct spec.dashboard", render.DashboardName)
	default:
		step.Waiting = "waiting for the pod of Deployment " + render.DashboardName + " to be ready"
	}
	return step
}

// describeController fills in what is running, whichever spec it came from.
func (o Outcome) describeController(status *v1alpha1.RolloutManagerStatus) {
	if o.Unobserved {
		// What was last seen running stays in the status, but nothing is claimed of it.
		status.RolloutController, status.Leader = v1alpha1.PhaseUnknown, ""
		if status.ClusterID == "" {
			status.RolloutController = status.Phase
		}
		return
	}
	c, deployment := o.Controller, o.Controller.Deployment
	switch {
	case c.PredecessorServing, deployment != nil && deployment.Ready != 0:
		status.RolloutController = v1alpha1.PhaseAvailable
	case deployment == nil && o.Refusal != nil, deployment != nil && deployment.DeadlineExceeded:
		status.RolloutController = v1alpha1.PhaseFailure
	default:
		status.RolloutController = v1alpha1.PhasePending
	}
	status.Leader = leaderOf(c, status.Leader)
	status.Image = runningImage(c, status.Leader, status.Image)
	status.Version = ""
	if reference, err := image.Parse(status.Image); err == nil {
		status.Version = reference.Version()
	}
}

func leaderOf(c observed.Controller, previous string) string {
	if c.Deployment == nil {
		return ""
	}
	name := previous
	if c.LeaseHolder != nil {
		// The identity is <pod name>_<uuid>.
		name, _, _ = strings.Cut(*c.LeaseHolder, "_")
	}
	// Argo Rollouts never releases its Lease, so the holder may be long gone.
	running := slices.ContainsFunc(c.Pods, func(pod *observed.Object) bool { return pod.Name == name && pod.Pod.Ready })
	if running || (len(c.Pods) == 0 && c.Deployment.Ready > 0) {
		return name
	}
	return ""
}

func runningImage(c observed.Controller, leader, previous string) string {
	serving := c.Serving()
	switch {
	case c.Deployment == nil:
		return ""
	case len(serving) > 0:
		leading := slices.IndexFunc(serving, func(pod *observed.Object) bool { return pod.Name == leader })
		return serving[max(leading, 0)].Pod.Image
	case c.Deployment.Ready > 0 && !c.Deployment.Complete() && previous != "":
		return previous
	default:
		return c.Deployment.Image
	}
}
