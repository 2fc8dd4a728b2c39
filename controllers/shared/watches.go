package shared

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
)

// clustersOf includes the home cluster for every RolloutManager, since its guard protects them all.
func (r *Reconciler) clustersOf(_ context.Context, manager client.Object) []*cluster.Cluster {
	if state, _ := r.Clusters.Remotes.State(client.ObjectKeyFromObject(manager)); state.Cluster != nil {
		return []*cluster.Cluster{r.Clusters.Home, state.Cluster}
	}
	return []*cluster.Cluster{r.Clusters.Home}
}

// demandChanged passes the deletion of a RolloutManager, and a change to one that is not satisfied. So a thousand new
// tenants cause no reconcile here, and neither does a failure whose message varies.
func demandChanged() predicate.Predicate {
	return predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(e event.UpdateEvent) bool {
			before, after := e.ObjectOld.(*stored.RolloutManager), e.ObjectNew.(*stored.RolloutManager)
			if after.DeletionTimestamp != nil {
				return before.Generation != after.Generation || isUninstalled(before) != isUninstalled(after) ||
					len(before.Finalizers) != len(after.Finalizers)
			}
			return after.StatusIsCurrent() && !isSatisfied(after) &&
				(isSatisfied(before) || !before.StatusIsCurrent() || before.UID != after.UID ||
					before.IsAccepted() != after.IsAccepted() || awaitsRival(before) != awaitsRival(after))
		},
	}
}

func (r *Reconciler) objectChanged(ctx context.Context, e cluster.Event, q queue) {
	if e.Cluster == nil || e.Type == cluster.SharedPublished {
		return
	}
	if e.Ref.Namespace == "" || r.isLeftOver(ctx, e.Cluster, e.Ref) {
		q.Add(e.Cluster)
	}
}

// isLeftOver reports whether an object is a controller or a user's data that none of its namespace's RolloutManagers
// answers for. Whether the aggregate roles and the guard may go depends on those.
func (r *Reconciler) isLeftOver(ctx context.Context, c *cluster.Cluster, ref plan.Ref) bool {
	object := c.Cache.Get(ref)
	awaitsHandover := object != nil && object.AwaitsHandover()
	if !c.IsHome() || (ref != render.DeploymentRef(ref.Namespace) && !awaitsHandover) {
		return false
	}
	neighbours, err := r.Managers.List(ctx, ref.Namespace)
	return err != nil || object == nil || !slices.ContainsFunc(neighbours, func(manager *stored.RolloutManager) bool {
		return manager.UID == object.OwnerUID
	})
}
