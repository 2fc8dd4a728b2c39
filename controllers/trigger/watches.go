package trigger

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger"
)

// Start watches triggers until ctx ends, and everything else while there is one.
func (r *Reconciler) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	r.queue, r.lifetime = queue, ctx
	r.triggers = informer.New(r.Dynamic.ListWatch(informer.Source{Resource: resource, Optional: true}), informer.Options[stored]{
		Summarize: informer.FromUnstructured(readTrigger),
		Inherit:   inheritProgram,
		Changed: func(key types.NamespacedName, _, _ *stored) {
			r.watches.Set(ctx, func() bool { return len(r.triggers.All()) > 0 }, r.startWatches)
			queue.Add(reconcile.Request{NamespacedName: key})
		},
	})
	r.triggers.Start(ctx)
	return registerMetrics(r.triggers)
}

type watches struct {
	rollouts    *informer.Informer[trigger.View]
	analyses    *informer.Informer[rollout.Analysis]
	experiments *informer.Informer[rollout.Origin]
	// accounts has only those that have agreed.
	accounts *informer.Informer[types.UID]
}

func (r *Reconciler) startWatches(ctx context.Context) *watches {
	w := &watches{}
	wakeAll := func() {
		for _, t := range r.triggers.All() {
			r.wake(t)
		}
	}
	wakeIf := func(namespace string, concerned func(*stored) bool) {
		for _, t := range r.triggers.In(namespace) {
			if concerned(t) {
				r.wake(t)
			}
		}
	}
	wakeFor := func(namespace string, origin rollout.Origin) {
		view := w.rollouts.Get(namespace, w.rootOf(namespace, origin).OwnerName)
		wakeIf(namespace, func(t *stored) bool { return t.matches(view) })
	}

	w.rollouts = informer.New(r.Dynamic.ListWatch(informer.Source{Resource: rollout.Resource, Optional: true}), informer.Options[trigger.View]{
		Summarize: informer.FromUnstructured(func(object *unstructured.Unstructured) *trigger.View { return trigger.ReadView(object, time.Now()) }),
		Changed: func(key types.NamespacedName, before, after *trigger.View) {
			wakeIf(key.Namespace, func(t *stored) bool { return t.matches(before) || t.matches(after) })
		},
		Synced: wakeAll,
	})
	w.analyses = informer.New(r.Dynamic.ListWatch(informer.Source{Resource: rollout.AnalysisRuns, Optional: true}), informer.Options[rollout.Analysis]{
		Summarize: informer.FromUnstructured(rollout.ReadAnalysis),
		Changed: func(key types.NamespacedName, _, after *rollout.Analysis) {
			if after != nil {
				wakeFor(key.Namespace, after.Origin)
			}
		},
		Synced: wakeAll,
	})
	w.experiments = informer.New(r.Dynamic.ListWatch(informer.Source{Resource: rollout.Experiments, Optional: true, MetadataOnly: true}), informer.Options[rollout.Origin]{
		Summarize: rollout.OriginOf,
		Changed: func(key types.NamespacedName, before, after *rollout.Origin) {
			if before == nil {
				wakeFor(key.Namespace, *after)
			}
		},
		Synced: wakeAll,
	})
	w.accounts = informer.New(r.Dynamic.ListWatch(informer.Source{Resource: corev1.SchemeGroupVersion.WithResource("serviceaccounts"), MetadataOnly: true}), informer.Options[types.UID]{
		Summarize: readConsent,
		Changed: func(key types.NamespacedName, _, _ *types.UID) {
			wakeIf(key.Namespace, func(t *stored) bool { return t.Spec.ServiceAccountName == key.Name })
		},
		Synced: wakeAll,
	})

	w.rollouts.Start(ctx)
	w.analyses.Start(ctx)
	w.experiments.Start(ctx)
	w.accounts.Start(ctx)
	return w
}

func readConsent(account metav1.Object) *types.UID {
	if account.GetAnnotations()[v1alpha1.AnnotationAllowTriggers] != "true" || account.GetDeletionTimestamp() != nil {
		return nil
	}
	return new(account.GetUID())
}

func (w *watches) haveSynced() bool {
	return w.rollouts.HasSynced() && w.analyses.HasSynced() && w.experiments.HasSynced() && w.accounts.HasSynced()
}

// rootOf follows an AnalysisRun of an Experiment to the Rollout that made that.
func (w *watches) rootOf(namespace string, origin rollout.Origin) rollout.Origin {
	if experiment := w.experiments.Get(namespace, origin.OwnerName); experiment != nil && experiment.UID == origin.OwnerUID {
		origin.OwnerName, origin.OwnerUID, origin.Revision = experiment.OwnerName, experiment.OwnerUID, experiment.Revision
	}
	return origin
}

// viewsFor returns the Rollouts that a trigger follows, each with its analyses.
func (w *watches) viewsFor(t *stored) []*trigger.View {
	var views []*trigger.View
	byUID := map[types.UID]*trigger.View{}
	for _, view := range w.rollouts.In(t.Namespace) {
		if t.matches(view) {
			byUID[view.UID] = new(*view)
			views = append(views, byUID[view.UID])
		}
	}
	for _, known := range w.analyses.In(t.Namespace) {
		analysis := *known
		analysis.Origin = w.rootOf(t.Namespace, analysis.Origin)
		if view := byUID[analysis.OwnerUID]; view != nil {
			view.Analyses = append(view.Analyses, analysis)
		}
	}
	return views
}
