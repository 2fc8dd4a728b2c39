package informer

import (
	"cmp"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
)

// entry is what the store holds in place of an object: its summary, and the metadata that client-go reads.
type entry[T any] struct {
	key     toolscache.ObjectName
	uid     types.UID
	version uint64
	summary *T
}

func (e *entry[T]) GetObjectMeta() metav1.Object {
	version := strconv.FormatUint(e.version, 10)
	return &metav1.ObjectMeta{Namespace: e.key.Namespace, Name: e.key.Name, ResourceVersion: version}
}

func (e *entry[T]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (e *entry[T]) DeepCopyObject() runtime.Object   { return e }

// newer prefers a when the versions are equal. b may be nil.
func newer[T any](a, b *entry[T]) *entry[T] {
	if b != nil && b.version > a.version {
		return b
	}
	return a
}

func byKeyThenNewest[T any](a, b *entry[T]) int {
	return cmp.Or(
		cmp.Compare(a.key.Namespace, b.key.Namespace),
		cmp.Compare(a.key.Name, b.key.Name),
		cmp.Compare(b.version, a.version),
	)
}

// versionOf is zero for a version that is no number, which no real API server sends.
func versionOf(resourceVersion string) uint64 {
	version, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return version
}

// summarize returns the entry for an object. inherit is nil, or completes a new summary from the one before.
func (i *Informer[T]) summarize(object metav1.Object, inherit func(before, after *T)) *entry[T] {
	key, version := toolscache.MetaObjectToName(object), versionOf(object.GetResourceVersion())
	known := i.entry(key)
	if known.summary != nil && known.uid == object.GetUID() && known.version == version {
		// Each of our writes arrives twice, as a response and as an event.
		return known
	}
	summary := i.options.Summarize(object)
	if inherit != nil && known.summary != nil && summary != nil && known.version < version {
		inherit(known.summary, summary)
	}
	return &entry[T]{key: key, uid: object.GetUID(), version: version, summary: summary}
}

// transform is the informer's TransformFunc. The items of a list are entries already.
func (i *Informer[T]) transform(item any) (any, error) {
	if listed, ok := item.(*entry[T]); ok {
		return listed, nil
	}
	object, err := meta.Accessor(item)
	if err != nil {
		return nil, err
	}
	next := i.summarize(object, i.options.Inherit)
	if i.options.Inherit != nil {
		// The next event may be transformed before this one has reached the store, and must inherit from it.
		i.addToOverlay(next)
	}
	return next, nil
}
