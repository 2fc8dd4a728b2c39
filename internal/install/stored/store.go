package stored

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
)

const (
	clusterIDIndex = "status.clusterID"
	// clusterScopedIndex has only the cluster-scoped RolloutManagers, by their status.clusterID.
	clusterScopedIndex = "clusterScoped"
)

// Store is a controller-runtime cache of RolloutManagers. It is apart from the manager's, because a program that
// embeds the reconciler has the API type in its scheme. What it returns is shared, and must not be changed.
type Store struct {
	cluster cluster.Cluster
	writer  client.Client
	// patched holds each RolloutManager as our last patch left it, until the cache has that version too.
	patched sync.Map
}

// NewStore adds the cache to a manager. Patches go through writer.
func NewStore(ctx context.Context, mgr ctrl.Manager, writer client.Client) (*Store, error) {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(v1alpha1.GroupVersion, &RolloutManager{}, &RolloutManagerList{})
	metav1.AddToGroupVersion(scheme, v1alpha1.GroupVersion)
	own, err := cluster.New(mgr.GetConfig(), func(options *cluster.Options) {
		options.Scheme = scheme
		options.HTTPClient = mgr.GetHTTPClient()
		options.Cache = cache.Options{
			Mapper:                       mgr.GetRESTMapper(),
			DefaultUnsafeDisableDeepCopy: new(true),
			DefaultTransform: func(item any) (any, error) {
				if manager, ok := item.(*RolloutManager); ok {
					dropBulkyMetadata(&manager.ObjectMeta)
				}
				return item, nil
			},
		}
	})
	if err != nil {
		return nil, fmt.Errorf("creating the cache of RolloutManagers: %w", err)
	}
	for name, keys := range map[string]client.IndexerFunc{
		clusterIDIndex: clusterIDKeys, clusterScopedIndex: clusterScopedKeys, reloadIndex: reloadKeys,
	} {
		if err := own.GetCache().IndexField(ctx, &RolloutManager{}, name, keys); err != nil {
			return nil, fmt.Errorf("watching RolloutManagers, whose CRD must be installed first: %w", err)
		}
	}
	return &Store{cluster: own, writer: writer}, mgr.Add(own)
}

func clusterIDKeys(object client.Object) []string {
	return []string{object.(*RolloutManager).Status.ClusterID}
}

func clusterScopedKeys(object client.Object) []string {
	if !object.(*RolloutManager).IsClusterScoped() {
		return nil
	}
	return clusterIDKeys(object)
}

func dropBulkyMetadata(metadata *metav1.ObjectMeta) {
	metadata.ManagedFields = nil
	delete(metadata.Annotations, corev1.LastAppliedConfigAnnotation)
}

// Cache is for a source that watches RolloutManagers.
func (s *Store) Cache() cache.Cache {
	return s.cluster.GetCache()
}

// Wrap returns mgr with the store's cache in place of its own, so that a builder's For and Watches use that.
func (s *Store) Wrap(mgr ctrl.Manager) ctrl.Manager {
	return wrappedManager{Manager: mgr, store: s}
}

type wrappedManager struct {
	ctrl.Manager
	store *Store
}

func (m wrappedManager) GetCache() cache.Cache      { return m.store.Cache() }
func (m wrappedManager) GetScheme() *runtime.Scheme { return m.store.cluster.GetScheme() }

// Get returns a RolloutManager from the cache, or as our last patch left it if that is newer.
func (s *Store) Get(ctx context.Context, key client.ObjectKey) (*RolloutManager, error) {
	entry, _ := s.patched.Load(key)
	cached := &RolloutManager{}
	err := s.Cache().Get(ctx, key, cached)
	if patched, ok := entry.(*RolloutManager); ok && err == nil {
		order, _ := resourceversion.CompareResourceVersion(patched.ResourceVersion, cached.ResourceVersion)
		if order > 0 {
			return patched, nil
		}
	}
	s.patched.CompareAndDelete(key, entry)
	return cached, err
}

