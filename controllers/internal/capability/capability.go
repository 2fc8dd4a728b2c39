// Package capability has what the controllers of reload, triggers and fleets have in common.
package capability

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
)

// Options returns a controller's workers, timeout and backoff.
func Options() controller.Options {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](time.Second/4, 30*time.Second)
	return controller.Options{MaxConcurrentReconciles: 8, ReconciliationTimeout: 2 * time.Minute, RateLimiter: backoff}
}

// OptionsWithQueue is Options for a controller whose queue is needed before it starts.
func OptionsWithQueue(name string) (controller.Options, workqueue.TypedRateLimitingInterface[ctrl.Request]) {
	options := Options()
	queue := priorityqueue.New(name, func(o *priorityqueue.Opts[ctrl.Request]) { o.RateLimiter = options.RateLimiter })
	options.NewQueue = func(
		string, workqueue.TypedRateLimiter[ctrl.Request],
	) workqueue.TypedRateLimitingInterface[ctrl.Request] {
		return queue
	}
	return options, queue
}

// ErrConflict says that a write was rejected because its object has changed or gone since it was read.
var ErrConflict = errors.New("the object has changed")

// WriteError returns ErrConflict, or else the error of a failed write with what was being done.
func WriteError(doing string, err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return ErrConflict
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// Result ends a reconcile that is due again at requeueAt, which is zero for never, but not within minDelay.
func Result(requeueAt time.Time, minDelay time.Duration, err error) (ctrl.Result, error) {
	if errors.Is(err, ErrConflict) {
		// The conflicting write enqueues the object. The requeue covers a conflict that no event follows.
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}
	if err != nil || requeueAt.IsZero() {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: max(time.Until(requeueAt), minDelay)}, nil
}

// Informers are started together, so that the handlers of each may read the others.
type Informers struct {
	Client informer.Client
	// Synced is called for each informer, after its first list.
	Synced  func()
	members []member
}

type member interface {
	Start(context.Context)
	HasSynced() bool
	Err() error
}

// Watch adds an informer to a group that has not been started.
func Watch[T any](group *Informers, source informer.Source, options informer.Options[T]) *informer.Informer[T] {
	options.Synced = group.Synced
	added := informer.New(group.Client.ListWatch(source), options)
	group.members = append(group.members, added)
	return added
}

// Start lists and watches in the background, until ctx ends.
func (g *Informers) Start(ctx context.Context) {
	for _, m := range g.members {
		m.Start(ctx)
	}
}

// HasSynced reports whether every first list is in.
func (g *Informers) HasSynced() bool {
	return !slices.ContainsFunc(g.members, func(m member) bool { return !m.HasSynced() })
}

// IsCurrent reports whether every informer has synced, and keeps up.
func (g *Informers) IsCurrent() bool {
	return g.HasSynced() && !slices.ContainsFunc(g.members, func(m member) bool { return m.Err() != nil })
}
