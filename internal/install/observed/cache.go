// Package observed knows what is in a cluster. It watches the few names that an install can have, and keeps a summary
// of a few hundred bytes for each object, so that memory depends neither on other people's objects nor on the size of
// ours. No user's Secret data is kept.
package observed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
)

// ErrNotSynced says that the API server has not yet answered the first list of a watch.
var ErrNotSynced = errors.New("the first list is not in yet")

// maxDeparted bounds the deleted pods that are remembered. One that is forgotten only makes a handover slower.
const maxDeparted = 64

// Selector selects objects of one kind, by name or by labels.
type Selector struct {
	Kind plan.Kind
	// Namespace is empty for all of them.
	Namespace string
	Name      string
	Labels    string
}

// ByName selects one object, or those of that name in all namespaces if the ref has none.
func ByName(ref plan.Ref) Selector {
	return Selector{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

func (s Selector) ref() plan.Ref {
	return plan.Ref{Kind: s.Kind, Namespace: s.Namespace, Name: s.Name}
}

func (s Selector) String() string {
	return strings.TrimSpace(s.ref().String() + s.Labels)
}

// Cache runs one informer for each selector that someone needs on a cluster. controller-runtime's cache cannot stand
// in for it, because that takes one selector for each kind, and a field selector takes one name.
type Cache struct {
	lifetime  context.Context
	client    client.WithWatch
	clusterID string
	changed   func(ref plan.Ref, created bool)
	// listing has room for the one informer that may hold a whole list in memory.
	listing chan struct{}
	// departed keeps the last state of deleted pods. A kubelet deletes a pod a moment after it reports the end of its
	// containers, which is often before a reconcile has read that.
	departed *lru.Cache

	mu        sync.RWMutex
	informers map[Selector]*sharedInformer
	byUser    map[string][]Selector
}

type sharedInformer struct {
	*informer.Informer[Object]
	stop  context.CancelFunc
	users int
	// failing is whether the last change of its error left a problem.
	failing atomic.Bool
	// steadySince is when it synced, or when its error last changed.
	steadySince atomic.Pointer[time.Time]
}

// NewCache returns a cache whose watches end with ctx. It calls changed for each object whose summary changes, with
// true if it is a new one of ours. It also calls that with a selector's own ref when the watch has synced or failed.
func NewCache(ctx context.Context, c client.WithWatch, clusterID string, changed func(plan.Ref, bool)) *Cache {
	return &Cache{
		lifetime:  log.IntoContext(ctx, log.Log.WithValues("clusterID", clusterID)),
		client:    c,
		clusterID: clusterID,
		changed:   changed,
		listing:   make(chan struct{}, 1),
		departed:  lru.New(maxDeparted),
		informers: map[Selector]*sharedInformer{},
		byUser:    map[string][]Selector{},
	}
}

// Watch replaces the selectors that one user of the cache needs. An informer runs until its last user drops it.
func (c *Cache) Watch(user string, selectors ...Selector) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, selector := range selectors {
		if c.informers[selector] == nil {
			c.informers[selector] = c.startInformer(selector)
		}
		c.informers[selector].users++
	}
	for _, selector := range c.byUser[user] {
		running := c.informers[selector]
		running.users--
		if running.users == 0 {
			running.stop()
			delete(c.informers, selector)
		}
	}
	c.byUser[user] = selectors
	if len(selectors) == 0 {
		delete(c.byUser, user)
	}
}

func (c *Cache) startInformer(selector Selector) *sharedInformer {
	ctx, stop := context.WithCancel(c.lifetime)
	running := &sharedInformer{stop: stop}
	var expiries expiryTimers
	options := informer.Options[Object]{
		Summarize:  func(object metav1.Object) *Object { return summarize(c.clusterID, selector.Kind, object) },
		BeforeList: c.awaitOtherLists,
		Synced: func() {
			running.steadySince.Store(new(time.Now()))
			c.changed(selector.ref(), false)
		},
		Changed: func(key types.NamespacedName, before, after *Object) {
			ref := plan.Ref{Kind: selector.Kind, Namespace: key.Namespace, Name: key.Name}
			if ref.Kind == plan.Pod && after == nil {
				c.departed.Add(ref, before)
			}
			revived := ref.Kind == plan.Lease && expiries.restart(ref, after, func() { c.changed(ref, false) })
			if running.HasSynced() && (revived || !before.sameAs(after)) {
				c.changed(ref, before == nil && after.Made)
			}
		},
		Failed: func() {
			running.steadySince.Store(new(time.Now()))
			failing := running.problem() != nil
			if running.failing.Swap(failing) || failing {
				c.changed(selector.ref(), false)
			}
		},
	}
	if selector.Kind == plan.Lease {
		options.Inherit = noteRenewal
	}
	running.Informer = informer.New(c.listWatch(selector), options)
	running.Start(ctx)
	return running
}

// problem ignores the passing errors of an informer that has synced, since that catches up by itself.
func (s *sharedInformer) problem() error {
	err := s.Err()
	switch {
	case s.HasSynced() && !apierrors.IsForbidden(err):
		return nil
	case err == nil:
		return ErrNotSynced
	default:
		return err
	}
}

// Check returns why one of a user's watches does not work, or nil. A failure takes precedence over ErrNotSynced.
func (c *Cache) Check(user string) error {
	c.mu.RLock()
	defer c.mu.RUnlock()
	var pending error
	for _, selector := range c.byUser[user] {
		err := c.informers[selector].problem()
		if errors.Is(err, ErrNotSynced) {
			pending = fmt.Errorf("watching %s: %w", selector, err)
		} else if err != nil {
			return fmt.Errorf("cannot watch %s: %w", selector, err)
		}
	}
	return pending
}

// IsAnswered reports whether each of a user's watches has synced or failed.
func (c *Cache) IsAnswered(user string) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return !slices.ContainsFunc(c.byUser[user], func(selector Selector) bool {
		return errors.Is(c.informers[selector].problem(), ErrNotSynced)
	})
}

