package controllers

import (
	"context"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// checkedPlan is a plan that nothing is known to stop halfway.
type checkedPlan struct {
	plan.Plan
	// denial is an admission policy's or a webhook's objection to the Deployment. Unlike a validation error it may be
	// lifted, so the other objects are applied.
	denial error
	// rollingBack says that the plan has the last good pod template, plugins and rights in place of the spec's.
	rollingBack bool
}

// render makes the plan for a decision. A rollback is a plan like any other, with a Fallback among its facts.
func (r *RolloutManagerReconciler) render(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, decision decision,
	reservation *reservation,
) (checkedPlan, error) {
	facts, err := r.withLoginFacts(ctx, manager, decision.facts)
	if err == nil {
		facts, err = r.withNotificationTokens(ctx, manager, facts)
	}
	if err != nil {
		return checkedPlan{}, err
	}
	if decision.fallback == nil {
		return r.renderAndCheck(ctx, target, manager, facts)
	}
	fallback, err := r.readFallback(ctx, target, manager, decision.fallback, reservation)
	if err != nil {
		return checkedPlan{}, err
	}
	facts.Fallback = &fallback
	wanted, err := r.renderAndCheck(ctx, target, manager, facts)
	if wanted.denial != nil && fallback.Template != nil {
		// A policy that came later may forbid the old template. The old plugins and rights must go back all the same.
		facts.Fallback = &render.Fallback{Plugins: fallback.Plugins, RBAC: fallback.RBAC}
		return r.renderAndCheck(ctx, target, manager, facts)
	}
	return wanted, err
}

func (r *RolloutManagerReconciler) renderAndCheck(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, facts render.Facts,
) (checkedPlan, error) {
	rendered, err := render.Plan(manager, r.settings, facts)
	if err != nil {
		return checkedPlan{}, err
	}
	wanted := checkedPlan{Plan: rendered, rollingBack: facts.Fallback != nil}
	if err := target.Applier.Conflict(rendered); err != nil || manager.Spec.Suspend {
		return wanted, err
	}
	wanted.denial = dryRunDeployment(ctx, target, manager, rendered)
	if rejectedDeployment(wanted.denial) != "" {
		return wanted, wanted.denial
	}
	return wanted, nil
}

// dryRunDeployment asks whether the API server would take the Deployment. It spares that request when the Deployment is
// the only write, whose own failure leaves nothing half done, and for a new one that Validate has checked in full.
func dryRunDeployment(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, wanted plan.Plan,
) error {
	ref := render.DeploymentRef(manager.InstallNamespace())
	if target.Cache.Get(ref) == nil && !render.NeedsServerCheck(&manager.Spec) {
		return nil
	}
	deployment := withAccountUID(target, *wanted.Find(ref))
	if !target.Applier.Pending(wanted.Owner, deployment) {
		return nil
	}
	for _, step := range wanted.Steps {
		for _, object := range step.Objects {
			if object.Ref != ref && target.Applier.Pending(wanted.Owner, withAccountUID(target, object)) {
				return target.Applier.DryRun(ctx, wanted.Owner, deployment)
			}
		}
	}
	return nil
}
