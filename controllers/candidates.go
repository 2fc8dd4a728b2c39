package controllers

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
)

// possibleRivals lists the RolloutManagers that may compete for a reach in a cluster, whatever its instance id.
func (r *RolloutManagerReconciler) possibleRivals(
	ctx context.Context, clusterID string, reach plan.Reach,
) ([]*stored.RolloutManager, error) {
	rivals, err := r.managers.ListPinnedTo(ctx, clusterID)
	if err != nil || clusterID != r.clusters.Home.ID {
		return rivals, err
	}
	namespace := ""
	if !reach.ClusterWide {
		namespace = reach.Namespace
	}
	local, err := r.managers.List(ctx, namespace)
	if err == nil && !reach.ClusterWide {
		var wide []*stored.RolloutManager
		wide, err = r.clusterScoped(ctx, clusterID)
		local = append(local, wide...)
	}
	return append(rivals, slices.DeleteFunc(local, (*stored.RolloutManager).IsRemote)...), err
}

// clusterScoped lists the RolloutManagers that ask for the cluster roles of a cluster, and are allowed to.
func (r *RolloutManagerReconciler) clusterScoped(
	ctx context.Context, clusterID string,
) ([]*stored.RolloutManager, error) {
	managers, err := r.managers.ListClusterScoped(ctx, clusterID)
	if err == nil && clusterID == r.clusters.Home.ID {
		var local []*stored.RolloutManager
		local, err = r.managers.ListClusterScoped(ctx, "")
		managers = append(managers, local...)
	}
	return slices.DeleteFunc(managers, func(manager *stored.RolloutManager) bool {
		return !r.mayBeClusterWide(manager)
	}), err
}

// namespacesInReach lists the other namespaces whose controllers may see the same Rollouts.
func (r *RolloutManagerReconciler) namespacesInReach(
	ctx context.Context, target *cluster.Cluster, reach plan.Reach,
) ([]string, error) {
	namespaces := sets.New(target.BoundNamespaces()...)
	if reach.ClusterWide {
		all := func(*observed.Object) bool { return true }
		for _, deployment := range target.Cache.Named(plan.Deployment, render.Name, all) {
			namespaces.Insert(deployment.Namespace)
		}
	}
	// The bindings may have been deleted, and are about to be repaired.
	managers, err := r.clusterScoped(ctx, target.ID)
	for _, manager := range managers {
		namespaces.Insert(manager.InstallNamespace())
	}
	return sets.List(namespaces.Delete(reach.Namespace)), err
}
