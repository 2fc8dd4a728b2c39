// Package fleet keeps the status of each RolloutFleet.
package fleet

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
)

// +kubebuilder:rbac:groups=argoproj.io,resources=rolloutfleets;workloadreports,verbs=list;watch
// +kubebuilder:rbac:groups=argoproj.io,resources=rolloutfleets/status,verbs=patch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=rolloutfleets.argoproj.io;workloadreports.argoproj.io,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch

// batchPeriod is how long changes are collected for one write of a status.
const batchPeriod = time.Second

// Reconciler sums up the WorkloadReports that each RolloutFleet selects.
type Reconciler struct {
	dynamic informer.Client
	queue   workqueue.TypedDelayingInterface[ctrl.Request]
	fleets  *informer.Informer[v1alpha1.RolloutFleet]
	watches informer.OnDemand[watches]
}

// SetupWithManager adds the controller to mgr. It watches RolloutFleets. While there is one, startWatches adds
// Namespaces, the agents' Leases and WorkloadReports. The informers are not the manager's, which keep whole objects.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) (err error) {
	r.dynamic, err = informer.NewClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("creating a client: %w", err)
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("rolloutfleet").
		WatchesRawSource(source.Func(r.watchFleets)).
		WithOptions(capability.Options()).
		Complete(r)
}

// Reconcile counts a fleet's workloads from the cache, and writes the status if it differs.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	current := r.fleets.Get("", req.Name)
	w := r.watches.Get()
	if current == nil || w == nil || !w.HasSynced() {
		// Each informer enqueues every fleet once it has synced.
		return ctrl.Result{}, nil
	}
	status, nextStale := fleet.Summarize(current, w.clusters(), time.Now())
	if !equality.Semantic.DeepEqual(current.Status, status) {
		written, err := r.dynamic.ReplaceStatus(ctx, fleet.Fleets, req.NamespacedName, current.ResourceVersion, status)
		if err != nil {
			return capability.Result(nextStale, batchPeriod, capability.WriteError("writing the status", err))
		}
		r.fleets.Record(written)
	}
	return capability.Result(nextStale, batchPeriod, nil)
}
