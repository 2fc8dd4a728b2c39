// Package informer follows all objects of one kind, and keeps of each only what its user asks for. Unlike
// an informer it never holds a whole list, takes the responses to our own writes, and waits quietly for a CRD.
package informer

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// Options say what to keep of each object, and whom to tell.
type Options[T any] struct {
	// Summarize returns nil for an object that is of no interest.
	Summarize func(metav1.Object) *T
	// Inherit completes a summary from that of the version just before, and must not call the mirror. It is
	// left out after a list, which may have skipped versions.
	Inherit func(before, after *T)
	// Changed is told of every change. before is nil for a new object, and after for one that is gone.
	Changed func(key types.NamespacedName, before, after *T)
	// Synced is called once, after the first list.
	Synced func()
}

type entry[T any] struct {
	version string
	summary *T
}

// Mirror holds summaries, which nobody may change.
type Mirror[T any] struct {
	options Options[T]
	synced  chan struct{}
	failure atomic.Pointer[error]

	mu          sync.RWMutex
	byNamespace map[string]map[string]entry[T]
	// position is the resourceVersion up to which the watch has reported everything.
	position string
}

// New returns an empty mirror. Start fills it.
func New[T any](options Options[T]) *Mirror[T] {
	return &Mirror[T]{options: options, synced: make(chan struct{}), byNamespace: map[string]map[string]entry[T]{}}
}

// HasSynced reports whether the first list is in, so that a miss means that the object is absent.
func (m *Mirror[T]) HasSynced() bool {
	select {
	case <-m.synced:
		return true
	default:
		return false
	}
}

// WaitForSync waits for the first list, or for the end of ctx.
func (m *Mirror[T]) WaitForSync(ctx context.Context) error {
	select {
	case <-m.synced:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Err returns why the mirror is falling behind, or nil while its watch works.
func (m *Mirror[T]) Err() error {
	if err := m.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Get returns a summary, or nil.
func (m *Mirror[T]) Get(namespace, name string) *T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.byNamespace[namespace][name].summary
}

// In returns the summaries of one namespace, by name. Cluster-scoped objects are in "".
func (m *Mirror[T]) In(namespace string) []*T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	entries := m.byNamespace[namespace]
	summaries := make([]*T, 0, len(entries))
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		summaries = append(summaries, entries[name].summary)
	}
	return summaries
}

// IsEmpty reports whether there is no summary.
func (m *Mirror[T]) IsEmpty() bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return len(m.byNamespace) == 0
}

// All returns every summary, in no order.
func (m *Mirror[T]) All() []*T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	var summaries []*T
	for _, entries := range m.byNamespace {
		for _, known := range entries {
			summaries = append(summaries, known.summary)
		}
	}
	return summaries
}

// Record takes the response to a request, so that the next look does not wait for the watch.
func (m *Mirror[T]) Record(object metav1.Object) {
	next := m.entryOf(object)
	m.change(func() []change[T] {
		if m.position != "" && !isNewer(next.version, m.position) {
			return nil
		}
		return m.advance(keyOf(object), next)
	})
}

func (m *Mirror[T]) entryOf(object metav1.Object) entry[T] {
	return entry[T]{version: object.GetResourceVersion(), summary: m.options.Summarize(object)}
}

func keyOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

func isNewer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}

type change[T any] struct {
	key           types.NamespacedName
	before, after *T
}

// change runs edit under the lock, and announces the outcome without it.
func (m *Mirror[T]) change(edit func() []change[T]) {
	m.mu.Lock()
	changes := edit()
	m.mu.Unlock()
	if m.options.Changed != nil {
		for _, c := range changes {
			m.options.Changed(c.key, c.before, c.after)
		}
	}
}

// advance is set, unless a newer state is known.
func (m *Mirror[T]) advance(key types.NamespacedName, next entry[T]) []change[T] {
	known := m.byNamespace[key.Namespace][key.Name]
	if isNewer(known.version, next.version) {
		return nil
	}
	if m.options.Inherit != nil && known.summary != nil && next.summary != nil {
		m.options.Inherit(known.summary, next.summary)
	}
	return m.set(key, next)
}

// set stores an entry, or removes it if it has no summary.
func (m *Mirror[T]) set(key types.NamespacedName, next entry[T]) []change[T] {
	entries := m.byNamespace[key.Namespace]
	known := entries[key.Name]
	switch {
	case next.summary == nil && known.summary == nil, next.summary != nil && next.version == known.version:
		return nil
	case next.summary == nil:
		if delete(entries, key.Name); len(entries) == 0 {
			delete(m.byNamespace, key.Namespace)
		}
	default:
		if entries == nil {
			entries = map[string]entry[T]{}
			m.byNamespace[key.Namespace] = entries
		}
		entries[key.Name] = next
	}
	return []change[T]{{key, known.summary, next.summary}}
}
