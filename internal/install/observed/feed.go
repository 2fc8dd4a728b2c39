package observed

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// A feed is the store behind one reflector. Unlike an informer's, it also takes the responses to
// our own requests, so that a pass never acts on a state older than the last pass's writes.
type feed struct {
	clusterID string
	watch     Watch
	notify    func(plan.Ref)
	stop      context.CancelFunc
	synced    chan struct{}
	// refused is closed once the API server has refused a list.
	refused chan struct{}
	// users counts the owners that want this watch. The Cache's lock guards it.
	users int

	mu          sync.RWMutex
	byNamespace map[string][]*Object
	// position is the resourceVersion up to which the watch has reported everything.
	position string
	// refusal is the first such answer.
	refusal error
}

var _ toolscache.TransformingStore = (*feed)(nil)

func (f *feed) hasSynced() bool { return isClosed(f.synced) }

func (f *feed) noteRefusal(err error) {
	f.mu.Lock()
	first := f.refusal == nil
	if first {
		f.refusal = err
		close(f.refused)
	}
	f.mu.Unlock()
	if first && !f.hasSynced() {
		f.notify(plan.Ref{Kind: f.watch.Kind, Namespace: f.watch.Namespace, Name: f.watch.Name})
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (f *feed) get(ref plan.Ref) *Object {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return find(f.byNamespace, ref)
}

func find(byNamespace map[string][]*Object, ref plan.Ref) *Object {
	for _, object := range byNamespace[ref.Namespace] {
		if object.Name == ref.Name {
			return object
		}
	}
	return nil
}

// set replaces an entry, or removes it if next is nil, and reports whether that matters.
func (f *feed) set(ref plan.Ref, next *Object) bool {
	previous := find(f.byNamespace, ref)
	siblings := slices.DeleteFunc(f.byNamespace[ref.Namespace], func(o *Object) bool { return o == previous })
	if next != nil {
		siblings = append(siblings, next)
	}
	if f.byNamespace[ref.Namespace] = siblings; len(siblings) == 0 {
		delete(f.byNamespace, ref.Namespace)
	}
	return succeed(previous, next)
}

// succeed hands on what only we know of an object, and reports whether next differs from previous.
func succeed(previous, next *Object) bool {
	if previous == nil || next == nil {
		return previous != next
	}
	if next.UID == previous.UID && next.Applied == previous.Applied && next.Requested == (Object{}).Requested {
		next.Requested = previous.Requested
	}
	return !next.sameAs(previous)
}

func isNewer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}

// record stores an object that a request returned, and reports whether that changed anything.
func (f *feed) record(object *Object) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	known := find(f.byNamespace, object.Ref)
	switch {
	case known == nil && f.position != "" && !isNewer(object.ResourceVersion, f.position):
		// The watch has passed this version, so the object has been deleted since.
		return false
	case known != nil && isNewer(known.ResourceVersion, object.ResourceVersion):
		if known.UID == object.UID && known.Applied == object.Applied && object.Requested != (Object{}).Requested {
			updated := *known
			updated.Requested = object.Requested
			f.set(object.Ref, &updated)
		}
		return false
	default:
		return f.set(object.Ref, object)
	}
}

// forget drops an object that is known to be gone, unless a successor has arrived.
func (f *feed) forget(gone *Object) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	known := find(f.byNamespace, gone.Ref)
	return known != nil && known.UID == gone.UID && f.set(gone.Ref, nil)
}

// Transformer keeps only summaries while a list is streamed.
func (f *feed) Transformer() toolscache.TransformFunc {
	return func(item any) (any, error) { return f.summary(item) }
}

func (f *feed) summary(item any) (*Object, error) {
	// Most events are the echo of a write whose response is already here.
	if source, ok := item.(client.Object); ok {
		known := f.get(plan.Ref{Namespace: source.GetNamespace(), Name: source.GetName()})
		if known != nil && known.UID == source.GetUID() && known.ResourceVersion == source.GetResourceVersion() {
			return new(*known), nil
		}
	}
	return summaryOf(f.clusterID, f.watch.Kind, item)
}

func summaryOf(clusterID string, kind plan.Kind, item any) (*Object, error) {
	switch typed := item.(type) {
	case *Object:
		return typed, nil
	case client.Object:
		return summarize(clusterID, kind, typed), nil
	default:
		return nil, fmt.Errorf("the watch of %s delivered a %T", kind, item)
	}
}

func (f *feed) Add(item any) error    { return f.observe(item, true) }
func (f *feed) Update(item any) error { return f.observe(item, true) }
func (f *feed) Delete(item any) error { return f.observe(item, false) }
func (f *feed) Resync() error         { return nil }

func (f *feed) observe(item any, exists bool) error {
	object, err := f.summary(item)
	if err != nil {
		return err
	}
	next := object
	if !exists {
		next = nil
	}

	f.mu.Lock()
	f.position = object.ResourceVersion
	known := find(f.byNamespace, object.Ref)
	overtaken := known != nil && isNewer(known.ResourceVersion, object.ResourceVersion)
	changed := !overtaken && f.set(object.Ref, next)
	f.mu.Unlock()

	if changed {
		f.notify(object.Ref)
	}
	return nil
}

func (f *feed) Replace(items []any, resourceVersion string) error {
	listed := map[string][]*Object{}
	for _, item := range items {
		object, err := f.summary(item)
		if err != nil {
			return err
		}
		listed[object.Namespace] = append(listed[object.Namespace], object)
	}

	f.mu.Lock()
	changed := differences(f.byNamespace, listed)
	f.byNamespace, f.position = listed, resourceVersion
	f.mu.Unlock()

	if !f.hasSynced() {
		close(f.synced)
		changed = []plan.Ref{{Kind: f.watch.Kind, Namespace: f.watch.Namespace, Name: f.watch.Name}}
	}
	for _, ref := range changed {
		f.notify(ref)
	}
	return nil
}

func differences(before, after map[string][]*Object) []plan.Ref {
	var changed []plan.Ref
	for _, objects := range after {
		for _, object := range objects {
			if succeed(find(before, object.Ref), object) {
				changed = append(changed, object.Ref)
			}
		}
	}
	for _, objects := range before {
		for _, object := range objects {
			if find(after, object.Ref) == nil {
				changed = append(changed, object.Ref)
			}
		}
	}
	return changed
}
