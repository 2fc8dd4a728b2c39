// Package observed knows what is in a cluster. It watches the few names that an install can have, and
// keeps a summary of a few hundred bytes for each object, so that memory depends neither on other
// people's objects nor on the size of ours. No Secret data is kept.
package observed

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/fields"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// Watch selects objects of one kind, by name or by labels.
type Watch struct {
	Kind plan.Kind
	// Namespace is empty for all of them.
	Namespace string
	Name      string
	Labels    string
}

// Cache follows a changing set of watches on one cluster.
type Cache struct {
	client    client.WithWatch
	clusterID string
	notify    func(plan.Ref)
	// listing has room for the one watch whose turn it is to list.
	listing chan struct{}

	mu     sync.RWMutex
	feeds  map[Watch]*feed
	wanted map[string][]Watch
	closed bool
}

// NewCache returns a cache with no watches. It calls notify for each object that others change,
// and once, with the watch's own namespace and name, when a watch has synced.
func NewCache(c client.WithWatch, clusterID string, notify func(plan.Ref)) *Cache {
	return &Cache{
		client: c, clusterID: clusterID, notify: notify, listing: make(chan struct{}, 1),
		feeds: map[Watch]*feed{}, wanted: map[string][]Watch{},
	}
}

// Follow replaces the watches that an owner needs. A watch runs until its last owner drops it or
// the cache is closed.
func (c *Cache) Follow(owner string, watches ...Watch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	for _, selection := range watches {
		if c.feeds[selection] == nil {
			c.feeds[selection] = c.start(selection)
		}
		c.feeds[selection].users++
	}
	for _, selection := range c.wanted[owner] {
		f := c.feeds[selection]
		if f.users--; f.users == 0 {
			f.stop()
			delete(c.feeds, selection)
		}
	}
	if c.wanted[owner] = watches; len(watches) == 0 {
		delete(c.wanted, owner)
	}
}

func (c *Cache) start(selection Watch) *feed {
	ctx, stop := context.WithCancel(log.IntoContext(context.Background(), log.Log.WithValues("clusterID", c.clusterID)))
	f := &feed{
		clusterID: c.clusterID, watch: selection, notify: c.notify, stop: stop,
		synced: make(chan struct{}), refused: make(chan struct{}), byNamespace: map[string][]*Object{},
	}
	reflector := toolscache.NewReflectorWithOptions(
		c.listerWatcher(selection, f.noteRefusal),
		NewObject(c.client.Scheme(), plan.Ref{Kind: selection.Kind}),
		f,
		toolscache.ReflectorOptions{Name: string(selection.Kind) + " " + selection.Name + selection.Labels},
	)
	go reflector.RunWithContext(ctx)
	return f
}

// Close stops every watch.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for _, f := range c.feeds {
		f.stop()
	}
}

// WaitForSync waits until each of an owner's watches has listed its objects.
func (c *Cache) WaitForSync(ctx context.Context, owner string) error {
	return c.wait(ctx, owner, false)
}

// WaitForAnswers is WaitForSync, except for the watches whose list the API server has refused.
func (c *Cache) WaitForAnswers(ctx context.Context, owner string) error {
	return c.wait(ctx, owner, true)
}

func (c *Cache) wait(ctx context.Context, owner string, mayBeRefused bool) error {
	var feeds []*feed
	c.mu.RLock()
	for _, selection := range c.wanted[owner] {
		feeds = append(feeds, c.feeds[selection])
	}
	c.mu.RUnlock()
	for _, f := range feeds {
		var refused chan struct{}
		if mayBeRefused {
			refused = f.refused
		}
		select {
		case <-f.synced:
		case <-refused:
		case <-ctx.Done():
			return fmt.Errorf("listing %s %s%s: %w", f.watch.Kind, f.watch.Name, f.watch.Labels, ctx.Err())
		}
	}
	return nil
}

func (c *Cache) feedFor(ref plan.Ref) *feed {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if f := c.feeds[Watch{Kind: ref.Kind, Name: ref.Name}]; f != nil {
		return f
	}
	return c.feeds[Watch{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}]
}

// Knows reports whether the object's name is watched and listed, so that a miss means it is absent.
func (c *Cache) Knows(ref plan.Ref) bool {
	f := c.feedFor(ref)
	return f != nil && f.hasSynced()
}

// Refusal returns why the object's name has not been listed, if the API server has said so: the kind is
// not served, its API is down, or the account lacks the right.
func (c *Cache) Refusal(ref plan.Ref) error {
	f := c.feedFor(ref)
	if f == nil || f.hasSynced() {
		return nil
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.refusal
}

// Get returns an object that is watched by name, or nil.
func (c *Cache) Get(ref plan.Ref) *Object {
	if f := c.feedFor(ref); f != nil {
		return f.get(ref)
	}
	return nil
}

// Select returns the objects of one kind and name, in any namespace, that match. match must not use the cache.
func (c *Cache) Select(kind plan.Kind, name string, match func(*Object) bool) []*Object {
	f := c.feedFor(plan.Ref{Kind: kind, Name: name})
	if f == nil {
		return nil
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	var found []*Object
	for _, objects := range f.byNamespace {
		if match(objects[0]) {
			found = append(found, objects[0])
		}
	}
	return found
}

// List returns the objects of one watch in one namespace.
func (c *Cache) List(selection Watch, namespace string) []*Object {
	c.mu.RLock()
	f := c.feeds[selection]
	c.mu.RUnlock()
	if f == nil {
		return nil
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	return slices.Clone(f.byNamespace[namespace])
}

// Wrote records the response to a write of ours. requested stands for what was applied, if anything.
func (c *Cache) Wrote(ref plan.Ref, response client.Object, requested fields.Digest) {
	if f := c.feedFor(ref); f != nil {
		object := summarize(c.clusterID, ref.Kind, response)
		object.Requested = requested
		f.record(object)
	}
}

// Deleted records a deletion of ours.
func (c *Cache) Deleted(object *Object) {
	if f := c.feedFor(object.Ref); f != nil {
		f.forget(object)
	}
}

// Refresh reads an object from the API server, after a write has shown that the cache is behind.
func (c *Cache) Refresh(ctx context.Context, ref plan.Ref) error {
	f := c.feedFor(ref)
	if f == nil {
		return fmt.Errorf("%s is not watched", ref)
	}
	known := f.get(ref)
	object := NewObject(c.client.Scheme(), ref)
	var changed bool
	switch err := c.client.Get(ctx, client.ObjectKeyFromObject(object), object); {
	case err == nil:
		changed = f.record(summarize(c.clusterID, ref.Kind, object))
	case apierrors.IsNotFound(err):
		changed = known != nil && f.forget(known)
	default:
		return fmt.Errorf("reading %s: %w", ref, err)
	}
	if changed {
		// The watch will find nothing new in its own report of this change.
		c.notify(ref)
	}
	return nil
}
