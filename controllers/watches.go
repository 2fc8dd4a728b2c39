package controllers

import (
	"context"
	"slices"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// installedObjects is the source of events about everything but RolloutManagers.
type installedObjects struct {
	reconciler *RolloutManagerReconciler
}

func (s installedObjects) String() string { return "installed objects" }

func (s installedObjects) Start(ctx context.Context, q queue) error {
	r := s.reconciler
	r.home.followCore()
	q.Add(sharedRequest)
	// Here, so that only the leader reports on installs.
	return metrics.Registry.Register(installCollector{
		list: func() ([]*storedManager, error) { return r.managersIn(ctx, "") }, connections: r.remotes.Count,
	})
}

func (s installedObjects) WaitForSync(ctx context.Context) error {
	return s.reconciler.home.waitForSync(ctx)
}

// objectChanged enqueues the RolloutManagers that an object matters to.
func (r *RolloutManagerReconciler) objectChanged(ctx context.Context, ref plan.Ref) {
	var managers []*storedManager
	var err error
	priority := 0
	switch {
	case ref.Namespace != "":
		managers, err = r.managersIn(ctx, ref.Namespace)
		if r.isLeftOver(ref, managers) {
			r.queue.Add(sharedRequest)
		}
	case slices.Contains(clusterWitnesses, ref.Kind) && slices.Contains(render.RoleNames, ref.Name):
		r.queue.Add(sharedRequest)
		managers, err = r.rivals(ctx, r.home.id, "")
	default:
		// A shared object changed, an API came or went, or a watch has synced.
		r.queue.Add(sharedRequest)
		managers, err = r.managersIn(ctx, "")
		priority = handler.LowPriority
	}
	enqueue(ctx, r.queue, managers, err, priority)
}

// isLeftOver reports whether a change concerns a controller or a user's data that none of the namespace's
// RolloutManagers answers for. The shared objects depend on those.
func (r *RolloutManagerReconciler) isLeftOver(ref plan.Ref, managers []*storedManager) bool {
	object := r.home.cache.Get(ref)
	if object != nil && slices.ContainsFunc(managers, hasUID(object.OwnerUID)) {
		return false
	}
	return ref == deploymentRef(ref.Namespace) || (object != nil && object.AwaitsHandover())
}

// managerEvents enqueues a RolloutManager that changed, and those that it competes with.
func (r *RolloutManagerReconciler) managerEvents() handler.EventHandler {
	withRivals := func(ctx context.Context, q queue, changed client.Object, priority int) {
		add(q, changed, priority)
		stored, _ := changed.(*storedManager)
		clusterID, namespace := r.home.id, stored.Namespace
		if stored.isRemote() {
			manager, _ := stored.decode()
			clusterID, namespace = stored.Status.ClusterID, manager.InstallNamespace()
		}
		rivals, err := r.rivals(ctx, clusterID, namespace)
		enqueue(ctx, q, rivals, err, priority)
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) {
			// A burst of new installs must not delay an edit or a repair.
			withRivals(ctx, q, e.Object, handler.LowPriority)
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) {
			withRivals(ctx, q, e.Object, 0)
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			before, _ := e.ObjectOld.(*storedManager)
			after, _ := e.ObjectNew.(*storedManager)
			if after.hasStatus() && len(after.Status.Steps) == 0 && (len(before.Status.Steps) > 0 || !before.hasStatus() || before.foundUnfit() != after.foundUnfit()) {
				// The aggregate roles and the guard may have been there for this one alone.
				q.Add(sharedRequest)
			}
			if before.Generation != after.Generation || before.UID != after.UID || before.foundUnfit() != after.foundUnfit() {
				withRivals(ctx, q, after, 0)
				return
			}
			// Mostly our own status. With backoff, a failure whose message varies cannot loop.
			q.AddRateLimited(requestFor(e.ObjectNew))
		},
	}
}

func enqueue(ctx context.Context, q queue, managers []*storedManager, err error, priority int) {
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot list RolloutManagers")
	}
	for _, manager := range managers {
		add(q, manager, priority)
	}
}

func add(q queue, manager client.Object, priority int) {
	if prioritized, ok := q.(priorityqueue.PriorityQueue[reconcile.Request]); ok {
		prioritized.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, requestFor(manager))
	} else {
		q.Add(requestFor(manager))
	}
}

func requestFor(manager client.Object) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKeyFromObject(manager)}
}
