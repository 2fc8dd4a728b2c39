package controllers

import (
	"context"
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/rollback"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
)

// withNeighbours adds to the facts of an install what the controllers that run beside it mean for its plan.
func (r *RolloutManagerReconciler) withNeighbours(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, facts render.Facts,
) (_ render.Facts, err error) {
	facts.Overlapped, err = r.isOverlapped(ctx, target, manager)
	binding := target.Cache.Get(render.BindingRef(render.Name))
	if err != nil || (binding != nil && !binding.IsOurs(target.HomeID)) {
		return facts, err
	}
	sharing := &facts.Sharing
	sharing.Bound, sharing.Terms = target.IsBound(manager.InstallNamespace()), map[string]string{}
	// The first of these is the main binding, which so has the last word.
	isOwner := false
	for _, object := range slices.Backward(target.OwnClusterRoles()) {
		sharing.OwnerUID, isOwner = object.OwnerUID, isOwner || object.OwnerUID == manager.UID
		if object.Terms != "" {
			sharing.Terms[object.Name] = object.Terms
		}
	}
	if manager.Spec.NamespaceScoped && !isOwner {
		// Its plan can neither write the cluster roles nor remove them.
		return facts, nil
	}
	for _, namespace := range target.BoundNamespaces() {
		if namespace == manager.InstallNamespace() {
			continue
		}
		other, err := r.occupantOf(ctx, target, namespace)
		if err != nil {
			return facts, err
		}
		if r.needsClusterRoles(other) {
			sharing.Others = append(sharing.Others, r.sharerOf(ctx, target, namespace, other.holder))
		}
	}
	return facts, nil
}

// isOverlapped reports whether a tenant may have a cluster-wide controller beside it, or the reverse.
func (r *RolloutManagerReconciler) isOverlapped(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager,
) (bool, error) {
	if target.ID == target.HomeID && r.settings.AdmitsBothScopes() {
		// This way no install changes when another comes or goes, and a tenant has no say in the cluster roles.
		return true, nil
	}
	reach := plan.Reach{Namespace: manager.InstallNamespace(), ClusterWide: !manager.Spec.NamespaceScoped}
	if reach.ClusterWide {
		// Anyone can make a Deployment that looks like a tenant's, but not its status.
		managers, err := r.possibleRivals(ctx, target.ID, reach)
		return slices.ContainsFunc(managers, func(other *stored.RolloutManager) bool {
			return other.UID != manager.UID && other.Status.Scope == v1alpha1.ScopeNamespace &&
				(len(other.Status.Steps) > 0 || other.Status.LastGood != nil)
		}), err
	}
	namespaces, err := r.namespacesInReach(ctx, target, reach)
	for _, namespace := range namespaces {
		if other, err := r.occupantOf(ctx, target, namespace); err != nil || other.isClusterWide() {
			return true, err
		}
	}
	return false, err
}

// needsClusterRoles is also true of a controller that has yet to be made, or that a rollback would put back.
func (r *RolloutManagerReconciler) needsClusterRoles(other occupant) bool {
	if other.holder == nil || other.holder.DeletionTimestamp != nil {
		return other.isClusterWide()
	}
	return other.isClusterWide() || r.mayBeClusterWide(other.holder) || servedClusterWide(&other.holder.Status)
}

// servedClusterWide reports whether the controller that last served was cluster-wide.
func servedClusterWide(status *v1alpha1.RolloutManagerStatus) bool {
	newest := rollback.HistoryOf(status).Newest()
	return newest != nil && newest.Scope == v1alpha1.ScopeCluster
}

func (r *RolloutManagerReconciler) sharerOf(
	ctx context.Context, target *cluster.Cluster, namespace string, holder *stored.RolloutManager,
) render.Sharer {
	sharer := render.Sharer{Namespace: namespace}
	configMap := target.Cache.Get(plan.Ref{Kind: plan.ConfigMap, Namespace: namespace, Name: render.PluginConfigMapName})
	if configMap != nil {
		sharer.Plugins = append(sharer.Plugins, configMap.Plugins)
	}
	dashboard := plan.Ref{Kind: plan.Deployment, Namespace: namespace, Name: render.DashboardName}
	hasDashboard := target.Cache.Get(dashboard) != nil
	if holder != nil {
		holder = r.managers.Latest(ctx, holder)
		manager, refusal := r.admit(holder)
		isAdmitted := refusal == nil && !manager.Spec.NamespaceScoped
		sharer.Manager, sharer.Refused = manager, !isAdmitted || holder.IsRefused()
		sharer.Follows = isAdmitted && !manager.Spec.Suspend
		if lastGood := rollback.HistoryOf(&holder.Status).Newest(); lastGood != nil {
			sharer.Plugins = append(sharer.Plugins, lastGood.Plugins)
		}
		hasDashboard = hasDashboard || (!sharer.Refused && manager.Spec.Dashboard.IsEnabled())
	}
	binding := target.Cache.Get(render.BindingRef(render.DashboardName))
	sharer.Dashboard = hasDashboard && binding != nil && binding.IsOurs(target.HomeID) &&
		slices.Contains(binding.SubjectNamespaces, namespace)
	return sharer
}
