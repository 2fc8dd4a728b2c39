package controllers

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/apply"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// rehearse asks whether the API server would take the Deployment, if other writes come before it.
func (c *cluster) rehearse(ctx context.Context, manager *v1alpha1.RolloutManager, wanted plan.Plan) error {
	deployment := *wanted.Find(deploymentRef(manager.InstallNamespace()))
	certain := c.cache.Get(deployment.Ref) == nil && !render.NeedsServerCheck(&manager.Spec)
	if certain || !c.applier.Pending(wanted.Owner, deployment) {
		return nil
	}
	for _, step := range wanted.Steps {
		for _, object := range step.Objects {
			if object.Ref != deployment.Ref && c.applier.Pending(wanted.Owner, object) {
				return c.applier.DryRun(ctx, wanted.Owner, deployment)
			}
		}
	}
	return nil
}

// changesPlugins reports whether a plan's plugin lists differ from those of the live Deployment.
func (c *cluster) changesPlugins(wanted plan.Plan, namespace string) bool {
	deployment := c.cache.Get(deploymentRef(namespace))
	return deployment != nil && deployment.Deployment.Plugins != render.TemplateOf(wanted).Annotations[plan.AnnotationPlugins]
}

func (c *cluster) applierFor(manager *v1alpha1.RolloutManager) *apply.Applier {
	if manager.Spec.Suspend {
		return c.applier.Frozen()
	}
	return c.applier.ConfirmingOwner(func(ctx context.Context) error { return c.confirmOwner(ctx, manager) })
}

// applyStep returns the results of the earlier steps, with this one's added if there is anything to say.
func applyStep(ctx context.Context, c *cluster, manager *v1alpha1.RolloutManager, owner plan.Owner, step plan.Step,
	earlier []status.Step,
) []status.Step {
	for _, gate := range earlier {
		if !gate.Done() && slices.Contains(step.After, gate.Name) {
			return append(earlier, status.Step{Name: step.Name, Waiting: "waiting for the step " + gate.Name})
		}
	}
	var err error = step.Obstacle
	if step.Obstacle == nil {
		err = c.applierFor(manager).Step(ctx, owner, step)
	}
	if err == nil && step.Unused {
		return earlier
	}
	result := outcome(manager, step.Name, err)
	result.Note = step.Note
	return append(earlier, result)
}

func outcome(manager *v1alpha1.RolloutManager, name string, err error) status.Step {
	result := status.Step{Name: name}
	obstacle, _ := errors.AsType[*plan.Obstacle](err)
	if _, ok := errors.AsType[*apply.WaitingError](err); ok || (obstacle != nil && obstacle.Kind == plan.Unserved) {
		result.Waiting = err.Error()
	} else if _, ok := errors.AsType[*apply.FrozenError](err); ok {
		result.Waiting, result.Suspended = err.Error()+", and stays so until spec.suspend is removed", true
	} else {
		result.Failure = failureOf(manager, err)
	}
	return result
}

// failureOf gives an error its condition reason.
func failureOf(manager *v1alpha1.RolloutManager, err error) *status.Failure {
	if failure, ok := errors.AsType[*status.Failure](err); ok || err == nil {
		return failure
	}
	reason := v1alpha1.RolloutManagerReasonErrorOccurred
	_, conflict := errors.AsType[*apply.ConflictError](err)
	_, badField := errors.AsType[*field.Error](err)
	obstacle, blocked := errors.AsType[*plan.Obstacle](err)
	switch rejected := rejectedDeployment(err); {
	case conflict, blocked && obstacle.Kind == plan.Foreign:
		reason = v1alpha1.RolloutManagerReasonConflict
	case badField, blocked:
		reason = v1alpha1.RolloutManagerReasonInvalidSpec
	case rejected != "":
		return status.Fail(v1alpha1.RolloutManagerReasonInvalidSpec, "%s; correct the spec", render.InSpecTerms(&manager.Spec, rejected, err.Error()))
	}
	return &status.Failure{Reason: reason, Err: err}
}

// rejectedDeployment returns the name of the Deployment that failed Kubernetes' own validation, or "".
// That names fields, unlike a policy's denial, which has the same code but may be lifted.
func rejectedDeployment(err error) string {
	rejection, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) {
		return ""
	}
	details := rejection.ErrStatus.Details
	if details == nil || details.Kind != string(plan.Deployment) ||
		!slices.ContainsFunc(details.Causes, func(cause metav1.StatusCause) bool { return cause.Field != "" }) {
		return ""
	}
	return details.Name
}
