package trigger

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger"
)

// polls paces the reads of an object that the account may get but not watch.
var polls = wait.Backoff{Duration: 500 * time.Millisecond, Factor: 1.5, Steps: math.MaxInt32, Cap: 10 * time.Second}

// watchSeconds ends a watch now and then, which is when the account's rights are checked again.
const watchSeconds = 300

// anyVersion starts a watch from what the API server has cached. With no version at all it would wait for that
// cache to catch up, which times out on an etcd that sends no progress notices.
const anyVersion = "0"

// objectWatches has a watch for each object that a run is waiting for, by the name of its trigger.
type objectWatches struct {
	// ctx is the controller's, because a watch outlasts the reconcile that starts it.
	ctx   context.Context
	queue workqueue.TypedInterface[reconcile.Request]

	mu        sync.Mutex
	byTrigger map[types.NamespacedName]map[watchKey]*objectWatch
}

type watchKey struct {
	object  v1alpha1.CreatedObject
	account string
}

// ensure returns the watch of an object, which it starts from the initial state if there is none.
func (o *objectWatches) ensure(
	owner types.NamespacedName, a *account, ref v1alpha1.CreatedObject, initial trigger.WatchState,
) *objectWatch {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byTrigger[owner] == nil {
		o.byTrigger[owner] = map[watchKey]*objectWatch{}
	}
	key := watchKey{ref, a.name}
	if o.byTrigger[owner][key] == nil {
		ctx, stop := context.WithCancel(o.ctx)
		enqueue := func() { o.queue.Add(reconcile.Request{NamespacedName: owner}) }
		w := &objectWatch{account: a, ref: ref, stop: stop, enqueue: enqueue}
		w.latest.Store(&initial)
		o.byTrigger[owner][key] = w
		go w.run(ctx)
	}
	return o.byTrigger[owner][key]
}

// keepOnly stops those of a trigger's watches that are not wanted.
func (o *objectWatches) keepOnly(owner types.NamespacedName, wanted []watchKey) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for key, w := range o.byTrigger[owner] {
		if !slices.Contains(wanted, key) {
			w.stop()
			delete(o.byTrigger[owner], key)
		}
	}
	if len(wanted) == 0 {
		delete(o.byTrigger, owner)
	}
}

func awaitedObjects(status *v1alpha1.RolloutTriggerStatus, a *account) (keys []watchKey) {
	for _, run := range status.Runs {
		for _, state := range run.Actions {
			if state.Phase == v1alpha1.TriggerRunning && state.Object != nil && a.isAllowed() {
				keys = append(keys, watchKey{*state.Object, a.name})
			}
		}
	}
	return keys
}

// objectWatch watches one object as the trigger's account.
type objectWatch struct {
	account *account
	ref     v1alpha1.CreatedObject
	enqueue func()
	stop    context.CancelFunc
	latest  atomic.Pointer[trigger.WatchState]
}

func (w *objectWatch) run(ctx context.Context) {
	_ = polls.DelayFunc().Until(ctx, true, false, func(ctx context.Context) (bool, error) {
		// A failed watch is not reported, because the Get below either fails too, or serves as a poll in its place.
		if known := w.latest.Load().Object; known != nil {
			err := w.watch(ctx, known.GetResourceVersion())
			if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
				_ = w.watch(ctx, anyVersion)
			}
		}
		if !w.latest.Load().Gone && ctx.Err() == nil {
			object, err := w.account.Get(ctx, w.ref)
			w.update(object, object == nil && err == nil, err)
		}
		return w.latest.Load().Gone, nil
	})
}

func (w *objectWatch) update(object *unstructured.Unstructured, gone bool, err error) {
	w.latest.Store(&trigger.WatchState{Object: cmp.Or(object, w.latest.Load().Object), Gone: gone, Err: err})
	w.enqueue()
}

// watch reports every change after a version.
func (w *objectWatch) watch(ctx context.Context, version string) error {
	objects, err := w.account.clientFor(trigger.KindOf(w.ref))
	if err != nil {
		return err
	}
	events, err := objects.Watch(ctx, metav1.ListOptions{
		FieldSelector:   fields.OneTermEqualSelector(metav1.ObjectNameField, w.ref.Name).String(),
		ResourceVersion: version,
		TimeoutSeconds:  new(int64(watchSeconds)),
	})
	if err != nil {
		return err
	}
	defer events.Stop()
	if version == anyVersion {
		// A watch from anyVersion sends no event for an object that was deleted before it opened.
		if object, err := w.account.Get(ctx, w.ref); object == nil {
			return err
		}
	}
	for event := range events.ResultChan() {
		if event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		object, ok := event.Object.(*unstructured.Unstructured)
		if !ok || !isSame(object, w.ref) {
			return nil
		}
		object.SetManagedFields(nil)
		w.update(object, event.Type == watch.Deleted, nil)
		if event.Type == watch.Deleted {
			return nil
		}
	}
	return nil
}
