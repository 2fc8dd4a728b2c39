package fleet

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
)

// coalescing is how long changes are collected for one write of a status.
const coalescing = time.Second

// Start watches fleets until ctx ends, and everything else while there is one.
func (r *Reconciler) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	r.queue = queue
	r.fleets = informer.New(r.Dynamic.ListWatch(informer.Source{Resource: fleet.Fleets, Optional: true}), informer.Options[v1alpha1.RolloutFleet]{
		Summarize: informer.FromUnstructured(readFleet),
		Changed: func(key types.NamespacedName, before, after *v1alpha1.RolloutFleet) {
			r.watches.Set(ctx, func() bool { return len(r.fleets.All()) > 0 }, r.startWatches)
			if before != nil && after != nil && before.Generation == after.Generation {
				queue.AddAfter(reconcile.Request{NamespacedName: key}, coalescing)
			} else {
				queue.Add(reconcile.Request{NamespacedName: key})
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
	namespaces *informer.Informer[fleet.Cluster]
	heartbeats *informer.Informer[fleet.Heartbeat]
	reports    *informer.Informer[fleet.Workload]
}

func (r *Reconciler) startWatches(ctx context.Context) *watches {
	wakeIf := func(concerned func(*v1alpha1.RolloutFleet) bool) {
		for _, current := range r.fleets.All() {
			if concerned(current) {
				r.queue.AddAfter(reconcile.Request{NamespacedName: types.NamespacedName{Name: current.Name}}, coalescing)
			}
		}
	}
	wakeAll := func() { wakeIf(func(*v1alpha1.RolloutFleet) bool { return true }) }
	w := &watches{
		namespaces: informer.New(r.Dynamic.ListWatch(informer.Source{Resource: corev1.SchemeGroupVersion.WithResource("namespaces"), MetadataOnly: true}), informer.Options[fleet.Cluster]{
			Summarize: func(namespace metav1.Object) *fleet.Cluster {
				return &fleet.Cluster{Name: namespace.GetName(), Labels: namespace.GetLabels()}
			},
			Changed: func(types.NamespacedName, *fleet.Cluster, *fleet.Cluster) { wakeAll() },
			Synced:  wakeAll,
		}),
		heartbeats: informer.New(r.Dynamic.ListWatch(informer.Source{Resource: coordinationv1.SchemeGroupVersion.WithResource("leases"), Name: v1alpha1.AgentLease}), informer.Options[fleet.Heartbeat]{
			Summarize: informer.FromUnstructured(func(lease *unstructured.Unstructured) *fleet.Heartbeat { return fleet.ReadHeartbeat(lease, time.Now()) }),
			Inherit:   func(before, after *fleet.Heartbeat) { after.Inherit(before, time.Now()) },
			Changed: func(_ types.NamespacedName, before, after *fleet.Heartbeat) {
				// A heartbeat that is on time changes no summary.
				wakeIf(func(current *v1alpha1.RolloutFleet) bool {
					return before == nil || after == nil || time.Since(before.RenewedAt) >= fleet.StaleAfter(&current.Spec)
				})
			},
			Synced: wakeAll,
		}),
		reports: informer.New(r.Dynamic.ListWatch(informer.Source{Resource: fleet.Reports, Optional: true}), informer.Options[fleet.Workload]{
			Summarize: informer.FromUnstructured(fleet.ReadWorkload),
			Changed: func(_ types.NamespacedName, before, after *fleet.Workload) {
				if before == nil || after == nil || *before != *after {
					wakeAll()
				}
			},
			Synced: wakeAll,
		}),
	}
	w.namespaces.Start(ctx)
	w.heartbeats.Start(ctx)
	w.reports.Start(ctx)
	return w
}

func (w *watches) haveSynced() bool {
	return w.namespaces.HasSynced() && w.heartbeats.HasSynced() && w.reports.HasSynced()
}

// clusters returns every namespace, by name.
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
