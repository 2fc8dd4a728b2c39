package fleet

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
)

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
	reports := informer.Source{Resource: fleet.Reports, Optional: true}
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