// Latest returns a listed RolloutManager as Get would, since a list does not show a status that we have just written.
func (s *Store) Latest(ctx context.Context, listed *RolloutManager) *RolloutManager {
	if latest, err := s.Get(ctx, client.ObjectKeyFromObject(listed)); err == nil && latest.UID == listed.UID {
		return latest
	}
	return listed
}

// GetUncached reads a RolloutManager from the API server.
func (s *Store) GetUncached(ctx context.Context, key client.ObjectKey) (*RolloutManager, error) {
	manager := &RolloutManager{}
	return manager, s.cluster.GetAPIReader().Get(ctx, key, manager)
}

// List returns the RolloutManagers of a namespace, or all for "".
func (s *Store) List(ctx context.Context, namespace string) ([]*RolloutManager, error) {
	return s.list(ctx, client.InNamespace(namespace))
}

// ListPinnedTo returns the RolloutManagers whose hostCluster has the given ID.
func (s *Store) ListPinnedTo(ctx context.Context, clusterID string) ([]*RolloutManager, error) {
	if clusterID == "" {
		return nil, nil
	}
	return s.list(ctx, client.MatchingFields{clusterIDIndex: clusterID})
}

// ListClusterScoped returns the cluster-scoped RolloutManagers with a status.clusterID, which local ones have empty.
func (s *Store) ListClusterScoped(ctx context.Context, clusterID string) ([]*RolloutManager, error) {
	return s.list(ctx, client.MatchingFields{clusterScopedIndex: clusterID})
}

func (s *Store) list(ctx context.Context, option client.ListOption) ([]*RolloutManager, error) {
	var list RolloutManagerList
	if err := s.Cache().List(ctx, &list, option); err != nil {
		return nil, fmt.Errorf("listing RolloutManagers: %w", err)
	}
	managers := make([]*RolloutManager, len(list.Items))
	for i := range list.Items {
		managers[i] = &list.Items[i]
	}
	return managers, nil
}

// PatchStatus replaces the status, and conflicts if the RolloutManager has changed since it was read.
func (s *Store) PatchStatus(
	ctx context.Context, manager *RolloutManager, status v1alpha1.RolloutManagerStatus,
) (*RolloutManager, error) {
	body, err := informer.StatusPatch(manager.ResourceVersion, status)
	if err != nil {
		return nil, err
	}
	response, patch := metadataOf(manager), client.RawPatch(types.JSONPatchType, body)
	if err := s.writer.Status().Patch(ctx, response, patch, client.FieldOwner(plan.FieldManager)); err != nil {
		return nil, fmt.Errorf("writing the status: %w", err)
	}
	return s.remember(&RolloutManager{ObjectMeta: response.ObjectMeta, Spec: manager.Spec, Status: status}), nil
}

// PatchMetadata stores what edit changes, and conflicts if the RolloutManager has changed since it was read.
func (s *Store) PatchMetadata(
	ctx context.Context, manager *RolloutManager, edit func(*metav1.PartialObjectMetadata),
) (*RolloutManager, error) {
	edited := metadataOf(manager)
	edit(edited)
	patch := client.MergeFromWithOptions(metadataOf(manager), client.MergeFromWithOptimisticLock{})
	if err := s.writer.Patch(ctx, edited, patch, client.FieldOwner(plan.FieldManager)); err != nil {
		return nil, fmt.Errorf("changing the finalizers: %w", err)
	}
	return s.remember(&RolloutManager{ObjectMeta: edited.ObjectMeta, Spec: manager.Spec, Status: manager.Status}), nil
}

// metadataOf lets a client patch a RolloutManager whatever its scheme, and without decoding the spec.
func metadataOf(manager *RolloutManager) *metav1.PartialObjectMetadata {
	metadata := &metav1.PartialObjectMetadata{ObjectMeta: *manager.DeepCopy()}
	metadata.SetGroupVersionKind(plan.RolloutManager.GVK())
	return metadata
}

func (s *Store) remember(patched *RolloutManager) *RolloutManager {
	dropBulkyMetadata(&patched.ObjectMeta)
	s.patched.Store(client.ObjectKeyFromObject(patched), patched)
	return patched
}
