package informer

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/pager"
	"k8s.io/klog/v2"
)

// retries pace the requests to an API server that is away. The informer's own pauses grow to a minute and cannot be
// configured, and an agent's heartbeat waits for its watches.
var retries = wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 8 * time.Second}

// Load lists once, in place of Start. Err says how that went.
func (i *Informer[T]) Load(ctx context.Context) {
	add := func(item runtime.Object) error { return i.store.Add(item) }
	i.setErr(ctx, pager.New(i.list).EachListItem(ctx, metav1.ListOptions{}, add))
}

func (i *Informer[T]) listWithRetries(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	var page runtime.Object
	var err error
	_ = retries.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		page, err = i.list(ctx, options)
		// The informer answers these two by listing from another version.
		outdated := apierrors.IsResourceExpired(err) || apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
		return err == nil || outdated, nil
	})
	return page, cmp.Or(err, ctx.Err())
}

// list summarizes each page as it arrives. The informer would transform only after it has collected all pages.
func (i *Informer[T]) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	if i.options.BeforeList != nil {
		defer i.options.BeforeList(ctx)()
	}
	page, err := i.source.ListWithContext(ctx, options)
	if err != nil {
		i.setErr(ctx, err)
		return nil, err
	}
	position, err := meta.ListAccessor(page)
	if err != nil {
		return nil, err
	}
	entries := &metainternalversion.List{}
	entries.ResourceVersion, entries.Continue = position.GetResourceVersion(), position.GetContinue()
	err = meta.EachListItem(page, func(item runtime.Object) error {
		object, err := meta.Accessor(item)
		if err == nil {
			entries.Items = append(entries.Items, i.summarize(object, nil))
		}
		return err
	})
	if entries.Continue == "" {
		i.onList()
	}
	return entries, err
}

func (i *Informer[T]) watch(ctx context.Context, options metav1.ListOptions) (events watch.Interface, err error) {
	streamsList := options.SendInitialEvents != nil
	_ = retries.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		events, err = i.source.WatchWithContext(ctx, options)
		// An API server that cannot stream a list refuses this, and the informer then lists in the plain way.
		if !streamsList {
			i.setErr(ctx, err)
		}
		return !utilnet.IsConnectionRefused(err), nil
	})
	if events == nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	if streamsList && err == nil {
		i.setErr(ctx, nil)
		i.onList()
	}
	return events, err
}

// onList is called when a list is about to replace the store.
func (i *Informer[T]) onList() {
	for _, dropped := range i.clearOverlay() {
		i.changed(dropped.key, dropped.summary, i.stored(dropped.key).summary)
	}
}

func (i *Informer[T]) setErr(ctx context.Context, err error) {
	before := i.Err()
	i.failure.Store(&err)
	if fmt.Sprint(before) == fmt.Sprint(err) || ctx.Err() != nil {
		return
	}
	if err != nil {
		klog.FromContext(ctx).Error(err, "Cannot watch")
	}
	call(i.options.Failed)
}
