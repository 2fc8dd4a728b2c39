package controllers

import (
	"context"
	"slices"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
)

const (
	firstRetry   = 250 * time.Millisecond
	longestRetry = 30 * time.Second
)

// Edits and repairs go first, then new installs, and last the reconciles that only confirm our own writes.
const (
	urgent     = 0
	background = handler.LowPriority
	followUp   = background - 1
)

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// eventHandler turns events into the requests of one controller: that of the local or that of the remote installs.
type eventHandler struct {
	*RolloutManagerReconciler
	remote bool
}

func (h eventHandler) isOwn(object client.Object) bool {
	return object.(*stored.RolloutManager).IsRemote() == h.remote
}

// editsAndDeletions leaves out creations, which otherChangesAndRivals enqueues at a lower priority.
func (h eventHandler) editsAndDeletions() predicate.Predicate {
	return predicate.And[client.Object](
		predicate.NewPredicateFuncs(h.isOwn),
		predicate.GenerationChangedPredicate{},
		predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }},
	)
}

// otherChangesAndRivals enqueues a RolloutManager that is new or whose status or metadata changed, and the rivals of
// one that may have gained or lost its place in line.
func (h eventHandler) otherChangesAndRivals() handler.EventHandler {
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) {
			h.enqueueWithRivals(ctx, q, e.Object.(*stored.RolloutManager), background)
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) {
			h.enqueueWithRivals(ctx, q, e.Object.(*stored.RolloutManager), urgent)
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			before, after := e.ObjectOld.(*stored.RolloutManager), e.ObjectNew.(*stored.RolloutManager)
			if before.Generation != after.Generation || before.UID != after.UID || isUnfit(before) != isUnfit(after) {
				h.enqueueWithRivals(ctx, q, after, urgent)
				h.enqueueRivals(ctx, q, before)
				return
			}
			if before.IsAccepted() != after.IsAccepted() || before.IsRefused() != after.IsRefused() ||
				servedClusterWide(&before.Status) != servedClusterWide(&after.Status) {
				h.enqueueRivals(ctx, q, after)
			}
			if h.isOwn(after) {
				// This is mostly our own status. With backoff, a failure whose message varies cannot loop.
				add(q, after, priorityqueue.AddOpts{Priority: new(followUp), RateLimited: true})
			}
		},
	}
}

func (h eventHandler) enqueueWithRivals(ctx context.Context, q queue, changed *stored.RolloutManager, priority int) {
	h.enqueue(q, []*stored.RolloutManager{changed}, nil, priority)
	h.enqueueRivals(ctx, q, changed)
}

// enqueueRivals gives them a low priority, since a cluster-scoped RolloutManager may have a thousand.
func (h eventHandler) enqueueRivals(ctx context.Context, q queue, changed *stored.RolloutManager) {
	clusterID := h.clusters.Home.ID
	if changed.IsRemote() {
		clusterID = changed.Status.ClusterID
	}
	reach := plan.Reach{Namespace: changed.InstallNamespace(), ClusterWide: h.mayBeClusterWide(changed)}
	rivals, err := h.possibleRivals(ctx, clusterID, reach)
	isItself := func(rival *stored.RolloutManager) bool { return rival.UID == changed.UID }
	h.enqueue(q, slices.DeleteFunc(rivals, isItself), err, background)
}

// objectChanged enqueues the RolloutManagers that an object of a cluster matters to.
func (h eventHandler) objectChanged(ctx context.Context, e cluster.Event, q queue) {
	if e.Type == cluster.SharedRequested {
		return
	}
	if e.Cluster != h.clusters.Home {
		if h.remote {
			for _, user := range e.Users {
				q.Add(ctrl.Request{NamespacedName: user})
			}
		}
		return
	}
	if e.IsOfController() || e.Ref == render.BindingRef(render.Name) {
		isWide := e.Ref.Namespace == "" || e.Cluster.IsBound(e.Ref.Namespace)
		rivals, err := h.possibleRivals(ctx, e.Cluster.ID, plan.Reach{Namespace: e.Ref.Namespace, ClusterWide: isWide})
		h.enqueue(q, rivals, err, followUp)
	}
	var managers []*stored.RolloutManager
	var err error
	priority := urgent
	switch {
	case e.Ref.Namespace != "":
		managers, err = h.managers.List(ctx, e.Ref.Namespace)
		if e.Type == cluster.OwnObjectCreated {
			priority = followUp
		}
	case slices.Contains(render.ClusterRoleRefs, e.Ref):
		managers, err = h.clusterScoped(ctx, e.Cluster.ID)
	default:
		// A shared object has changed, an API has come or gone, or a watch has synced.
		managers, err = h.managers.List(ctx, "")
		priority = background
	}
	h.enqueue(q, managers, err, priority)
}

// enqueue takes the result of a list, and adds those of its RolloutManagers that are this controller's.
func (h eventHandler) enqueue(q queue, managers []*stored.RolloutManager, err error, priority int) {
	if err != nil {
		log.Log.Error(err, "Cannot tell whom an event concerns")
	}
	for _, manager := range managers {
		if h.isOwn(manager) {
			add(q, manager, priorityqueue.AddOpts{Priority: &priority})
		}
	}
}

// add also works with a plain queue, which a program that embeds the reconciler may have asked for.
func add(q queue, manager client.Object, options priorityqueue.AddOpts) {
	request := ctrl.Request{NamespacedName: client.ObjectKeyFromObject(manager)}
	if prioritized, ok := q.(priorityqueue.PriorityQueue[ctrl.Request]); ok {
		prioritized.AddWithOpts(options, request)
	} else if options.RateLimited {
		q.AddRateLimited(request)
	} else {
		q.Add(request)
	}
}

// webhookChanged enqueues the RolloutManagers whose condition ConfigPinned follows the state of reload's webhook.
func (h eventHandler) webhookChanged(ctx context.Context, q queue) error {
	h.reload.Webhook.Subscribe(func() {
		managers, err := h.managers.ListReloading(ctx)
		h.enqueue(q, managers, err, background)
	})
	return nil
}
