package controllers

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
)

// checkRivals refuses a RolloutManager whose install belongs to another. Rivals are RolloutManagers that ask for the
// same namespace of one cluster, or that are both cluster-scoped there.
func (r *RolloutManagerReconciler) checkRivals(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager,
) error {
	winner, err := r.holder(ctx, target, manager)
	if err == nil && winner == nil {
		winner, err = r.firstInLine(ctx, target, manager)
	}
	switch {
	case err != nil || winner == nil || winner.UID == manager.UID:
		return err
	case manager.Spec.NamespaceScoped:
		return status.Fail(v1alpha1.RolloutManagerReasonMultipleNamespaceScopedRolloutManager,
			"spec.namespaceScoped is true, and RolloutManager %s has this namespace's one install; delete one of the two",
			client.ObjectKeyFromObject(winner))
	default:
		return status.Fail(v1alpha1.RolloutManagerReasonMultipleClusterScopedRolloutManager,
			"spec.namespaceScoped is false, and RolloutManager %s has the cluster's one install; delete one of the two",
			client.ObjectKeyFromObject(winner))
	}
}

// firstInLine returns who gets an install that has no holder: the oldest RolloutManager that could be admitted.
// Nil stands for the one that is asking.
func (r *RolloutManagerReconciler) firstInLine(
	ctx context.Context, target *cluster.Cluster, asking *v1alpha1.RolloutManager,
) (*stored.RolloutManager, error) {
	candidates, err := r.possibleRivals(ctx, target.ID, asking.InstallNamespace())
	if err != nil {
		return nil, err
	}
	slices.SortFunc(candidates, byAge)

	var oldest *stored.RolloutManager
	for _, candidate := range candidates {
		rival := asking
		if candidate.UID != asking.UID {
			var refusal *status.Failure
			rival, refusal = r.admit(candidate)
			if refusal != nil || rival.DeletionTimestamp != nil || !areRivals(asking, rival) {
				continue
			}
		}
		holder, err := r.holderOfNamespace(ctx, target, rival.InstallNamespace())
		if err != nil {
			return nil, err
		}
		usesKubeconfig := rival.Spec.HostCluster != nil || asking.Spec.HostCluster != nil
		switch {
		case holder != nil && holder.UID == rival.UID:
			// Its cluster roles are gone, but the rest of its install is there.
			return candidate, nil
		case holder != nil:
			// Its namespace is taken by a third RolloutManager.
		case usesKubeconfig && r.hasWritten(ctx, candidate):
			// It wrote through another connection, and the cache of this one has yet to see that.
			return candidate, nil
		case rival.UID == asking.UID || !isUnfit(candidate):
			oldest = cmp.Or(oldest, candidate)
		}
	}
	if oldest != nil && asking.CreationTimestamp.Before(&oldest.CreationTimestamp) {
		// The cache does not show yet that the asking one is pinned to this cluster.
		return nil, nil
	}
	return oldest, nil
}

// hasWritten reads by name, which unlike a list sees a status that we have only just written.
func (r *RolloutManagerReconciler) hasWritten(ctx context.Context, manager *stored.RolloutManager) bool {
	latest, err := r.managers.Get(ctx, client.ObjectKeyFromObject(manager))
	return err == nil && len(latest.Status.Steps) > 0
}

// isUnfit reports whether a RolloutManager was refused for a fault of its own, and so lets a younger rival go first.
// Some of these faults show only in its own reconcile, such as a value that the API server rejects.
func isUnfit(manager *stored.RolloutManager) bool {
	return manager.IsRefusedFor(
		v1alpha1.RolloutManagerReasonInvalidSpec,
		v1alpha1.RolloutManagerReasonConflict,
		v1alpha1.RolloutManagerReasonInvalidKubeconfig,
		v1alpha1.RolloutManagerReasonHostClusterChanged,
		v1alpha1.RolloutManagerReasonHostClusterUnreachable,
	)
}

// areRivals is for two RolloutManagers that install on the same cluster.
func areRivals(a, b *v1alpha1.RolloutManager) bool {
	return a.InstallNamespace() == b.InstallNamespace() || (!a.Spec.NamespaceScoped && !b.Spec.NamespaceScoped)
}

// possibleRivals lists the RolloutManagers that may compete for an install in a namespace of a cluster, or for its
// cluster roles if the namespace is "".
func (r *RolloutManagerReconciler) possibleRivals(
	ctx context.Context, clusterID, namespace string,
) ([]*stored.RolloutManager, error) {
	rivals, err := r.managers.ListPinnedTo(ctx, clusterID)
	if err != nil || clusterID != r.clusters.Home.ID {
		return rivals, err
	}
	namespaces := sets.New(namespace).Delete("")
	if !r.settings.NamespaceScoped {
		namespaces.Insert(r.settings.ClusterScopedNamespaces...)
	}
	for name := range namespaces {
		managers, err := r.managers.List(ctx, name)
		if err != nil {
			return nil, err
		}
		rivals = append(rivals, slices.DeleteFunc(managers, (*stored.RolloutManager).IsRemote)...)
	}
	return rivals, nil
}

func byAge(a, b *stored.RolloutManager) int {
	return cmp.Or(
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Name, b.Name),
	)
}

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
