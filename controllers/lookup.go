package controllers

import (
	"context"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// latest returns a RolloutManager from the cache, or from our last patch if that is newer.
func (r *RolloutManagerReconciler) latest(ctx context.Context, key client.ObjectKey) (*storedManager, error) {
	cached := &storedManager{}
	err := r.client.Get(ctx, key, cached)
	if newest := r.newest(cached); err == nil && newest != cached {
		return newest, nil
	}
	r.patched.Delete(key)
	return cached, err
}

func (r *RolloutManagerReconciler) newest(cached *storedManager) *storedManager {
	entry, _ := r.patched.Load(client.ObjectKeyFromObject(cached))
	if patched, ok := entry.(*storedManager); ok {
		if order, err := resourceversion.CompareResourceVersion(patched.ResourceVersion, cached.ResourceVersion); err == nil && order > 0 {
			return patched
		}
	}
	return cached
}

// managersIn lists a namespace, or all for "".
func (r *RolloutManagerReconciler) managersIn(ctx context.Context, namespace string) ([]*storedManager, error) {
	return r.list(ctx, client.InNamespace(namespace))
}

// pinnedTo lists the RolloutManagers whose hostCluster has the given ID.
func (r *RolloutManagerReconciler) pinnedTo(ctx context.Context, clusterID string) ([]*storedManager, error) {
	return r.list(ctx, client.MatchingFields{clusterIndex: clusterID})
}

// list returns objects that belong to the cache, and must not be changed.
func (r *RolloutManagerReconciler) list(ctx context.Context, selection client.ListOption) ([]*storedManager, error) {
	var list storedManagerList
	if err := r.client.List(ctx, &list, selection, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	managers := make([]*storedManager, len(list.Items))
	for i := range list.Items {
		managers[i] = &list.Items[i]
	}
	return managers, nil
}
