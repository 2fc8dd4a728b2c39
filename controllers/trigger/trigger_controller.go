// Package trigger runs RolloutTriggers. It watches, writes their status and makes requests as their ServiceAccounts,
// and leaves the decisions to the state machine in internal/trigger.
package trigger

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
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
	rollouts := w.viewsFor(current)
	machine := trigger.Machine{
		Trigger: &current.RolloutTrigger, Program: current.program(), RunNow: current.runNow, Rollouts: rollouts,
		AccountAllowed: account.isAllowed(), MissingRight: r.missingRight(ctx, current, account, rollouts),
		Client: client, Now: time.Now,
	}
	requeueAt, err := machine.Advance(ctx)
	if due := current.rights.due; !due.IsZero() && (requeueAt.IsZero() || due.Before(requeueAt)) {
		requeueAt = due
	}
	// The stored status says which watches are still needed, so that a failed write loses nothing that one has seen.
	r.objectWatches.keepOnly(req.NamespacedName, awaitedObjects(client.status, account))
	return capability.Result(requeueAt, time.Millisecond, err)
}

var (
	endedRuns = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "rolloutmanager_trigger_runs_total",
		Help: "Runs of a RolloutTrigger that have ended, by their phase.",
	}, []string{"namespace", "name", "phase"})
	readyMetric = prometheus.NewDesc("rolloutmanager_trigger_ready",
		"Whether a RolloutTrigger is Ready, with the reason of that condition.", []string{"namespace", "name", "reason"}, nil)
	waitingMetric = prometheus.NewDesc("rolloutmanager_trigger_waiting_runs",
		"Runs of a RolloutTrigger that may not start yet.", []string{"namespace", "name"}, nil)
)

func gauge(description *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
}

// registerMetrics reads the statuses at each scrape, so that no series outlives its trigger.
func registerMetrics(triggers *informer.Informer[cachedTrigger]) error {
	return metrics.Registry.Register(prometheus.CollectorFunc(func(samples chan<- prometheus.Metric) {
		for _, t := range triggers.All() {
			if ready := meta.FindStatusCondition(t.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
				var value float64
				if ready.Status == metav1.ConditionTrue {
					value = 1
				}
				samples <- gauge(readyMetric, value, t.Namespace, t.Name, ready.Reason)
			}
			samples <- gauge(waitingMetric, float64(len(t.Status.Waiting)), t.Namespace, t.Name)
		}
	}))
}
