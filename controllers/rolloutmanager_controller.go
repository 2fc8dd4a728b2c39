// Package controllers holds the reconciler of RolloutManagers. This file says what is watched and what a reconcile
// does, and each stage of that has a file of its own.
//
// +kubebuilder:skip
package controllers

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/lru"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/argoproj-labs/argo-rollouts-manager/controllers/reload"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/reload/webhook"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/shared"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// These two names are those of argoproj-labs/argo-rollouts-manager, for the programs that embed its reconciler.
const (
	// NamespaceScopedArgoRolloutsController is the environment variable that admits only namespace-scoped installs.
	NamespaceScopedArgoRolloutsController = settings.EnvNamespaceScoped
	// DefaultOpenShiftRoutePluginURL is where the traffic plugin for OpenShift Routes is downloaded from.
	DefaultOpenShiftRoutePluginURL = render.DefaultRoutePluginLocation
)

const (
	localWorkers = 8
	// remoteWorkers are many, as they mostly wait: a request to a cluster that has just died takes its whole timeout.
	remoteWorkers = 32

	// A spec above largeSpecBytes is reconciled only when no other such is. Rendering one takes several times its size,
	// and eight of the largest at once would take the operator past its memory limit.
	largeSpecBytes = 128 << 10

	// reconcileTimeout frees a worker from an API server or a webhook that does not answer.
	reconcileTimeout = 2 * time.Minute
	// applyTimeout leaves the time to write the status. A webhook that hangs can take 30 seconds for each object.
	applyTimeout = reconcileTimeout / 2
)

// RolloutManagerReconciler turns each RolloutManager into an install of Argo Rollouts. Another operator can embed it:
// Client and Scheme are enough, and what the other fields leave unset comes from the environment.
type RolloutManagerReconciler struct {
	// Client patches RolloutManagers. Everything else goes through clients and caches of the reconciler's own, so that
	// it starts no informer in the manager's cache and needs no type in its Scheme.
	client.Client
	Scheme *runtime.Scheme
	// OpenShiftRoutePluginLocation takes the place of OPENSHIFT_ROUTE_PLUGIN_LOCATION.
	OpenShiftRoutePluginLocation string
	// NamespaceScopedArgoRolloutsController admits only namespace-scoped RolloutManagers.
	NamespaceScopedArgoRolloutsController bool
	// ResourceLabels go on the plugin ConfigMap and the notification Secret.
	ResourceLabels map[string]string
	// Webhook says how the API server reaches the webhook that pins config.
	Webhook webhook.Options

	settings     settings.Settings
	managers     *stored.Store
	clusters     *cluster.Set
	reload       *reload.Reconciler
	reservations reservations
	recorder     events.EventRecorder
	ownImage     atomic.Pointer[string]
	// notificationSources has the last few Secrets that were read for a spec.notificationSecretRef.
	notificationSources *lru.Cache
	// reported has, by key, the resource version of each remote RolloutManager's first status from this process.
	reported sync.Map
}

// SetupWithManager adds the reconciler to a manager, along with the two that every install relies on: that of the
// objects which installs share, and that of spec.reload.
func (r *RolloutManagerReconciler) SetupWithManager(mgr ctrl.Manager) error {
	if err := r.initialize(mgr); err != nil {
		return err
	}
	return errors.Join(
		// Installs on host clusters have a queue and workers of their own, so that none can delay a local one.
		r.addController(mgr, "rolloutmanager", false, localWorkers),
		r.addController(mgr, "rolloutmanager-remote", true, remoteWorkers),
		(&shared.Reconciler{Managers: r.managers, Clusters: r.clusters}).SetupWithManager(mgr),
		r.reload.SetupWithManager(mgr),
		mgr.Add(installCollector{r.managers, r.clusters}),
	)
}

// addController adds the controller of either the local or the remote installs. A cluster.Source stands where Owns
// would: it watches an install's objects by name, whoever owns them and on whichever cluster they are.
func (r *RolloutManagerReconciler) addController(mgr ctrl.Manager, name string, remote bool, workers int) error {
	handlers := eventHandler{r, remote}
	return ctrl.NewControllerManagedBy(r.managers.Wrap(mgr)).
		Named(name).
		For(&stored.RolloutManager{}, builder.WithPredicates(handlers.editsAndDeletions())).
		Watches(&stored.RolloutManager{}, handlers.otherChangesAndRivals()).
		WatchesRawSource(cluster.Source(r.clusters, handlers.objectChanged)).
		WatchesRawSource(source.Func(handlers.webhookChanged)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			ReconciliationTimeout:   reconcileTimeout,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](firstRetry, longestRetry),
		}).
		Complete(r)
}

