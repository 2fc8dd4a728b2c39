package controllers

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
)

// addFinalizer holds a RolloutManager with a hostCluster until it is uninstalled, and returns it at its new version.
// It also records this cluster as the home, so it must come after rehomeRestored, which needs the earlier record.
func (r *RolloutManagerReconciler) addFinalizer(
	ctx context.Context, object *stored.RolloutManager,
) (*stored.RolloutManager, error) {
	homeID := r.clusters.Home.ID
	if !object.IsRemote() || (object.HasFinalizer() && object.Annotations[plan.AnnotationHomeCluster] == homeID) {
		return object, nil
	}
	return r.patchMetadata(ctx, object, func(metadata *metav1.PartialObjectMetadata) {
		controllerutil.AddFinalizer(metadata, plan.FinalizerUninstall)
		metav1.SetMetaDataAnnotation(&metadata.ObjectMeta, plan.AnnotationHomeCluster, homeID)
	})
}

// removeFinalizer lets a deleted RolloutManager go. It returns errReleased when that has worked.
func (r *RolloutManagerReconciler) removeFinalizer(ctx context.Context, object *stored.RolloutManager) error {
	if object.HasFinalizer() {
		_, err := r.patchMetadata(ctx, object, func(metadata *metav1.PartialObjectMetadata) {
			controllerutil.RemoveFinalizer(metadata, plan.FinalizerUninstall)
		})
		if err != nil {
			return err
		}
	}
	r.disconnect(client.ObjectKeyFromObject(object))
	return errReleased
}

// patchMetadata returns the object that it was given if the patch fails.
func (r *RolloutManagerReconciler) patchMetadata(
	ctx context.Context, object *stored.RolloutManager, edit func(*metav1.PartialObjectMetadata),
) (*stored.RolloutManager, error) {
	patched, err := r.managers.PatchMetadata(ctx, object, edit)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return object, errChanged
	}
	return cmp.Or(patched, object), err
}
