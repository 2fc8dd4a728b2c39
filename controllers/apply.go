package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/shared"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/apply"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// applyPlan applies each step whose prerequisites are done, and goes on after one that fails. results starts with the
// steps of the shared objects.
func applyPlan(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, wanted checkedPlan,
	results []status.Step,
) []status.Step {
	for _, step := range wanted.Steps {
		blocker := slices.IndexFunc(results, func(earlier status.Step) bool {
			return !earlier.Done() && slices.Contains(step.After, earlier.Name)
		})
		var err error
		switch {
		case step.Name == render.StepPlugins && wanted.denial != nil && changesPlugins(target, manager, wanted.Plan):
			// No new pod could try the list, so the first to read it would be an old pod that restarts.
			err = wanted.denial
		case blocker >= 0:
			results = append(results, status.Step{Name: step.Name, Waiting: "waiting for the step " + results[blocker].Name})
			continue
		case step.Obstacle != nil:
			err = step.Obstacle
		case manager.Spec.Suspend:
			err = target.Applier.Check(wanted.Owner, withAccountUIDs(target, step))
		default:
			err = applyStep(ctx, target, wanted.Owner, step)
		}
		if err != nil || !step.Unused {
			result := stepResult(manager, step.Name, err)
			result.Note = step.Note
			results = append(results, result)
		}
	}
	if result := retirePredecessors(ctx, target, manager, wanted.rollingBack); !result.Done() {
		results = append(results, result)
	}
	return results
}

func applyStep(ctx context.Context, target *cluster.Cluster, owner plan.Owner, step plan.Step) error {
	return target.Applier.Step(ctx, owner, withAccountUIDs(target, step))
}

// withAccountUIDs completes a step just before it is applied, since an earlier step may have created the account.
func withAccountUIDs(target *cluster.Cluster, step plan.Step) plan.Step {
	step.Objects = slices.Clone(step.Objects)
	for i, object := range step.Objects {
		step.Objects[i] = withAccountUID(target, object)
	}
	return step
}

func withAccountUID(target *cluster.Cluster, object plan.Object) plan.Object {
	return render.WithAccountUID(object, func(ref plan.Ref) types.UID {
		return cmp.Or(target.Cache.Get(ref), &observed.Object{}).UID
	})
}

// changesPlugins reports whether a plan's plugin lists differ from those that the live Deployment was made for.
func changesPlugins(target *cluster.Cluster, manager *v1alpha1.RolloutManager, wanted plan.Plan) bool {
	deployment := target.Cache.Get(render.DeploymentRef(manager.InstallNamespace()))
	planned := render.TemplateOf(wanted).Annotations[plan.AnnotationPlugins]
	return deployment != nil && deployment.Deployment.Plugins != planned
}

// retirePredecessors deletes the adopted controllers of other names, once ours can take the Lease from them.
func retirePredecessors(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, rollingBack bool,
) status.Step {
	for _, theirs := range predecessors(target, manager.InstallNamespace()) {
		ours := observeController(target, manager, nil).Deployment
		if ours == nil || !ours.Observed || ours.Available == 0 || rollingBack || !manager.Spec.Adopt {
			waiting := "waiting for a ready pod before deleting " + theirs.String()
			return status.Step{Name: render.StepAdoption, Written: true, Waiting: waiting}
		}
		if manager.Spec.Suspend {
			return stepResult(manager, render.StepAdoption, &apply.PendingError{Ref: theirs.Ref})
		}
		if err := target.Applier.Retire(ctx, theirs); err != nil {
			return stepResult(manager, render.StepAdoption, err)
		}
	}
	return status.Step{}
}

// checkShared returns the steps of the objects that installs share. Package shared writes those, and a reconcile of an
// install only reads how far that has come.
func (r *RolloutManagerReconciler) checkShared(
	target *cluster.Cluster, manager *v1alpha1.RolloutManager,
) []status.Step {
	definitions, roles := shared.CheckObjects(target, manager)
	results := []status.Step{
		stepResult(manager, render.StepCRDs, definitions),
		stepResult(manager, render.StepAggregateRoles, roles),
	}
	// The guard is the admission policy against harmful deletions. One that cannot be made holds up nothing, and is
	// reported in the condition Protected.
	if isPending(shared.CheckGuard(r.clusters.Home, target)) {
		results = append(results, status.Step{Name: render.StepGuard, Waiting: "waiting for the guard", Pending: true})
	}
	if slices.ContainsFunc(results, isAwaitingShared) {
		r.clusters.RequestShared(target)
	}
	return results
}

func isAwaitingShared(step status.Step) bool { return step.Pending }

func isPending(err error) bool {
	_, pending := errors.AsType[*apply.PendingError](err)
	return pending
}

// stepResult tells the errors that mean a wait from those that are failures.
func stepResult(manager *v1alpha1.RolloutManager, name string, err error) status.Step {
	result := status.Step{Name: name}
	_, waiting := errors.AsType[*apply.WaitingError](err)
	obstacle, blocked := errors.AsType[*plan.Obstacle](err)
	backoff, backingOff := errors.AsType[*apply.BackoffError](err)
	switch {
	case waiting, blocked && obstacle.Kind == plan.Unserved:
		result.Waiting = err.Error()
	case backingOff:
		result.Waiting = err.Error()
		result.Reason = v1alpha1.RolloutManagerReasonRepairDelayed
		result.RetryAt = backoff.Until
	case isPending(err) && manager.Spec.Suspend:
		result.Waiting = err.Error() + ", and stays so until spec.suspend is removed"
		result.Reason = v1alpha1.RolloutManagerReasonSuspended
	case isPending(err):
		result.Waiting = err.Error() + " yet"
		result.Pending = true
	default:
		result.Failure = failureOf(manager, err)
	}
	return result
}