// Reconcile brings one install to what its RolloutManager asks for, and reports the outcome.
func (r *RolloutManagerReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	// The reservation lasts until the status is written, which is where rivals read who has the install.
	reservation := r.reservations.open()
	defer reservation.release()
	// A RolloutManager that is replaced by one with or without a hostCluster is in both controllers' queues.
	if !reservation.add("RolloutManager " + req.String()) {
		return ctrl.Result{RequeueAfter: reservationRetry}, nil
	}

	object, err := r.managers.Get(ctx, req.NamespacedName)
	if apierrors.IsNotFound(err) {
		r.disconnect(req.NamespacedName)
		r.reported.Delete(req.NamespacedName)
		failedChanges.DeleteLabelValues(req.Namespace, req.Name)
		return ctrl.Result{}, nil
	}
	if err != nil {
		return ctrl.Result{}, err
	}

	if len(object.Spec) > largeSpecBytes && !reservation.add("large spec") {
		return ctrl.Result{RequeueAfter: reservationRetry}, nil
	}

	if object.DeletionTimestamp != nil {
		return r.updateStatus(ctx, r.reconcileDeletion(ctx, object, reservation))
	}
	return r.updateStatus(ctx, r.reconcileInstall(ctx, object, reservation))
}

// reconcileInstall applies the spec if it is accepted. An install whose spec is refused keeps running, so that is
// protected, rolled back and observed all the same.
func (r *RolloutManagerReconciler) reconcileInstall(
	ctx context.Context, object *stored.RolloutManager, reservation *reservation,
) outcome {
	manager, refusal := r.admit(object)
	out := newOutcome(object, manager).withWebhook(r.reload.Webhook.State())

	target, err := r.connect(ctx, manager, refusal)
	if err != nil {
		return out.stoppedBy(err)
	}
	if !target.IsHome() && manager.Status.ClusterID == "" {
		// The ID is stored before any write, so that an uninstall knows where to look and rivals find each other.
		out.ClusterID = target.ID
		return out.stoppedBy(errStoreFirst)
	}

	out.DeletionPolicy, out.retryErr = keepFromGarbageCollector(ctx, target, manager)
	mounts := readMountFailures(ctx, target, manager, out.Now)
	out = checkServing(ctx, target, mounts, out)
	switch {
	case out.postponed != nil:
	case refusal != nil:
		out = out.stoppedBy(refusal)
	default:
		out = r.applySpec(ctx, target, mounts, reservation, out)
	}
	if out.postponed != nil {
		return out
	}

	current := observe(target, manager, mounts)
	out = out.withObserved(current).withHistory(current).withProtection(r.clusters.Home, target)
	out.retryErr = errors.Join(out.retryErr, r.rollBackUnapplied(ctx, target, current, out, reservation))
	return out
}

// applySpec goes through the stages from observe to apply. An error before apply refuses the spec, unless it is a
// postponedError, which leaves the status as it is.
func (r *RolloutManagerReconciler) applySpec(
	ctx context.Context, target *cluster.Cluster, mounts mountFailures, reservation *reservation, out outcome,
) outcome {
	ctx, cancel := context.WithTimeout(ctx, applyTimeout)
	defer cancel()
	manager := out.Manager

	if err := r.acquireInstall(ctx, target, manager, reservation); err != nil {
		return out.stoppedBy(err)
	}

	current := observe(target, manager, mounts)
	if err := r.checkForeignInstalls(ctx, target, manager, current); err != nil {
		return out.stoppedBy(err)
	}
	var err error
	current.facts, err = r.withNeighbours(ctx, target, manager, current.facts)
	if err := cmp.Or(err, render.CheckSharing(manager, current.facts.Sharing)); err != nil {
		return out.stoppedBy(err)
	}

	decision, err := decide(manager, r.settings, current, out.observation(current), r.hasPins(manager))
	if err != nil {
		return out.stoppedBy(err)
	}
	out.Decision = &decision.Decision
	out.History = decision.history
	if decision.storeFirst {
		return out.stoppedBy(errStoreFirst)
	}

	wanted, err := r.render(ctx, target, manager, decision, reservation)
	if err != nil {
		return out.stoppedBy(err)
	}

	out.object, err = r.addFinalizer(ctx, out.object)
	if err != nil {
		return out.stoppedBy(err)
	}
	sharedSteps, former := r.checkShared(target, manager), formerReach(target, manager, current)
	out.Steps = applyPlan(ctx, target, manager, wanted, sharedSteps)
	if !wanted.rollingBack {
		r.recordEvents(out.object, abandonedEvents(ctx, target, manager, former))
	}
	return out
}
