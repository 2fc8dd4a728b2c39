package remote

import (
	"context"
	"fmt"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Attach builds what a caller needs for a cluster, such as a cache. That must end with ctx. It may
// call changed at any time, with a namespace or with "" for the whole cluster.
type Attach[T any] func(ctx context.Context, cluster client.WithWatch, clusterID string, changed func(namespace string)) (T, error)

// User is what the pool remembers of one RolloutManager.
type User struct {
	// Source identifies the version of the Secret that its kubeconfig came from.
	Source string
	// Namespace is the one whose changes it is woken for.
	Namespace string
}

// Pool shares one connection among the RolloutManagers that have the same kubeconfig, and closes
// it with the last. No method waits for a cluster.
type Pool[T any] struct {
	options client.Options
	attach  Attach[T]
	wake    func(client.ObjectKey)
	closed  <-chan struct{}

	mu       sync.Mutex
	byDigest map[string]*connection[T]
	byUser   map[client.ObjectKey]*connection[T]
}

// NewPool returns a pool that lives as long as ctx. options must have a mapper that needs no
// discovery. wake is called for each user whose cluster, or its state, has changed.
func NewPool[T any](ctx context.Context, options client.Options, attach Attach[T], wake func(client.ObjectKey)) *Pool[T] {
	pool := &Pool[T]{
		options: options, attach: attach, wake: wake, closed: ctx.Done(),
		byDigest: map[string]*connection[T]{}, byUser: map[client.ObjectKey]*connection[T]{},
	}
	context.AfterFunc(ctx, func() {
		pool.mu.Lock()
		defer pool.mu.Unlock()
		for _, c := range pool.byDigest {
			c.stop()
		}
	})
	return pool
}

// State returns the state of a user's connection, and what it was joined with. Both are zero if it has none.
func (p *Pool[T]) State(key client.ObjectKey) (State[T], User) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.byUser[key]; c != nil {
		return c.state, c.users[key]
	}
	return State[T]{}, User{}
}

// Join moves a user to the connection for a kubeconfig, which starts in the background if it is new.
func (p *Pool[T]) Join(key client.ObjectKey, user User, kubeconfig *Kubeconfig) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.byDigest[kubeconfig.digest]
	if p.byUser[key] != c {
		p.leave(key)
	}
	if c == nil {
		ctx, stop := context.WithCancel(context.Background())
		c = &connection[T]{pool: p, kubeconfig: kubeconfig, stop: stop, users: map[client.ObjectKey]User{}}
		p.byDigest[kubeconfig.digest] = c
		select {
		case <-p.closed:
			stop()
		default:
			go c.run(ctx)
		}
	}
	c.users[key], p.byUser[key] = user, c
}

// Leave forgets a user.
func (p *Pool[T]) Leave(key client.ObjectKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.leave(key)
}

func (p *Pool[T]) leave(key client.ObjectKey) {
	c := p.byUser[key]
	if c == nil {
		return
	}
	delete(p.byUser, key)
	if delete(c.users, key); len(c.users) == 0 {
		c.stop()
		delete(p.byDigest, c.kubeconfig.digest)
	}
}

// Count returns the number of connections that are up, and of those that are not.
func (p *Pool[T]) Count() (up, down int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.byDigest {
		if c.state.ClusterID != "" {
			up++
		}
	}
	return up, len(p.byDigest) - up
}

func (p *Pool[T]) publish(c *connection[T], state State[T]) {
	p.mu.Lock()
	repeated := state.Err != nil && fmt.Sprint(c.state.Err) == state.Err.Error()
	c.state = state
	p.mu.Unlock()
	if !repeated {
		p.wakeUsers(c, "")
	}
}

func (p *Pool[T]) wakeUsers(c *connection[T], namespace string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key, user := range c.users {
		if namespace == "" || namespace == user.Namespace {
			p.wake(key)
		}
	}
}
