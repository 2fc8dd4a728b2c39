package set

import (
	"context"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/set"
)

// watches are those of one namespace. The informers show our own writes at once, which maxConcurrent relies on.
type watches struct {
	capability.Informers
	secrets  *informer.Informer[set.Secret]
	managers *informer.Informer[set.Manager]
}

func (r *Reconciler) watchSets(ctx context.Context, q workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	r.queue, r.startedAt = q, time.Now()
	sets := r.dynamic.ListWatch(informer.Source{Resource: set.Sets, Optional: true})
	r.sets = informer.New(sets, informer.Options[set.Set]{
		Summarize: informer.FromUnstructured(readSet),
		Changed: func(key types.NamespacedName, before, after *set.Set) {
			if r.CheckNamespace(key.Namespace) == nil {
				hasSets := func() bool { return len(r.sets.In(key.Namespace)) > 0 }
				r.watchesOf(key.Namespace).Set(ctx, hasSets, func(ctx context.Context) *watches {
					return r.startWatches(ctx, key.Namespace)
				})
			}
			if before != nil && after != nil && before.Generation == after.Generation {
				q.AddAfter(ctrl.Request{NamespacedName: key}, batchPeriod)
			} else {
				q.Add(ctrl.Request{NamespacedName: key})
			}
		},
	})
	r.sets.Start(ctx)
	return r.registerMetrics()
}

func readSet(object *unstructured.Unstructured) *set.Set {
	read, err := set.ReadSet(object)
	if err != nil {
		log.Log.Error(err, "Cannot read a RolloutManagerSet; apply this release's CRD",
			"namespace", object.GetNamespace(), "name", object.GetName())
		return nil
	}
	return read
}

func (r *Reconciler) watchesOf(namespace string) *informer.OnDemand[watches] {
	entry, _ := r.watches.LoadOrStore(namespace, &informer.OnDemand[watches]{})
	return entry.(*informer.OnDemand[watches])
}

func (r *Reconciler) startWatches(ctx context.Context, namespace string) *watches {
	enqueue := func() {
		for _, current := range r.sets.In(namespace) {
			r.queue.AddAfter(ctrl.Request{NamespacedName: keyOf(current)}, batchPeriod)
		}
	}
	w := &watches{Informers: capability.Informers{Client: r.dynamic, Synced: enqueue}}
	secrets := informer.Source{
		Resource: corev1.SchemeGroupVersion.WithResource("secrets"), Namespace: namespace, MetadataOnly: true,
	}
	w.secrets = capability.Watch(&w.Informers, secrets, informer.Options[set.Secret]{
		Summarize: set.ReadSecret,
		Changed: func(_ types.NamespacedName, before, after *set.Secret) {
			if !reflect.DeepEqual(before, after) {
				enqueue()
			}
		},
	})
	managers := informer.Source{Resource: set.Managers, Namespace: namespace}
	w.managers = capability.Watch(&w.Informers, managers, informer.Options[set.Manager]{
		Summarize: informer.FromUnstructured(set.ReadManager),
		Changed:   func(types.NamespacedName, *set.Manager, *set.Manager) { enqueue() },
	})
	w.Start(ctx)
	return w
}

func keyOf(current *set.Set) types.NamespacedName {
	return types.NamespacedName{Namespace: current.Namespace, Name: current.Name}
}