// CheckRef returns nil if the object's name is watched and listed, so that a miss means that it is absent.
func (c *Cache) CheckRef(ref plan.Ref) error {
	if running := c.informerFor(ref); running != nil {
		return running.problem()
	}
	return ErrNotSynced
}

func (c *Cache) informerFor(ref plan.Ref) *sharedInformer {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if everywhere := c.informers[Selector{Kind: ref.Kind, Name: ref.Name}]; everywhere != nil {
		return everywhere
	}
	return c.informers[ByName(ref)]
}

// Get returns an object that is watched by name, or nil.
func (c *Cache) Get(ref plan.Ref) *Object {
	if running := c.informerFor(ref); running != nil {
		return running.Get(ref.Namespace, ref.Name)
	}
	return nil
}

// Named returns the objects of one kind and name, in any namespace, that match.
func (c *Cache) Named(kind plan.Kind, name string, match func(*Object) bool) []*Object {
	running := c.informerFor(plan.Ref{Kind: kind, Name: name})
	if running == nil {
		return nil
	}
	return slices.DeleteFunc(running.All(), func(object *Object) bool { return !match(object) })
}

// List returns the objects of one selector in one namespace, sorted by name.
func (c *Cache) List(selector Selector, namespace string) []*Object {
	if running := c.informerOf(selector); running != nil {
		return running.In(namespace)
	}
	return nil
}

// All returns the objects of one selector.
func (c *Cache) All(selector Selector) []*Object {
	if running := c.informerOf(selector); running != nil {
		return running.All()
	}
	return nil
}

func (c *Cache) informerOf(selector Selector) *sharedInformer {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.informers[selector]
}

// SteadySince returns since when a selector has been watched without an error, which is now while it has one.
func (c *Cache) SteadySince(selector Selector) time.Time {
	if running := c.informerOf(selector); running != nil && running.Err() == nil && running.steadySince.Load() != nil {
		return *running.steadySince.Load()
	}
	return time.Now()
}

// Departed returns the last state of a pod that was deleted a short while ago, or nil.
func (c *Cache) Departed(pod plan.Ref) *Object {
	last, _ := c.departed.Get(pod)
	object, _ := last.(*Object)
	return object
}

// Record stores the response to a request, and returns its summary. The next read then need not wait for the watch.
func (c *Cache) Record(ref plan.Ref, response client.Object) *Object {
	if running := c.informerFor(ref); running != nil {
		running.Record(response)
	}
	if cached := c.Get(ref); cached != nil && cached.ResourceVersion == response.GetResourceVersion() {
		return cached
	}
	// The watch has already delivered a later version.
	return summarize(c.clusterID, ref.Kind, response)
}

// RecordDeletion hides an object that is known to be gone.
func (c *Cache) RecordDeletion(object *Object) {
	if running := c.informerFor(object.Ref); running != nil {
		running.RecordDeletion(object.Namespace, object.Name, object.ResourceVersion)
	}
}

// Refresh reads an object from the API server, for when the cache may be behind.
func (c *Cache) Refresh(ctx context.Context, ref plan.Ref) error {
	cached := c.Get(ref)
	object := NewObject(c.client.Scheme(), ref)
	err := c.client.Get(ctx, client.ObjectKeyFromObject(object), object)
	switch {
	case err == nil:
		c.Record(ref, object)
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("reading %s: %w", ref, err)
	case cached != nil:
		c.RecordDeletion(cached)
	}
	return nil
}
