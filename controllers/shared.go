package controllers

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// sharedRequest is the queue key of the cluster-scoped objects. No RolloutManager lacks a namespace.
var sharedRequest = reconcile.Request{NamespacedName: types.NamespacedName{Name: "shared-objects"}}

// applyShared applies the CRDs and aggregate roles on behalf of an admitted RolloutManager.
// The caller holds c.shared.
func (c *cluster) applyShared(ctx context.Context, manager *v1alpha1.RolloutManager) ([]status.Step, error) {
	// A parsed CRD takes megabytes, so they are written one to a round.
	for missing := c.missingCRDs(); ; missing = missing[1:] {
		wanted, err := render.Shared(manager, render.Facts{HomeCluster: c.homeID, MissingCRDs: missing[:min(len(missing), 1)]})
		var results []status.Step
		for _, step := range wanted.Steps {
			results = applyStep(ctx, c, manager, wanted.Owner, step, results)
		}
		if err != nil || len(missing) <= 1 || results[0].Failure != nil || results[0].Suspended {
			return results, err
		}
	}
}

// settleShared repairs or removes what the garbage collector cannot. It also runs at start-up,
// which finishes deletions made while the operator was down, so no finalizer is needed.
func (r *RolloutManagerReconciler) settleShared(ctx context.Context) (reconcile.Result, error) {
	r.home.shared.Lock()
	defer r.home.shared.Unlock()
	r.home.followOptional()

	managers, err := r.managersIn(ctx, "")
	if err != nil {
		return reconcile.Result{}, err
	}
	use, err := r.sharedUseBy(ctx, managers)
	if err != nil {
		return reconcile.Result{}, err
	}
	lag, guardErr := r.home.settleGuard(ctx, use)
	if lag > 0 && guardErr == nil {
		// The documented uninstall waits for the cluster roles to go, and then deletes what the guard held.
		return reconcile.Result{RequeueAfter: lag}, nil
	}
	if guardErr != nil && use == (sharedUse{}) {
		return reconcile.Result{}, guardErr
	}
	return reconcile.Result{}, errors.Join(guardErr, r.removeUnusedRoles(ctx, managers), r.home.settleAggregateRoles(ctx, use))
}

// sharedUse says who needs the shared objects of the operator's own cluster.
type sharedUse struct {
	// writer is a RolloutManager on whose behalf they may be written.
	writer *v1alpha1.RolloutManager
	// installed says that some RolloutManager has an install here, even if its spec is refused now.
	installed bool
	// undecided says that one may be about to get an install. Its own pass decides.
	undecided bool
	// installsElsewhere says that one has an install on a host cluster.
	installsElsewhere bool
}

func (r *RolloutManagerReconciler) sharedUseBy(ctx context.Context, managers []*storedManager) (sharedUse, error) {
	var use sharedUse
	for _, stored := range managers {
		if stored = r.newest(stored); stored.isRemote() {
			installed := stored.hasRemoteInstall()
			use.installsElsewhere = use.installsElsewhere || installed
			use.installed = use.installed || (installed && stored.Status.ClusterID == r.home.id)
			continue
		}
		manager, refusal := r.examine(stored)
		admitted := refusal == nil && r.compete(ctx, r.home, manager) == nil && stored.DeletionTimestamp == nil && !stored.foundUnfit()
		started := admitted && stored.hasStatus() && len(stored.Status.Steps) > 0
		if started && !manager.Spec.Suspend {
			return sharedUse{writer: manager, installed: true}, nil
		}
		holder, err := r.holderOfNamespace(ctx, r.home, stored.Namespace)
		if err != nil {
			return use, err
		}
		use.installed = use.installed || started || holder != nil
		use.undecided = use.undecided || admitted
	}
	return use, nil
}

func (c *cluster) settleAggregateRoles(ctx context.Context, use sharedUse) error {
	switch {
	case use.writer != nil:
		steps, err := c.applyShared(ctx, use.writer)
		return errors.Join(err, retryable(status.Pass{Steps: steps}))
	case use.installed, use.undecided:
		// A holder that is refused keeps its install as it is, and these roles with it.
		return nil
	case c.runsController(func(deployment *observed.Object) bool { return !deployment.Dependent && !deployment.Remote }):
		// People who promote the Rollouts of an orphaned controller have their rights from these roles.
		return nil
	default:
		return c.removeAggregateRoles(ctx)
	}
}

func (c *cluster) removeAggregateRoles(ctx context.Context) error {
	unused := plan.Step{}
	for _, ref := range refsOf(plan.ClusterRole, render.AggregateRoleNames) {
		// One that Helm has taken over serves its release.
		if role := c.cache.Get(ref); role != nil && !role.InRelease {
			unused.Objects = append(unused.Objects, plan.Object{Ref: ref, Policy: plan.Absent})
		}
	}
	return c.applier.Step(ctx, plan.Owner{HomeCluster: c.homeID}, unused)
}
