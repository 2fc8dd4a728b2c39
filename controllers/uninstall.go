package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/shared"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
)

// namespacePoll is how often a deletion that is stuck checks whether its namespace has begun to terminate.
const namespacePoll = 30 * time.Second

// reconcileDeletion is for a RolloutManager that a finalizer still holds. Ours is only on those with a hostCluster,
// since the garbage collector removes a local install.
func (r *RolloutManagerReconciler) reconcileDeletion(
	ctx context.Context, object *stored.RolloutManager, reservation *reservation,
) outcome {
	ctx, cancel := context.WithTimeout(ctx, applyTimeout)
	defer cancel()
	// An invalid spec does not matter here, and still says where the install is.
	manager, _ := object.Decode()
	out := newOutcome(object, manager)

	switch {
	case manager.Spec.HostCluster == nil:
		_, out.retryErr = keepFromGarbageCollector(ctx, r.clusters.Home, manager)
		return out.stoppedBy(r.removeFinalizer(ctx, object))
	case !object.HasFinalizer(), slices.Contains(object.Finalizers, metav1.FinalizerOrphanDependents):
		// The second case is kubectl delete --cascade=orphan.
		return out.stoppedBy(r.removeFinalizer(ctx, object))
	case manager.Spec.DeletionPolicy == v1alpha1.DeletionPolicyOrphan:
		if !shared.HasReleased(r.clusters.Home, manager) {
			r.clusters.RequestShared(r.clusters.Home)
			return out.stoppedBy(errAwaitingShared)
		}
		return out.stoppedBy(r.removeFinalizer(ctx, object))
	}

	refusal := r.checkScope(manager)
	target, err := r.connect(ctx, manager, refusal)
	if refusal != nil || errors.Is(err, errSecretMissing) {
		out.recheckAt = out.Now.Add(namespacePoll)
		return out.stoppedBy(r.abandonIfTerminating(ctx, object, offerOrphan(err)))
	}
	if err != nil {
		return out.stoppedBy(offerOrphan(err))
	}
	reach := plan.Reach{Namespace: manager.InstallNamespace(), ClusterWide: !manager.Spec.NamespaceScoped}
	if !reservation.addReach(target.ID, reach) {
		return out.stoppedBy(errReserved)
	}

	out.Steps, err = r.uninstall(ctx, target, manager, object.StatusIsCurrent())
	out = out.withObserved(observe(target, manager, nil))
	if err != nil {
		return out.stoppedBy(err)
	}
	// Package shared reads from the status that the install is gone, and then removes what was kept for it. The
	// documented uninstall waits for nothing but the RolloutManagers before it deletes what the guard holds.
	if !shared.HasReleased(target, manager) || !shared.HasReleased(r.clusters.Home, manager) {
		r.clusters.RequestShared(target)
		return out
	}
	if err := target.SharedResult().RemovalError; err != nil {
		return out.stoppedBy(err)
	}
	return out.stoppedBy(r.removeFinalizer(ctx, object))
}

// uninstall takes an install off its host cluster, in the reverse order of the plan. It reads what is left from the
// cluster, so a crash at any step is resumed. Until the status has announced the deletion it only lists the steps, and
// the event of that status brings the next reconcile.
func (r *RolloutManagerReconciler) uninstall(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, announced bool,
) ([]status.Step, error) {
	if err := target.HandOver(ctx, ownObjects(target, manager)); err != nil {
		return nil, err
	}
	facts, err := r.withNeighbours(ctx, target, manager, observe(target, manager, nil).facts)
	if err != nil {
		return nil, err
	}
	if target.Cache.Get(render.DeploymentRef(manager.InstallNamespace())) != nil && !holdsController(target, manager) {
		// The account that is bound in this namespace is another controller's.
		facts.Sharing.Bound = false
	}
	wanted, err := render.Removal(manager, r.settings, facts)
	if err != nil {
		return nil, err
	}
	var results []status.Step
	proceed := announced
	for _, step := range wanted.Steps {
		// A RolloutManager that was refused takes nothing with it, so only what is this one's is removed.
		step.Objects = slices.DeleteFunc(step.Objects, func(object plan.Object) bool {
			current := target.Cache.Get(object.Ref)
			return current == nil || (current.OwnerUID != manager.UID && current.CopiedFor != manager.UID &&
				(object.Namespace != "" || !wanted.Owner.Bound))
		})
		result := status.Step{Name: step.Name}
		if proceed {
			result = stepResult(manager, step.Name, target.Applier.Step(ctx, wanted.Owner, step))
			proceed = result.Done()
		} else if len(step.Objects) > 0 {
			result.Waiting = "uninstalling from the host cluster"
		}
		results = append(results, result)
	}
	return results, nil
}

// offerOrphan names the way out of a deletion that cannot get to its cluster.
func offerOrphan(err error) error {
	failure, ok := errors.AsType[*status.Failure](err)
	if !ok || failure.Reason == v1alpha1.RolloutManagerReasonHostClusterChanged {
		return err
	}
	return status.Fail(failure.Reason,
		"%w; or set spec.deletionPolicy to Orphan to delete without uninstalling", failure.Err)
}

// abandonIfTerminating keeps a namespace from hanging for ever when its kubeconfig is gone, or may no longer be used.
// In any other namespace it returns cause.
func (r *RolloutManagerReconciler) abandonIfTerminating(
	ctx context.Context, object *stored.RolloutManager, cause error,
) error {
	var namespace corev1.Namespace
	if err := r.clusters.Home.Reader.Get(ctx, client.ObjectKey{Name: object.Namespace}, &namespace); err != nil {
		return fmt.Errorf("reading the namespace: %w", err)
	}
	if namespace.DeletionTimestamp == nil {
		return cause
	}
	// A terminating namespace takes no new Event, so this one is about the namespace, and lands in default.
	regarding := &corev1.ObjectReference{APIVersion: "v1", Kind: "Namespace", Name: namespace.Name, UID: namespace.UID}
	r.recorder.Eventf(regarding, object.Reference(), corev1.EventTypeWarning, "InstallOrphaned", "Uninstall",
		"RolloutManager %s lost its kubeconfig with its namespace, so its install stays on the cluster with ID %s",
		client.ObjectKeyFromObject(object), object.Status.ClusterID)
	return r.removeFinalizer(ctx, object)
}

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
		controllerutil.AddFinalizer(metadata, v1alpha1.FinalizerUninstall)
		metav1.SetMetaDataAnnotation(&metadata.ObjectMeta, plan.AnnotationHomeCluster, homeID)
	})
}

// removeFinalizer lets a deleted RolloutManager go. It returns errReleased when that has worked.
func (r *RolloutManagerReconciler) removeFinalizer(ctx context.Context, object *stored.RolloutManager) error {
	if object.HasFinalizer() {
		_, err := r.patchMetadata(ctx, object, func(metadata *metav1.PartialObjectMetadata) {
			controllerutil.RemoveFinalizer(metadata, v1alpha1.FinalizerUninstall)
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
