package trigger

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger"
)

// polls pace the reads of an object that the account may get but not watch.
var polls = wait.Backoff{Duration: 500 * time.Millisecond, Factor: 1.5, Steps: math.MaxInt32, Cap: 10 * time.Second}

// watchSeconds ends a watch now and then, which is when the account's rights are checked again.
const watchSeconds = 300

// anyVersion starts a watch from what the API server has cached. With no version at all it would wait for that
// cache to catch up, which times out on an etcd that sends no progress notices.
const anyVersion = "0"

// follower watches one object as the account, while a run waits for it.
type follower struct {
	account *account
	ref     v1alpha1.CreatedObject
	changed func()
	stop    context.CancelFunc
	latest  atomic.Pointer[trigger.WatchState]
}

func (f *follower) run(ctx context.Context) {
	_ = polls.DelayFunc().Until(ctx, true, false, func(ctx context.Context) (bool, error) {
		// The error of a watch is not reported: the read that follows finds out what is wrong, or stands in for it.
		if known := f.latest.Load().Object; known != nil {
			if err := f.watch(ctx, known.GetResourceVersion()); apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
				_ = f.watch(ctx, anyVersion)
			}
		}
		f.read(ctx)
		return f.latest.Load().Gone, nil
	})
}

func (f *follower) note(object *unstructured.Unstructured, gone bool, err error) {
	if object == nil {
		object = f.latest.Load().Object
	}
	f.latest.Store(&trigger.WatchState{Object: object, Gone: gone, Err: err})
	f.changed()
}

func (f *follower) read(ctx context.Context) {
	if !f.latest.Load().Gone && ctx.Err() == nil {
		object, err := f.account.Get(ctx, f.ref)
		f.note(object, object == nil && err == nil, err)
	}
}

// watch reports every change after a version.
func (f *follower) watch(ctx context.Context, version string) error {
	objects, err := f.account.reach(trigger.KindOf(f.ref))
	if err != nil {
		return err
	}
	events, err := objects.Watch(ctx, metav1.ListOptions{
		FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, f.ref.Name).String(), ResourceVersion: version, TimeoutSeconds: new(int64(watchSeconds)),
	})
	if err != nil {
		return err
	}
	defer events.Stop()
	if version == anyVersion {
		// Such a watch says nothing of an object that went before it opened.
		if object, err := f.account.Get(ctx, f.ref); object == nil {
			return err
		}
	}
	for event := range events.ResultChan() {
		if event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		object, ok := event.Object.(*unstructured.Unstructured)
		if !ok || !isSame(object, f.ref) {
			return nil
		}
		object.SetManagedFields(nil)
		if f.note(object, event.Type == watch.Deleted, nil); event.Type == watch.Deleted {
			return nil
		}
	}
	return nil
}
