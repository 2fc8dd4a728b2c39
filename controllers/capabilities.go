package controllers

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/argoproj-labs/argo-rollouts-manager/controllers/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/reload"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/trigger"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
)

const (
	reloadName  = "reload"
	triggerName = "rollouttrigger"
	fleetName   = "rolloutfleet"
)

// setupCapabilities adds the opt-in controllers. Each has its own queue and workers, and watches next to nothing until it is used.
func (r *RolloutManagerReconciler) setupCapabilities(ctx context.Context, mgr manager.Manager, direct client.Client) error {
	mirrors, err := informer.NewClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("creating a client: %w", err)
	}
	runs := &trigger.Reconciler{
		Dynamic: mirrors, Config: mgr.GetConfig(), HTTPClient: mgr.GetHTTPClient(), Mapper: mgr.GetRESTMapper(), Recorder: r.recorder,
	}
	summaries := &fleet.Reconciler{Dynamic: mirrors}
	return errors.Join(
		r.setupReload(ctx, mgr, mirrors, direct),
		addController(mgr, triggerName, runs.Start, runs),
		addController(mgr, fleetName, summaries.Start, summaries),
	)
}

func addController(mgr manager.Manager, name string, start source.Func, reconciler reconcile.Reconciler) error {
	return builder.ControllerManagedBy(mgr).Named(name).WatchesRawSource(start).
		WithOptions(controllerOptions(newQueue(name), workers)).Complete(reconciler)
}

// setupReload adds the controller of spec.reload. It goes by status.reload, which only an accepted spec changes.
func (r *RolloutManagerReconciler) setupReload(ctx context.Context, mgr manager.Manager, mirrors informer.Client, direct client.Client) error {
	q := newQueue(reloadName)
	reloads := &reload.Reconciler{Dynamic: mirrors, Client: direct, Recorder: r.recorder, Queue: q, KeyNamespace: r.Settings.PodNamespace}
	update := func(key client.ObjectKey, before, after *reload.Grant) {
		if !equality.Semantic.DeepEqual(before, after) {
			reloads.Serve(ctx, key, after)
		}
	}
	return builder.ControllerManagedBy(mgr).
		Named(reloadName).
		Watches(&storedManager{}, handler.Funcs{
			CreateFunc: func(_ context.Context, e event.CreateEvent, _ queue) {
				update(client.ObjectKeyFromObject(e.Object), nil, grantOf(e.Object))
			},
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ queue) {
				update(client.ObjectKeyFromObject(e.ObjectNew), grantOf(e.ObjectOld), grantOf(e.ObjectNew))
			},
			DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) {
				reloads.Serve(ctx, client.ObjectKeyFromObject(e.Object), nil)
			},
		}).
		WithOptions(controllerOptions(q, workers)).
		Complete(reloads)
}

func grantOf(object client.Object) *reload.Grant {
	stored, ok := object.(*storedManager)
	if !ok || stored.Status.Reload == nil {
		return nil
	}
	return &reload.Grant{ReloadStatus: *stored.Status.Reload, ManagerUID: stored.UID}
}
