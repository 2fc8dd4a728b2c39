package informer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
)

const (
	// Pages are small, as metadata can hold a copy of the whole object in an annotation.
	pageSize    = 200
	pageTimeout = time.Minute
)

var retries = wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt32, Cap: 8 * time.Second}

// Start follows the source until ctx ends.
func (m *Mirror[T]) Start(ctx context.Context, client Client, source Source) {
	go m.follow(ctx, client, source)
}

// Load fills the mirror once, in place of Start. Err says how that went.
func (m *Mirror[T]) Load(ctx context.Context, client Client, source Source) {
	all, position, err := m.list(ctx, client, source)
	if m.failure.Store(&err); err == nil {
		m.replace(all.entries, position)
	}
}

func (m *Mirror[T]) follow(ctx context.Context, client Client, source Source) {
	calls := &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			all, position, err := m.list(ctx, client, source)
			if err != nil {
				return nil, err
			}
			return &metainternalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: position}, Items: []runtime.Object{all}}, nil
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			events, err := client.watch(ctx, source, options)
			m.failure.Store(&err)
			return events, err
		},
	}
	reflector := toolscache.NewReflectorWithOptions(
		toolscache.ToListWatcherWithWatchListSemantics(calls, pagesOnly{}), nil, store[T]{m},
		toolscache.ReflectorOptions{Name: source.Resource.Resource, TypeDescription: source.Resource.Resource, Backoff: new(retries)})

	_ = retries.DelayWithReset(clock.RealClock{}, 2*time.Minute).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		err := reflector.ListAndWatchWithContext(ctx)
		if source.Optional && apierrors.IsNotFound(err) {
			err = m.awaitDefinition(ctx, client, source)
		}
		if err != nil && ctx.Err() == nil {
			m.failure.Store(new(fmt.Errorf("watching %s: %w", source.Resource.GroupResource(), err)))
			klog.FromContext(ctx).Error(err, "Cannot watch", "resource", source.Resource.GroupResource().String())
		}
		return false, nil
	})
}

// pagesOnly keeps the reflector from streaming its list, which it would collect whole.
type pagesOnly struct{}

func (pagesOnly) IsWatchListSemanticsUnSupported() bool { return true }

// list names no resourceVersion, since the API server would then ignore the limit.
func (m *Mirror[T]) list(ctx context.Context, client Client, source Source) (all *listed[T], position string, err error) {
	all = &listed[T]{entries: map[types.NamespacedName]entry[T]{}}
	for options := (metav1.ListOptions{Limit: cmp.Or(source.PageSize, pageSize)}); ; {
		limited, cancel := context.WithTimeout(ctx, pageTimeout)
		page, err := client.list(limited, source, options)
		cancel()
		if err != nil {
			return nil, "", err
		}
		if err := meta.EachListItem(page, func(item runtime.Object) error {
			object, err := meta.Accessor(item)
			if err == nil {
				all.entries[keyOf(object)] = m.entryOf(object)
			}
			return err
		}); err != nil {
			return nil, "", err
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return all, page.GetResourceVersion(), nil
		}
	}
}

// awaitDefinition empties the mirror if the CRD is really absent, and returns when that may have changed.
func (m *Mirror[T]) awaitDefinition(ctx context.Context, client Client, source Source) error {
	found, err := client.list(ctx, source.definition(), metav1.ListOptions{})
	if err != nil || meta.LenList(found) > 0 {
		return err
	}
	m.failure.Store(nil)
	m.replace(nil, "")
	events, err := client.watch(ctx, source.definition(), metav1.ListOptions{ResourceVersion: found.GetResourceVersion()})
	if err != nil {
		return err
	}
	defer events.Stop()
	<-events.ResultChan()
	return nil
}
