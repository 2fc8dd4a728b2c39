package status

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/rollback"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/serving"
)

// progress says how far the spec's pods are from serving.
func (o Outcome) progress(status *v1alpha1.RolloutManagerStatus) Step {
	step := Step{Name: render.StepController}
	deployment, verdict := o.Controller.Deployment, o.verdict()
	problem, _ := o.Controller.Trouble(o.Now)
	switch {
	case status.Rollback != nil:
		step.Failure = Fail(v1alpha1.RolloutManagerReasonChangeFailed, "the new pod %s; %s",
			status.Rollback.Cause, remedy(status, deployment))
	case verdict.Condition.Reason == v1alpha1.RolloutManagerReasonCrashing:
		step.Failure = Fail(verdict.Condition.Reason, "%s; correct the spec, or what it refers to", verdict.Condition.Message)
	case problem != nil && isChange(deployment, rollback.HistoryOf(status).Newest()):
		step.Failure = Fail(v1alpha1.RolloutManagerReasonChangeFailed, "the new pod %s; %s", problem.Message, advice(problem))
	case problem != nil && deployment.Observed && deployment.DeadlineExceeded:
		step.Failure = Fail(v1alpha1.RolloutManagerReasonChangeFailed, "a pod %s; %s", problem.Message, advice(problem))
	case problem != nil:
		// A first install may be waiting for a node, an image or a Secret that is on its way.
		step.Waiting = "a pod " + problem.Message
		if problem.Kind == observed.Unschedulable {
			step.Waiting += "; " + advice(problem)
		}
	case verdict.Overdue:
		step.Waiting, step.Reason = verdict.Condition.Message, verdict.Condition.Reason
	case deployment == nil || !deployment.Complete():
		step.Waiting = "waiting for the controller's pods to be ready"
	case !o.specServes(verdict):
		step.Waiting = "waiting for a pod to lead and to reconcile"
	}
	return step
}

// specServes reports whether a pod of the Deployment's template serves. An install that was ready stays so through a
// handover between such pods.
func (o Outcome) specServes(verdict serving.Verdict) bool {
	ready := meta.FindStatusCondition(o.Manager.Status.Conditions, v1alpha1.ConditionReady)
	wasReady := ready != nil && ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == o.Manager.Generation
	if !verdict.Serves {
		return verdict.InHandover && wasReady
	}
	return verdict.Leader.Pod.Digest == o.Controller.Deployment.Digest && (wasReady || !verdict.Leader.Deleting)
}

// remedy says what has been done about a failed change. Its words stay the same through every try, since nothing has
// changed for the user.
func remedy(status *v1alpha1.RolloutManagerStatus, deployment *observed.Deployment) string {
	fallback := rollback.HistoryOf(status).FallbackFor(status.Rollback.Template)
	switch {
	case !status.Rollback.Final:
		return "the last good pod template, plugins and rights are put back between tries, " +
			"until the spec is corrected or a try succeeds"
	case deployment != nil && fallback != nil && deployment.Digest != fallback.Template:
		return "the last good pod template is gone or is refused, so correct the spec"
	default:
		return "the last good pod template, plugins and rights are put back until the spec changes"
	}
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
	if problem.Kind == observed.Unschedulable {
		return schedulingAdvice(problem.Message)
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
