// Package pause waits without outliving a context.
package pause

import (
	"context"
	"time"
)

// For returns after the duration, or as soon as ctx ends. It returns ctx's error.
func For(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return ctx.Err()
}
