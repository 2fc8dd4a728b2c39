// Package fleet keeps the status of each RolloutFleet.
package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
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

var (
	clustersMetric = prometheus.NewDesc("rolloutmanager_fleet_clusters",
		"Clusters of a RolloutFleet, by whether they are reporting or stale.", []string{"fleet", "state"}, nil)
	workloadsMetric = prometheus.NewDesc("rolloutmanager_fleet_workloads",
		"Workloads of a RolloutFleet, by phase.", []string{"fleet", "phase"}, nil)
	// The label is not "cluster", because Prometheus set-ups use that for where a metric was scraped.
	staleMetric = prometheus.NewDesc("rolloutmanager_fleet_cluster_stale",
		"1 for each cluster in a RolloutFleet's status.staleClusters.", []string{"fleet", "member"}, nil)
)

// registerMetrics reads the statuses at each scrape, so that no series outlives its fleet.
func (r *Reconciler) registerMetrics() error {
	return metrics.Registry.Register(prometheus.CollectorFunc(func(samples chan<- prometheus.Metric) {
		for _, current := range r.fleets.All() {
			summary := current.Status.Summary
			if summary == nil {
				continue
			}
			gauge := func(description *prometheus.Desc, label string, value int32) {
				samples <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value), current.Name, label)
			}
			gauge(clustersMetric, "reporting", summary.Clusters-summary.StaleClusters)
			gauge(clustersMetric, "stale", summary.StaleClusters)
			gauge(workloadsMetric, rollout.PhaseHealthy, summary.Healthy)
			gauge(workloadsMetric, rollout.PhaseProgressing, summary.Progressing)
			gauge(workloadsMetric, rollout.PhasePaused, summary.Paused)
			gauge(workloadsMetric, rollout.PhaseDegraded, summary.Degraded)
			gauge(workloadsMetric, fleet.PhaseUnknown, summary.Unknown)
			for _, name := range current.Status.StaleClusters {
				gauge(staleMetric, name, 1)
			}
		}
	}))
}

func (r *Reconciler) watchFleets(ctx context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	r.queue = q
	fleets := r.dynamic.ListWatch(informer.Source{Resource: fleet.Fleets, Optional: true})
	r.fleets = informer.New(fleets, informer.Options[v1alpha1.RolloutFleet]{
		Summarize: informer.FromUnstructured(readFleet),
		Changed: func(key types.NamespacedName, before, after *v1alpha1.RolloutFleet) {
			r.watches.Set(ctx, func() bool { return len(r.fleets.All()) > 0 }, r.startWatches)
			if before != nil && after != nil && before.Generation == after.Generation {
				q.AddAfter(reconcile.Request{NamespacedName: key}, batchPeriod)
			} else {
				q.Add(reconcile.Request{NamespacedName: key})
			}
		},
	})
	r.fleets.Start(ctx)
	return r.registerMetrics()
}

func readFleet(object *unstructured.Unstructured) *v1alpha1.RolloutFleet {
	typed := &v1alpha1.RolloutFleet{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		log.Log.Error(err, "Cannot read a RolloutFleet; apply this release's CRD", "name", object.GetName())
		return nil
	}
	typed.ManagedFields, typed.Annotations = nil, nil
	return typed
}

type watches struct {
	capability.Informers
	namespaces *informer.Informer[fleet.Cluster]
	heartbeats *informer.Informer[fleet.Heartbeat]
	reports    *informer.Informer[fleet.Workload]
}

func (r *Reconciler) startWatches(ctx context.Context) *watches {
	w := &watches{Informers: capability.Informers{Client: r.dynamic, Synced: r.enqueueAll}}
	namespaces := informer.Source{Resource: corev1.SchemeGroupVersion.WithResource("namespaces"), MetadataOnly: true}
	w.namespaces = capability.Watch(&w.Informers, namespaces, informer.Options[fleet.Cluster]{
		Summarize: func(namespace metav1.Object) *fleet.Cluster {
			return &fleet.Cluster{Name: namespace.GetName(), Labels: namespace.GetLabels()}
		},
		Changed: func(types.NamespacedName, *fleet.Cluster, *fleet.Cluster) { r.enqueueAll() },
	})
	leases := informer.Source{Resource: fleet.Leases, Name: v1alpha1.AgentLease}
	w.heartbeats = capability.Watch(&w.Informers, leases, informer.Options[fleet.Heartbeat]{
		Summarize: informer.FromUnstructured(func(lease *unstructured.Unstructured) *fleet.Heartbeat {
			return fleet.ReadHeartbeat(lease, time.Now())
		}),
		Inherit: func(before, after *fleet.Heartbeat) { after.Inherit(before, time.Now()) },
		Changed: func(_ types.NamespacedName, before, after *fleet.Heartbeat) {
			for _, current := range r.fleets.All() {
				// A heartbeat that is on time changes no summary.
				if before == nil || after == nil || time.Since(before.RenewedAt) >= fleet.StaleAfter(&current.Spec) {
					r.enqueue(current)
				}
			}
		},
	})
	reports := informer.Source{Resource: fleet.Reports, Optional: true, PageSize: 200}
	w.reports = capability.Watch(&w.Informers, reports, informer.Options[fleet.Workload]{
		Summarize: informer.FromUnstructured(fleet.ReadWorkload),
		Changed: func(_ types.NamespacedName, before, after *fleet.Workload) {
			if before == nil || after == nil || *before != *after {
				r.enqueueAll()
			}
		},
	})
	w.Start(ctx)
	return w
}

func (r *Reconciler) enqueue(current *v1alpha1.RolloutFleet) {
	r.queue.AddAfter(reconcile.Request{NamespacedName: types.NamespacedName{Name: current.Name}}, batchPeriod)
}

func (r *Reconciler) enqueueAll() {
	for _, current := range r.fleets.All() {
		r.enqueue(current)
	}
}

// clusters returns one Cluster for each namespace of the hub, sorted by name.
func (w *watches) clusters() []fleet.Cluster {
	var clusters []fleet.Cluster
	for _, namespace := range w.namespaces.In("") {
		cluster := *namespace
		cluster.Workloads = func() []*fleet.Workload { return w.reports.In(namespace.Name) }
		if heartbeat := w.heartbeats.Get(cluster.Name, v1alpha1.AgentLease); heartbeat != nil {
			cluster.RenewedAt = heartbeat.RenewedAt
		}
		clusters = append(clusters, cluster)
	}
	return clusters
}
