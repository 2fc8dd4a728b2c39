package controllers

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// clusterIndex finds the RolloutManagers with a hostCluster by the ID that they are pinned to.
const clusterIndex = "status.clusterID"

// takeTurn keeps out the passes of RolloutManagers that compete with this one, so that only one
// finds an install free. It returns the function that ends the turn.
func (p *pass) takeTurn() func() {
	contests := []string{p.cluster.id + "/" + p.Manager.InstallNamespace()}
	if !p.Manager.Spec.NamespaceScoped {
		// Always first, so that two passes cannot wait for each other.
		contests = slices.Insert(contests, 0, p.cluster.id)
	}
	for _, contest := range contests {
		p.contests.Lock(contest)
	}
	return func() {
		for _, contest := range contests {
			_ = p.contests.Unlock(contest) // It fails only for a lock that is not held.
		}
	}
}

// compete refuses an eligible RolloutManager whose install belongs to another.
func (r *RolloutManagerReconciler) compete(ctx context.Context, c *cluster, manager *v1alpha1.RolloutManager) error {
	winner, err := r.winner(ctx, c, manager)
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

// winner returns whom the install belongs to that a RolloutManager asks for: its holder, even if that
// is no longer eligible, or else the oldest one that could be admitted. It is nil if there is neither.
func (r *RolloutManagerReconciler) winner(ctx context.Context, c *cluster, asking *v1alpha1.RolloutManager) (*storedManager, error) {
	holder, err := r.holderOfNamespace(ctx, c, asking.InstallNamespace())
	if err != nil || (holder != nil && (holder.UID != asking.UID || asking.Spec.NamespaceScoped)) {
		return holder, err
	}
	if !asking.Spec.NamespaceScoped {
		if holder, err := r.holderOfCluster(ctx, c); err != nil || holder != nil {
			return holder, err
		}
	}

	rivals, err := r.rivals(ctx, c.id, asking.InstallNamespace())
	if err != nil {
		return nil, err
	}
	slices.SortFunc(rivals, byAge)
	var oldest *storedManager
	for _, stored := range rivals {
		rival, refusal := r.examine(stored)
		if refusal != nil || stored.DeletionTimestamp != nil || !competes(asking, rival) {
			continue
		}
		switch holder, err := r.holderOfNamespace(ctx, c, rival.InstallNamespace()); {
		case err != nil:
			return nil, err
		case holder != nil && holder.UID == rival.UID:
			// Its cluster roles are gone, but the rest of its install is there.
			return stored, nil
		case holder == nil && cmp.Or(rival.Spec.HostCluster, asking.Spec.HostCluster) != nil && len(r.newest(stored).Status.Steps) > 0:
			// It has written through another connection, and ours has yet to see that.
			return stored, nil
		case holder == nil && (rival.UID == asking.UID || !stored.foundUnfit()):
			oldest = cmp.Or(oldest, stored)
		}
	}
	if oldest != nil && asking.CreationTimestamp.Before(&oldest.CreationTimestamp) {
		// The cache does not show yet that the asking one is pinned to this cluster.
		return nil, nil
	}
	return oldest, nil
}

// competes is for two RolloutManagers with the same cluster.
func competes(a, b *v1alpha1.RolloutManager) bool {
	return a.InstallNamespace() == b.InstallNamespace() || (!a.Spec.NamespaceScoped && !b.Spec.NamespaceScoped)
}

// rivals returns the RolloutManagers that can compete for an install in a namespace of a cluster.
func (r *RolloutManagerReconciler) rivals(ctx context.Context, clusterID, namespace string) ([]*storedManager, error) {
	rivals, err := r.pinnedTo(ctx, clusterID)
	if err != nil || clusterID != r.home.id {
		return rivals, err
	}
	namespaces := []string{namespace}
	if !r.Settings.NamespaceScoped {
		namespaces = append(namespaces, r.Settings.ClusterScopedNamespaces...)
		slices.Sort(namespaces)
	}
	for _, name := range slices.Compact(namespaces) {
		if name == "" {
			continue
		}
		managers, err := r.managersIn(ctx, name)
		if err != nil {
			return nil, err
		}
		rivals = append(rivals, slices.DeleteFunc(managers, (*storedManager).isRemote)...)
	}
	return rivals, nil
}

func byAge(a, b *storedManager) int {
	return cmp.Or(
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Name, b.Name),
	)
}
