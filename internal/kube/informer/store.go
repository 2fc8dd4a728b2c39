package informer

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// listed carries a whole list's summaries through the reflector, as if they were one object.
type listed[T any] struct {
	metav1.TypeMeta
	entries map[types.NamespacedName]entry[T]
}

func (l *listed[T]) DeepCopyObject() runtime.Object { return l }

// store is the side of a mirror that the reflector sees.
type store[T any] struct{ *Mirror[T] }

func (s store[T]) Add(item any) error    { return s.observe(item, true) }
func (s store[T]) Update(item any) error { return s.observe(item, true) }
func (s store[T]) Delete(item any) error { return s.observe(item, false) }
func (s store[T]) Resync() error         { return nil }

func (s store[T]) observe(item any, exists bool) error {
	object, err := meta.Accessor(item)
	if err != nil {
		return err
	}
	next := entry[T]{version: object.GetResourceVersion()}
	if exists {
		next = s.entryOf(object)
	}
	s.change(func() []change[T] {
		s.position = next.version
		return s.advance(keyOf(object), next)
	})
	return nil
}

func (s store[T]) Replace(items []any, resourceVersion string) error {
	var entries map[types.NamespacedName]entry[T]
	for _, item := range items {
		if list, ok := item.(*listed[T]); ok {
			entries = list.entries
		}
	}
	s.replace(entries, resourceVersion)
	return nil
}

// replace believes the list even where it is older than what is known, as it is after a restore of etcd.
func (m *Mirror[T]) replace(entries map[types.NamespacedName]entry[T], position string) {
	first := !m.HasSynced()
	m.change(func() (changes []change[T]) {
		m.position = position
		for namespace, known := range m.byNamespace {
			for name := range known {
				if key := (types.NamespacedName{Namespace: namespace, Name: name}); entries[key].summary == nil {
					changes = append(changes, m.set(key, entry[T]{})...)
				}
			}
		}
		for key, next := range entries {
			changes = append(changes, m.set(key, next)...)
		}
		if first {
			close(m.synced)
		}
		return changes
	})
	if first && m.options.Synced != nil {
		m.options.Synced()
	}
}
