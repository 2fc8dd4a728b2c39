package status

import (
	"slices"
	"strings"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

// Controller is the running side of an install.
type Controller struct {
	Deployment *observed.Deployment
	// Pods are the Deployment's, sorted by name.
	Pods []*observed.Object
	// Finished are those of its pods that will never run again.
	Finished []*observed.Object
	// LeaseHolder is nil while the Lease has not been listed.
	LeaseHolder *string
	// PredecessorServing says that a controller which is being adopted under another name is still at work.
	PredecessorServing bool
}

// Serving returns the pods that are ready and not on their way out.
func (c Controller) Serving() []*observed.Object {
	return slices.DeleteFunc(slices.Clone(c.Pods), func(pod *observed.Object) bool { return pod.Deleting || !pod.Pod.Ready })
}

// progress says how far the spec's pods are from running.
func (p Pass) progress() Step {
	step := Step{Name: render.StepController}
	deployment, lastGood := p.Controller.Deployment, p.Manager.Status.LastGood
	problem, _ := p.Controller.Trouble(p.Now)
	switch rollback := p.Manager.Status.Rollback; {
	case rollback != nil:
		// The same words through every try, since nothing has changed for the user.
		step.Failure = Fail(v1alpha1.RolloutManagerReasonChangeFailed, "the new pod %s; the last good pod template and "+
			"plugin list are put back between tries, until the spec is corrected or a try succeeds", rollback.Cause)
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
	return lastGood != nil && (lastGood.Template != deployment.Digest || (lastGood.Replicas > 0 && deployment.Wanted > lastGood.Replicas))
}

func advice(problem *observed.Problem) string {
	if problem.Kind == observed.Unschedulable && strings.Contains(problem.Message, "existing pods anti-affinity") {
		return "the old pod's anti-affinity keeps it off the node, so add a node, or delete the old pod's ReplicaSet and accept a gap"
	}
	return "correct the spec, or what it refers to"
}

func (p Pass) dashboardProgress() Step {
	step := Step{Name: render.StepDashboard}
	switch dashboard := p.Dashboard; {
	case dashboard != nil && dashboard.Complete():
	case dashboard != nil && dashboard.Observed && dashboard.DeadlineExceeded:
		step.Failure = Fail(v1alpha1.RolloutManagerReasonChangeFailed,
			"the pod of Deployment %s did not become ready within its progress deadline; see its events, and correct spec.dashboard", render.DashboardName)
	default:
		step.Waiting = "waiting for the pod of Deployment " + render.DashboardName + " to be ready"
	}
	return step
}

// describeController fills in what is running, whichever spec it came from.
func (p Pass) describeController(status *v1alpha1.RolloutManagerStatus) {
	if p.Blind {
		// What was last seen running stays in the status, but nothing is claimed of it.
		status.RolloutController, status.Leader = v1alpha1.PhaseUnknown, ""
		if status.ClusterID == "" {
			status.RolloutController = status.Phase
		}
		return
	}
	c := p.Controller
	switch deployment := c.Deployment; {
	case c.PredecessorServing:
		status.RolloutController = v1alpha1.PhaseAvailable
	case deployment == nil && p.Refusal != nil, deployment != nil && deployment.Ready == 0 && deployment.DeadlineExceeded:
		status.RolloutController = v1alpha1.PhaseFailure
	case deployment == nil || deployment.Ready == 0:
		status.RolloutController = v1alpha1.PhasePending
	default:
		status.RolloutController = v1alpha1.PhaseAvailable
	}
	status.Leader = c.leader(status.Leader)
	status.Image = c.runningImage(status.Leader, status.Image)
	status.Version = ""
	if reference, err := image.Parse(status.Image); err == nil {
		status.Version = reference.Version()
	}
}

func (c Controller) leader(previous string) string {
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

func (c Controller) runningImage(leader, previous string) string {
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
