package controllers

import (
	"context"
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// keepFromGarbageCollector takes the owner reference off what must outlive the RolloutManager: the objects that hold a
// user's data, and with deletionPolicy Orphan a whole local install. Doing that ahead of the deletion needs no
// finalizer, which would hold up a namespace while the operator is down. It returns status.deletionPolicy.
func keepFromGarbageCollector(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager,
) (v1alpha1.DeletionPolicy, error) {
	handOverErr := target.HandOver(ctx, ownObjects(target, manager))
	if manager.Spec.DeletionPolicy != v1alpha1.DeletionPolicyOrphan || !target.IsHome() {
		return "", handOverErr
	}
	for _, object := range ownObjects(target, manager) {
		if !object.Dependent {
			continue
		}
		if err := target.Applier.Orphan(ctx, object, client.ObjectKeyFromObject(manager), target.HomeID); err != nil {
			return "", errors.Join(handOverErr, err)
		}
	}
	return v1alpha1.DeletionPolicyOrphan, handOverErr
}

// ownObjects returns the objects in the install's namespace that belong to this RolloutManager.
func ownObjects(target *cluster.Cluster, manager *v1alpha1.RolloutManager) []*observed.Object {
	objects := target.Existing(render.InstallRefs(manager.InstallNamespace())...)
	return slices.DeleteFunc(objects, func(object *observed.Object) bool { return object.OwnerUID != manager.UID })
}
