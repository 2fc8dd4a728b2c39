package controllers

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
)

const (
	localName  = "rolloutmanager"
	remoteName = "rolloutmanager-remote"

	workers = 8
	// remoteWorkers are many, as they mostly wait: a call to a cluster that has just died takes its timeout.
	remoteWorkers = 32
	// passTimeout frees a worker from an API server or a webhook that does not answer.
	passTimeout = 2 * time.Minute
	// installTimeout leaves a pass the time to report. A webhook that hangs can take 30 seconds for each object.
	installTimeout = passTimeout / 2

	firstRetry   = 250 * time.Millisecond
	longestRetry = 30 * time.Second
)

// SetupWithManager adds the controller to a manager that uses NewScheme and CacheOptions.
// Its watches end with ctx.
func (r *RolloutManagerReconciler) SetupWithManager(ctx context.Context, mgr manager.Manager) error {
	r.client, r.apiReader = mgr.GetClient(), mgr.GetAPIReader()
	r.recorder = mgr.GetEventRecorder(plan.FieldManager)

	// Asking now puts RolloutManagers into the cache before any other watch can report.
	if err := mgr.GetCache().IndexField(ctx, &storedManager{}, clusterIndex, pinnedCluster); err != nil {
		return fmt.Errorf("watching RolloutManagers, whose CRD must be installed first: %w", err)
	}
	var kubeSystem corev1.Namespace
	if err := r.apiReader.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &kubeSystem); err != nil {
		return fmt.Errorf("reading the cluster's ID: %w", err)
	}
	direct, err := client.NewWithWatch(mgr.GetConfig(), client.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
	})
	if err != nil {
		return fmt.Errorf("creating a client: %w", err)
	}
	if err := r.setupCapabilities(ctx, mgr, direct); err != nil {
		return err
	}
	id := string(kubeSystem.UID)
	r.home = newCluster(ctx, direct, id, id, func(ref plan.Ref) { r.objectChanged(ctx, ref) })
	r.queue, r.remoteQueue = newQueue(localName), newQueue(remoteName)
	r.remotes = remote.NewPool(ctx, client.Options{Scheme: mgr.GetScheme(), Mapper: observed.NewMapper()}, r.attachRemote,
		func(key client.ObjectKey) { r.remoteQueue.Add(reconcile.Request{NamespacedName: key}) })

	// The remote controller has no source: the local one hands it what is its own.
	remoteOptions := controllerOptions(r.remoteQueue, remoteWorkers)
	remoteOptions.Reconciler = reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		return r.reconcileOn(ctx, r.remoteQueue, request)
	})
	if _, err := controller.New(remoteName, mgr, remoteOptions); err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).
		Named(localName).
		Watches(&storedManager{}, r.managerEvents()).
		WatchesRawSource(installedObjects{r}).
		WithOptions(controllerOptions(r.queue, workers)).
		Complete(r)
}

// newQueue makes a queue before its controller starts, so that each controller can fill the other's.
func newQueue(name string) queue {
	return priorityqueue.New(name, func(options *priorityqueue.Opts[reconcile.Request]) {
		options.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, longestRetry)
	})
}

func controllerOptions(q queue, workers int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers,
		ReconciliationTimeout:   passTimeout,
		NewQueue:                func(string, workqueue.TypedRateLimiter[reconcile.Request]) queue { return q },
	}
}

func pinnedCluster(object client.Object) []string {
	if stored, ok := object.(*storedManager); ok && stored.Status.ClusterID != "" {
		return []string{stored.Status.ClusterID}
	}
	return nil
}
