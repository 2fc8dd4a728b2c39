package controllers

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/status"
)

// sharedRequest is the queue key of the cluster-scoped objects. No RolloutManager lacks a namespace.
var sharedRequest = reconcile.Request{NamespacedName: types.NamespacedName{Name: "shared-objects"}}

// applyShared applies the CRDs and aggregate roles on behalf of an admitted RolloutManager.
// The caller holds c.shared.
func (c *cluster) applyShared(ctx context.Context, manager *v1alpha1.RolloutManager) ([]status.Step, error) {
	// A parsed CRD takes megabytes, so they are written one to a round.
	for toWrite := c.crdsToWrite(); ; toWrite = toWrite[1:] {
		wanted, err := render.Shared(manager, render.Facts{HomeCluster: c.homeID, CRDsToWrite: toWrite[:min(len(toWrite), 1)]})
		var results []status.Step
		for _, step := range wanted.Steps {
			results = applyStep(ctx, c, manager, wanted.Owner, step, results)
		}
		if err != nil || len(toWrite) <= 1 || results[0].Failure != nil || results[0].Suspended {
			return results, err
		}
	}
}

// settleShared repairs or removes what the garbage collector cannot. It also runs at start-up,
// which finishes deletions made while the operator was down, so no finalizer is needed.
func (r *RolloutManagerReconciler) settleShared(ctx context.Context) error {
	r.home.shared.Lock()
	defer r.home.shared.Unlock()
	r.home.followOptional()

	managers, err := r.managersIn(ctx, "")
	if err != nil {
		return err
	}
	return errors.Join(r.removeOrphans(ctx, managers), r.settleAggregateRoles(ctx, managers))
}

func (r *RolloutManagerReconciler) removeOrphans(ctx context.Context, managers []*storedManager) error {
	for _, object := range r.home.ownClusterRoles() {
		if object.OwnerUID == "" || object.Remote || slices.ContainsFunc(managers, hasUID(object.OwnerUID)) {
			continue
		}
		// A cache that is behind must not cost a controller its rights.
		owner, err := recordedOwner(ctx, r.apiReader, object)
		if err == nil && owner == nil {
			gone := plan.Owner{UID: object.OwnerUID, HomeCluster: r.home.id}
			err = r.home.applier.Object(ctx, gone, plan.Object{Ref: object.Ref, Policy: plan.Absent})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *RolloutManagerReconciler) settleAggregateRoles(ctx context.Context, managers []*storedManager) error {
	var installed bool
	for _, stored := range managers {
		if stored.isRemote() {
			installed = installed || stored.Status.ClusterID == r.home.id
			continue
		}
		manager, refusal := r.examine(stored)
		admitted := refusal == nil && r.compete(ctx, r.home, manager) == nil && stored.DeletionTimestamp == nil && !stored.foundUnfit()
		if admitted && !manager.Spec.Suspend && stored.hasStatus() && len(stored.Status.Steps) > 0 {
			steps, err := r.home.applyShared(ctx, manager)
			return errors.Join(err, retryable(status.Pass{Steps: steps}))
		}
		holder, err := r.holderOfNamespace(ctx, r.home, stored.Namespace)
		if err != nil {
			return err
		}
		// A spec that has had no pass yet may still be refused. That pass sees to the roles.
		installed = installed || admitted || holder != nil
	}
	if installed {
		// A holder that is refused keeps its install as it is, and these roles with it.
		return nil
	}
	return r.home.removeAggregateRoles(ctx)
}

func (c *cluster) removeAggregateRoles(ctx context.Context) error {
	unused := plan.Step{}
	for _, name := range render.AggregateRoleNames {
		unused.Objects = append(unused.Objects, plan.Object{Ref: plan.Ref{Kind: plan.ClusterRole, Name: name}, Policy: plan.Absent})
	}
	return c.applier.Step(ctx, plan.Owner{HomeCluster: c.homeID}, unused)
}
