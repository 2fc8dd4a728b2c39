package controllers

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
)

// holder returns the RolloutManager that owns the install which manager asks for, or nil. That is read from the
// install's objects, so it survives the operator's restarts, and it counts even if the holder is no longer eligible.
func (r *RolloutManagerReconciler) holder(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager,
) (*stored.RolloutManager, error) {
	holder, err := r.holderOfNamespace(ctx, target, manager.InstallNamespace())
	if err != nil || manager.Spec.NamespaceScoped || (holder != nil && holder.UID != manager.UID) {
		return holder, err
	}
	return r.holderOfClusterRoles(ctx, target)
}

// holderOfNamespace takes any one object as proof, because the others may be deleted, or not written yet.
func (r *RolloutManagerReconciler) holderOfNamespace(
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

func (r *RolloutManagerReconciler) holderOfClusterRoles(
	ctx context.Context, target *cluster.Cluster,
) (*stored.RolloutManager, error) {
	for _, object := range target.OwnClusterRoles() {
		holder, err := r.annotatedOwner(ctx, object)
		if object.OwnerUID == "" && object.SubjectNamespace != "" {
			// A v0.0.x binding records no owner, but its subject leads there.
			holder, err = r.holderOfNamespace(ctx, target, object.SubjectNamespace)
		}
		if holder != nil || err != nil {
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
