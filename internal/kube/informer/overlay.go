package informer

import (
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
)

// overlay holds the entries that are newer than the store's, until the watch has caught up. client-go's
// MutationCache does not serve here: its GetByKey drops an object that the store lacks at the first read.
type overlay[T any] struct {
	mu      sync.RWMutex
	entries map[toolscache.ObjectName]*entry[T]
}

// Record stores the response to a request, so that the next read need not wait for the watch.
func (i *Informer[T]) Record(object metav1.Object) {
	i.addToOverlay(i.summarize(object, i.options.Inherit))
}

// RecordDeletion hides an object that is known to have been deleted after the given version.
func (i *Informer[T]) RecordDeletion(namespace, name, resourceVersion string) {
	// Whatever happened to the object next has at least the next version, and so takes the place of this entry.
	hidden := &entry[T]{key: toolscache.NewObjectName(namespace, name), version: versionOf(resourceVersion) + 1}
	i.overlay.mu.Lock()
	defer i.overlay.mu.Unlock()
	if known := newer(i.stored(hidden.key), i.overlay.entries[hidden.key]); known.summary != nil {
		i.overlay.entries[hidden.key] = newer(known, hidden)
	}
}

func (i *Informer[T]) addToOverlay(e *entry[T]) {
	i.overlay.mu.Lock()
	defer i.overlay.mu.Unlock()
	// Once the watch has passed this version, the store has it or knows of something later, such as a deletion.
	if e.version > versionOf(i.store.LastStoreSyncResourceVersion()) {
		i.overlay.entries[e.key] = newer(e, i.overlay.entries[e.key])
	}
}

// dropFromOverlay is called once an event has reached the store.
func (i *Informer[T]) dropFromOverlay(delivered *entry[T]) {
	i.overlay.mu.Lock()
	defer i.overlay.mu.Unlock()
	if newer(delivered, i.overlay.entries[delivered.key]) == delivered {
		delete(i.overlay.entries, delivered.key)
	}
}

// clearOverlay is for a new list. No event will say if an object of the overlay was deleted while the watch was
// down, and after a restore of etcd the list has lower versions. It returns the entries that it has dropped.
func (i *Informer[T]) clearOverlay() []*entry[T] {
	i.overlay.mu.Lock()
	defer i.overlay.mu.Unlock()
	defer clear(i.overlay.entries)
	return slices.Collect(maps.Values(i.overlay.entries))
}

// entry returns what is known of one object. Like summaries, it holds the lock while it reads the store, or it
// could miss an entry that moves from the overlay to the store in between.
func (i *Informer[T]) entry(key toolscache.ObjectName) *entry[T] {
	i.overlay.mu.RLock()
	defer i.overlay.mu.RUnlock()
	return newer(i.stored(key), i.overlay.entries[key])
}

// summaries lays the overlay's entries that match over the store's, and sorts the result by namespace and name.
func (i *Informer[T]) summaries(listStore func() []any, match func(*entry[T]) bool) []*T {
	i.overlay.mu.RLock()
	var entries []*entry[T]
	for _, item := range listStore() {
		stored := item.(*entry[T])
		if e := newer(stored, i.overlay.entries[stored.key]); match(e) {
			entries = append(entries, e)
		}
	}
	for _, e := range i.overlay.entries {
		if match(e) {
			entries = append(entries, e)
		}
	}
	i.overlay.mu.RUnlock()

	slices.SortStableFunc(entries, byKeyThenNewest)
	var summaries []*T
	for _, e := range slices.CompactFunc(entries, func(a, b *entry[T]) bool { return a.key == b.key }) {
		if e.summary != nil {
			summaries = append(summaries, e.summary)
		}
	}
	return summaries
}

func (i *Informer[T]) stored(key toolscache.ObjectName) *entry[T] {
	if item, exists, _ := i.store.GetByKey(key.String()); exists {
		return item.(*entry[T])
	}
	return &entry[T]{key: key}
}
