// Package trigger runs RolloutTriggers. It watches, writes their status and makes requests as their ServiceAccounts,
// and leaves the decisions to the state machine in internal/trigger.
package trigger

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger"
)

// +kubebuilder:rbac:groups=argoproj.io,resources=rollouttriggers,verbs=list;watch
// +kubebuilder:rbac:groups=argoproj.io,resources=rollouttriggers/status,verbs=patch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=rollouttriggers.argoproj.io,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=list;watch;impersonate

// Reconciler advances RolloutTriggers.
type Reconciler struct {
	mgr           ctrl.Manager
	dynamic       informer.Client
	recorder      events.EventRecorder
	queue         workqueue.TypedInterface[ctrl.Request]
	triggers      *informer.Informer[cachedTrigger]
	watches       informer.OnDemand[watches]
	objectWatches *objectWatches
}

// SetupWithManager adds the controller to mgr. It watches RolloutTriggers. While there is one, startWatches adds
// Rollouts, AnalysisRuns, Experiments and ServiceAccounts. An object that a run waits for gets a watch of its own.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) (err error) {
	r.mgr = mgr
	r.recorder = mgr.GetEventRecorder(plan.FieldManager)
	r.dynamic, err = informer.NewClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("creating a client: %w", err)
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("rollouttrigger").
		WatchesRawSource(source.Func(r.watchTriggers)).
		WithOptions(capability.Options()).
		Complete(r)
}

// Reconcile advances one trigger as far as it can go without waiting.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	current := r.triggers.Get(req.Namespace, req.Name)
	if current == nil {
		r.objectWatches.keepOnly(req.NamespacedName, nil)
		endedRuns.DeletePartialMatch(prometheus.Labels{"namespace": req.Namespace, "name": req.Name})
		return ctrl.Result{}, nil
	}
	w := r.watches.Get()
	if w == nil || !w.HasSynced() {
		// Each informer enqueues every trigger once it has synced.
		return ctrl.Result{}, nil
	}

	account, err := newAccount(r.mgr, current, w.accounts)
	if err != nil {
		return ctrl.Result{}, err
	}
	client := &machineClient{
		Reconciler: r, account: account,
		key: req.NamespacedName, resourceVersion: current.ResourceVersion, status: &current.Status,
	}
	machine := trigger.Machine{
		Trigger: &current.RolloutTrigger, Program: current.program(), Rollouts: w.viewsFor(current),
		AccountAllowed: account.isAllowed(), Client: client, Now: time.Now,
	}
	requeueAt, err := machine.Advance(ctx)
	// The stored status says which watches are still needed, so that a failed write loses nothing that one has seen.
	r.objectWatches.keepOnly(req.NamespacedName, awaitedObjects(client.status, account))
	return capability.Result(requeueAt, time.Millisecond, err)
}
