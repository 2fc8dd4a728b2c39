package controllers

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/argoproj-labs/argo-rollouts-manager/controllers/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/reload"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/trigger"
)

// setupCapabilities adds the opt-in controllers. Each has its own queue and workers, and watches next to nothing until it is used.
func (r *RolloutManagerReconciler) setupCapabilities(ctx context.Context, mgr manager.Manager, _ client.Client) error {
	managers := func(onChange reload.ManagerHandler) source.Source {
		update := func(object client.Object) {
			onChange(ctx, client.ObjectKeyFromObject(object), object.GetUID(), object.(*storedManager).Status.Reload)
		}
		return source.Kind[client.Object](mgr.GetCache(), &storedManager{}, handler.Funcs{
			CreateFunc: func(_ context.Context, e event.CreateEvent, _ queue) { update(e.Object) },
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ queue) { update(e.ObjectNew) },
			DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) {
				onChange(ctx, client.ObjectKeyFromObject(e.Object), e.Object.GetUID(), nil)
			},
		})
	}
	return errors.Join(
		(&reload.Reconciler{KeyNamespace: r.Settings.PodNamespace}).SetupWithManager(mgr, managers),
		(&trigger.Reconciler{}).SetupWithManager(mgr),
		(&fleet.Reconciler{}).SetupWithManager(mgr),
	)
}
