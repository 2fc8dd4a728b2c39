// Package informer runs client-go informers that keep a small summary in place of each object. Summaries are
// shared between readers, so nobody may change one.
package informer

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	toolscache "k8s.io/client-go/tools/cache"
)

const groupIndex = "group"

// Options say what to keep of each object, and whom to tell. Only Summarize is required.
type Options[T any] struct {
	// Summarize returns nil for an object that is of no interest, which then counts as absent.
	Summarize func(metav1.Object) *T
	// Inherit completes a summary from that of the version just before. It is not called for the objects of a list,
	// which may have skipped versions.
	Inherit func(before, after *T)
	// Group returns the key under which InGroup finds a summary, or "" for none.
	Group func(*T) string
	// Changed is told of every change. before is nil for a new object, and after for one that is gone.
	Changed func(key types.NamespacedName, before, after *T)
	// Synced is called once, after the first list.
	Synced func()
	// Failed is called when Err has a new answer.
	Failed func()
	// BeforeList may delay a list. The function that it returns is called once the list is summarized.
	BeforeList func(context.Context) (done func())
}

// Informer holds the summaries of the objects that one list and watch deliver.
type Informer[T any] struct {
	options    Options[T]
	source     toolscache.ListerWatcherWithContext
	controller toolscache.Controller
	store      toolscache.Indexer
	overlay    overlay[T]
	// indexOnce adds the namespace index at its first use, since it costs a map for each namespace.
	indexOnce sync.Once
	synced    chan struct{}
	failure   atomic.Pointer[error]
}

// New returns an empty informer, which Start or Load fills.
func New[T any](source toolscache.ListerWatcherWithContext, options Options[T]) *Informer[T] {
	i := &Informer[T]{options: options, source: source, synced: make(chan struct{})}
	indexers := toolscache.Indexers{}
	if options.Group != nil {
		indexers[groupIndex] = func(item any) ([]string, error) { return i.groupsOf(item.(*entry[T])), nil }
	}
	summarized := &toolscache.ListWatch{ListWithContextFunc: i.listWithRetries, WatchFuncWithContext: i.watch}
	store, controller := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: toolscache.ToListWatcherWithWatchListSemantics(summarized, source),
		Transform:     i.transform,
		Indexers:      indexers,
		Handler: toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(added any) { i.onUpdate(&entry[T]{}, added) },
			UpdateFunc: i.onUpdate,
			DeleteFunc: i.onDelete,
		},
	})
	i.store, i.controller = store.(toolscache.Indexer), controller
	i.overlay.entries = map[toolscache.ObjectName]*entry[T]{}
	return i
}

// FromUnstructured adapts a function to Options.Summarize, for a Source that is not MetadataOnly.
func FromUnstructured[T any](summarize func(*unstructured.Unstructured) *T) func(metav1.Object) *T {
	return func(object metav1.Object) *T { return summarize(object.(*unstructured.Unstructured)) }
}

// Start lists and watches in the background, until ctx ends.
func (i *Informer[T]) Start(ctx context.Context) {
	go i.controller.RunWithContext(ctx)
	go func() {
		select {
		case <-i.controller.HasSyncedChecker().Done():
			close(i.synced)
			call(i.options.Synced)
		case <-ctx.Done():
		}
	}()
}

// HasSynced reports whether the first list is in, so that a miss means that the object is absent.
func (i *Informer[T]) HasSynced() bool {
	select {
	case <-i.synced:
		return true
	default:
		return false
	}
}

// WaitForSync waits for the first list, or for the end of ctx.
func (i *Informer[T]) WaitForSync(ctx context.Context) error {
	select {
	case <-i.synced:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Err returns why the last list or watch failed, or nil while the informer keeps up.
func (i *Informer[T]) Err() error {
	return *cmp.Or(i.failure.Load(), new(error))
}

// Get returns a summary, or nil.
func (i *Informer[T]) Get(namespace, name string) *T {
	return i.entry(toolscache.NewObjectName(namespace, name)).summary
}

// In returns the summaries of one namespace, sorted by name. Cluster-scoped objects are in "".
func (i *Informer[T]) In(namespace string) []*T {
	i.indexOnce.Do(func() {
		byNamespace := toolscache.Indexers{toolscache.NamespaceIndex: toolscache.MetaNamespaceIndexFunc}
		utilruntime.Must(i.store.AddIndexers(byNamespace))
	})
	return i.indexed(toolscache.NamespaceIndex, namespace, func(e *entry[T]) bool { return e.key.Namespace == namespace })
}

// InGroup returns the summaries for which Options.Group returns the key, sorted by namespace and name.
func (i *Informer[T]) InGroup(key string) []*T {
	return i.indexed(groupIndex, key, func(e *entry[T]) bool { return slices.Contains(i.groupsOf(e), key) })
}

// Groups returns the keys that Options.Group has given to the objects that the watch has delivered.
func (i *Informer[T]) Groups() []string { return i.store.ListIndexFuncValues(groupIndex) }

func (i *Informer[T]) groupsOf(e *entry[T]) []string {
	if e.summary == nil || i.options.Group(e.summary) == "" {
		return nil
	}
	return []string{i.options.Group(e.summary)}
}

func (i *Informer[T]) indexed(index, key string, match func(*entry[T]) bool) []*T {
	return i.summaries(func() []any {
		items, err := i.store.ByIndex(index, key)
		utilruntime.Must(err) // It fails only for an index that does not exist.
		return items
	}, match)
}

// All returns every summary, sorted by namespace and name.
func (i *Informer[T]) All() []*T {
	return i.summaries(i.store.List, func(*entry[T]) bool { return true })
}

func (i *Informer[T]) onUpdate(oldItem, newItem any) {
	before, after := oldItem.(*entry[T]), newItem.(*entry[T])
	i.dropFromOverlay(after)
	if before.version != after.version || before.summary == nil {
		i.changed(after.key, before.summary, after.summary)
	}
}

func (i *Informer[T]) onDelete(item any) {
	if missed, ok := item.(toolscache.DeletedFinalStateUnknown); ok {
		item = missed.Obj
	}
	gone := item.(*entry[T])
	i.dropFromOverlay(gone)
	i.changed(gone.key, gone.summary, nil)
}

func (i *Informer[T]) changed(key toolscache.ObjectName, before, after *T) {
	if i.options.Changed != nil && before != after {
		i.options.Changed(key.AsNamespacedName(), before, after)
	}
}

func call(optional func()) {
	if optional != nil {
		optional()
	}
}

// OnDemand holds a capability's informers for as long as someone uses it, so that an unused one costs nothing.
type OnDemand[T any] struct {
	mu      sync.RWMutex
	current *T
	stop    context.CancelFunc
}

// Set calls start, or ends the context that start was given, if that changes anything.
// wanted runs under the lock, so that of two callers the later has the last word.
func (d *OnDemand[T]) Set(ctx context.Context, wanted func() bool, start func(context.Context) *T) {
	d.mu.Lock()
	defer d.mu.Unlock()
	on := wanted()
	switch {
	case on && d.current == nil:
		ctx, d.stop = context.WithCancel(ctx)
		d.current = start(ctx)
	case !on && d.current != nil:
		d.stop()
		d.current = nil
	}
}

// Get returns nil while the capability is unused.
func (d *OnDemand[T]) Get() *T {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.current
}
