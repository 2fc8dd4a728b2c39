package controllers

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
)

// holderOf returns the RolloutManager that owns the install in a namespace, or nil. That is read from the install's
// objects, so it survives the operator's restarts, and it counts even if the holder is no longer eligible. Any one
// object is proof, because the others may be deleted, or not written yet.
func (r *RolloutManagerReconciler) holderOf(
	ctx context.Context, target *cluster.Cluster, namespace string,
) (*stored.RolloutManager, error) {
	neighbours, err := r.managers.List(ctx, namespace)
	if err != nil {
		return nil, err
	}
	for _, object := range target.Existing(render.InstallRefs(namespace)...) {
		for _, neighbour := range neighbours {
			if neighbour.UID == object.OwnerUID {
				return neighbour, nil
			}
		}
		if holder, err := r.annotatedOwner(ctx, object); holder != nil || err != nil {
			return holder, err
		}
	}
	return nil, nil
}

// annotatedOwner returns the RolloutManager that an object's annotations name, or nil if there is none.
func (r *RolloutManagerReconciler) annotatedOwner(
	ctx context.Context, object *observed.Object,
) (*stored.RolloutManager, error) {
	key, annotated := object.OwnerKey()
	if !annotated {
		return nil, nil
	}
	owner, err := r.managers.Get(ctx, key)
	if err != nil || owner.UID != object.OwnerUID {
		return nil, client.IgnoreNotFound(err)
	}
	return owner, nil
}

// occupant is what has a namespace of a cluster: a RolloutManager, a controller, both or neither.
type occupant struct {
	holder *stored.RolloutManager
	// reaches are those of the Deployment and its pods. They differ during a change of scope or instance id.
	reaches []plan.Reach
}

func (o occupant) isClusterWide() bool {
	return slices.ContainsFunc(o.reaches, func(reach plan.Reach) bool { return reach.ClusterWide })
}

// occupantOf believes that a controller is cluster-wide only if it has the cluster roles, or may get them. Whoever can
// edit a Deployment can make it look so, and must not keep tenants elsewhere from starting.
func (r *RolloutManagerReconciler) occupantOf(
	ctx context.Context, target *cluster.Cluster, namespace string,
) (occupant, error) {
	holder, err := r.holderOf(ctx, target, namespace)
	found := occupant{holder: holder}
	if err != nil {
		return found, err
	}
	if holder == nil {
		if runs, err := runsUnheld(ctx, target, namespace); !runs {
			return found, err
		}
	}
	isBound := target.IsBound(namespace)
	for _, template := range target.ControllerTemplates(namespace) {
		reach := template.Reach(namespace)
		reach.ClusterWide = reach.ClusterWide && (isBound || r.mayBeClusterWide(holder))
		found.reaches = append(found.reaches, reach)
	}
	return found, nil
}

// runsUnheld reports whether a namespace with no holder has a controller to reckon with: an orphan,
// another operator's, or another tool's that is cluster-wide. It needs a binding, which a mere editor cannot make.
func runsUnheld(ctx context.Context, target *cluster.Cluster, namespace string) (bool, error) {
	deployment, isBound := target.Cache.Get(render.DeploymentRef(namespace)), target.IsBound(namespace)
	binding := target.Cache.Get(plan.Ref{Kind: plan.RoleBinding, Namespace: namespace, Name: render.Name})
	switch {
	case deployment == nil || deployment.Deployment.Wanted == 0:
		return false, nil
	case !deployment.Made:
		// One that Kubernetes has never acted on has no pod.
		return isBound && (deployment.Deployment.Observed || deployment.Deployment.Total > 0), nil
	case !isBound && (binding == nil || !binding.Made):
		return false, nil
	case deployment.IsOurs(target.HomeID):
		// The garbage collector is about to remove that of a deleted RolloutManager, unless it was orphaned.
		orphan, err := target.UnownedController(ctx, namespace)
		return orphan != nil, err
	default:
		return true, nil
	}
}

// mayBeClusterWide reports whether a RolloutManager, which may be nil, asks for the cluster roles and is allowed to.
func (r *RolloutManagerReconciler) mayBeClusterWide(manager *stored.RolloutManager) bool {
	switch {
	case manager == nil:
		return false
	case manager.Status.ClusterID != "":
		return manager.IsClusterScoped()
	default:
		return r.settings.AdmitsClusterScoped(manager.Namespace) && !manager.IsRemote() && manager.IsClusterScoped()
	}
}
