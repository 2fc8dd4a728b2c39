package remote

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Attach builds what a caller needs for a cluster, such as a cache. That must end with ctx.
type Attach[T any] func(ctx context.Context, cluster Client, clusterID string, users Users) (T, error)

// Users returns the users of one connection that have the given Namespace, or all of them for "".
type Users func(namespace string) []client.ObjectKey

// User is what the pool remembers of one RolloutManager.
type User struct {
	// Source identifies the version of the Secret that its kubeconfig came from.
	Source string
	// Namespace is the one that it installs into.
	Namespace string
}

// Pool shares one connection among the RolloutManagers that have the same kubeconfig, and closes
// it with the last. No method waits for a cluster.
type Pool[T any] struct {
	lifetime context.Context
	options  client.Options
	attach   Attach[T]
	changed  func(T, []client.ObjectKey)

	mu       sync.Mutex
	byDigest map[[sha256.Size]byte]*connection[T]
	byUser   map[client.ObjectKey]*connection[T]
}

// NewPool returns a pool that lives as long as ctx. options must have a mapper that needs no discovery. changed is
// called with the Cluster of a connection's new State, and with that connection's users.
func NewPool[T any](
	ctx context.Context, options client.Options, attach Attach[T], changed func(T, []client.ObjectKey),
) *Pool[T] {
	return &Pool[T]{
		lifetime: ctx, options: options, attach: attach, changed: changed,
		byDigest: map[[sha256.Size]byte]*connection[T]{}, byUser: map[client.ObjectKey]*connection[T]{},
	}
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
		ctx, stop := context.WithCancel(p.lifetime)
		c = &connection[T]{pool: p, kubeconfig: kubeconfig, stop: stop, users: map[client.ObjectKey]User{}}
		p.byDigest[kubeconfig.digest] = c
		go c.run(ctx)
	}
	c.users[key] = user
	p.byUser[key] = c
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
	delete(c.users, key)
	if len(c.users) == 0 {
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
		p.changed(state.Cluster, c.usersIn(""))
	}
}
