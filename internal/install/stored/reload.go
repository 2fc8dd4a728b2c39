package stored

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/equality"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// reloadIndex has each RolloutManager with a status.reload under anyReach, and under its namespace or clusterReach.
const (
	reloadIndex  = "status.reload"
	anyReach     = "*"
	clusterReach = "/"
)

func reloadKeys(object client.Object) []string {
	switch reload := object.(*RolloutManager).Status.Reload; {
	case reload == nil:
		return nil
	case reload.Scope == v1alpha1.ScopeCluster:
		return []string{anyReach, clusterReach}
	default:
		return []string{anyReach, object.GetNamespace()}
	}
}

// ListReloading returns the RolloutManagers that have reload in force, which only an accepted spec changes.
func (s *Store) ListReloading(ctx context.Context) ([]*RolloutManager, error) {
	return s.list(ctx, client.MatchingFields{reloadIndex: anyReach})
}

// ListReloadingIn returns those of them whose controllers serve a namespace.
func (s *Store) ListReloadingIn(ctx context.Context, namespace string) ([]*RolloutManager, error) {
	everywhere, err := s.list(ctx, client.MatchingFields{reloadIndex: clusterReach})
	local, localErr := s.list(ctx, client.MatchingFields{reloadIndex: namespace})
	return append(everywhere, local...), errors.Join(err, localErr)
}

// OnReloadChange calls notify for each RolloutManager that has reload in force, and from then on whenever that or
// its controller's version changes. An update is told with the RolloutManager as it was, and as it is.
func (s *Store) OnReloadChange(ctx context.Context, notify func(*RolloutManager)) error {
	tell := func(item any) {
		if missed, ok := item.(toolscache.DeletedFinalStateUnknown); ok {
			item = missed.Obj
		}
		if manager := item.(*RolloutManager); manager.Status.Reload != nil {
			notify(manager)
		}
	}
	informer, err := s.Cache().GetInformer(ctx, &RolloutManager{})
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: tell, DeleteFunc: tell,
		UpdateFunc: func(oldItem, newItem any) {
			before, after := oldItem.(*RolloutManager), newItem.(*RolloutManager)
			if before.UID != after.UID || before.Status.Version != after.Status.Version ||
				!equality.Semantic.DeepEqual(before.Status.Reload, after.Status.Reload) {
				tell(before)
				tell(after)
			}
		},
	})
	return err
}
