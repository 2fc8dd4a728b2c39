package trigger

import (
	"context"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger"
)

// followers are those of one trigger. Only the worker that has the trigger touches the map.
type followers map[followed]*follower

type followed struct {
	object  v1alpha1.CreatedObject
	account string
}

func (f *followers) keepOnly(wanted map[followed]bool) {
	maps.DeleteFunc(*f, func(key followed, running *follower) bool {
		if !wanted[key] {
			running.stop()
		}
		return !wanted[key]
	})
}

// Create remembers the object, so that a watch can start from its first version and miss nothing: a Job may
// finish, and be deleted for that, before the next look.
func (c *cluster) Create(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	created, err := c.create(ctx, object)
	if err == nil && created.GetUID() != "" {
		c.created = append(c.created, created)
	}
	return created, err
}

func (c *cluster) Watch(object v1alpha1.CreatedObject) trigger.WatchState {
	entry, _ := c.followers.LoadOrStore(c.trigger.key(), &followers{})
	all, key := *entry.(*followers), followed{object, c.name}
	if all[key] == nil {
		ctx, stop := context.WithCancel(c.lifetime)
		r, request := c.Reconciler, reconcile.Request{NamespacedName: c.trigger.key()}
		f := &follower{account: c.account, ref: object, stop: stop, changed: func() { r.queue.Add(request) }}
		f.latest.Store(&trigger.WatchState{})
		for _, created := range c.created {
			if created.GetUID() == object.UID {
				f.latest.Store(&trigger.WatchState{Object: created})
			}
		}
		all[key] = f
		go f.run(ctx)
	}
	return *all[key].latest.Load()
}

// stopIdleFollowers goes by the stored status, so that a failed write loses no sighting.
func (c *cluster) stopIdleFollowers() {
	entry, ok := c.followers.Load(c.trigger.key())
	if !ok {
		return
	}
	wanted := map[followed]bool{}
	for _, run := range c.status.Runs {
		for _, state := range run.Actions {
			if state.Phase == v1alpha1.TriggerRunning && state.Object != nil && c.isAllowed() {
				wanted[followed{*state.Object, c.name}] = true
			}
		}
	}
	if entry.(*followers).keepOnly(wanted); len(wanted) == 0 {
		c.followers.Delete(c.trigger.key())
	}
}
