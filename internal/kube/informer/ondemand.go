package informer

import (
	"context"
	"sync"
)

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
