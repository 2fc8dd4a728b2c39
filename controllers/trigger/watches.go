package trigger

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger"
)

func (r *Reconciler) watchTriggers(
	ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request],
) error {
	r.queue = queue
	r.objectWatches = &objectWatches{
		ctx: ctx, queue: queue, byTrigger: map[types.NamespacedName]map[watchKey]*objectWatch{},
	}
	triggers := r.dynamic.ListWatch(informer.Source{Resource: resource, Optional: true})
	r.triggers = informer.New(triggers, informer.Options[cachedTrigger]{
		Summarize: informer.FromUnstructured(readTrigger),
		Inherit:   inheritProgram,
		Changed: func(key types.NamespacedName, _, _ *cachedTrigger) {
			r.watches.Set(ctx, func() bool { return len(r.triggers.All()) > 0 }, r.startWatches)
			queue.Add(reconcile.Request{NamespacedName: key})
		},
	})
	r.triggers.Start(ctx)
	return registerMetrics(r.triggers)
}

type watches struct {
	capability.Informers
	rollouts    *informer.Informer[trigger.View]
	analyses    *informer.Informer[rollout.Analysis]
	experiments *informer.Informer[rollout.Origin]
	// accounts has only the ServiceAccounts that are annotated to allow triggers.
	accounts *informer.Informer[types.UID]
}

func (r *Reconciler) startWatches(ctx context.Context) *watches {
	enqueueIf := func(triggers []*cachedTrigger, affected func(*cachedTrigger) bool) {
		for _, t := range triggers {
			if affected(t) {
				r.queue.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(t)})
			}
		}
	}
	enqueueAll := func() { enqueueIf(r.triggers.All(), func(*cachedTrigger) bool { return true }) }
	w := &watches{Informers: capability.Informers{Client: r.dynamic, Synced: enqueueAll}}
	enqueueForOwner := func(namespace string, origin rollout.Origin) {
		view := w.rollouts.Get(namespace, w.rootOf(namespace, origin).OwnerName)
		enqueueIf(r.triggers.In(namespace), func(t *cachedTrigger) bool { return t.selection.Matches(view) })
	}

	rollouts := informer.Source{Resource: rollout.Resource, Optional: true}
	w.rollouts = capability.Watch(&w.Informers, rollouts, informer.Options[trigger.View]{
		Summarize: informer.FromUnstructured(func(object *unstructured.Unstructured) *trigger.View {
			return trigger.ReadView(object, time.Now())
		}),
		Inherit: trigger.InheritView,
		Changed: func(key types.NamespacedName, before, after *trigger.View) {
			enqueueIf(r.triggers.In(key.Namespace), func(t *cachedTrigger) bool {
				return t.selection.Matches(before) || t.selection.Matches(after)
			})
		},
	})
	analyses := informer.Source{Resource: rollout.AnalysisRuns, Optional: true}
	w.analyses = capability.Watch(&w.Informers, analyses, informer.Options[rollout.Analysis]{
		Summarize: informer.FromUnstructured(rollout.ReadAnalysis),
		Changed: func(key types.NamespacedName, _, after *rollout.Analysis) {
			if after != nil {
				enqueueForOwner(key.Namespace, after.Origin)
			}
		},
	})
	experiments := informer.Source{Resource: rollout.Experiments, Optional: true, MetadataOnly: true}
	w.experiments = capability.Watch(&w.Informers, experiments, informer.Options[rollout.Origin]{
		Summarize: rollout.OriginOf,
		Changed: func(key types.NamespacedName, before, after *rollout.Origin) {
			if before == nil {
				enqueueForOwner(key.Namespace, *after)
			}
		},
	})
	accounts := informer.Source{Resource: corev1.SchemeGroupVersion.WithResource("serviceaccounts"), MetadataOnly: true}
	w.accounts = capability.Watch(&w.Informers, accounts, informer.Options[types.UID]{
		Summarize: readConsent,
		Changed: func(key types.NamespacedName, _, _ *types.UID) {
			enqueueIf(r.triggers.In(key.Namespace), func(t *cachedTrigger) bool { return t.Spec.ServiceAccountName == key.Name })
		},
	})
	w.Start(ctx)
	return w
}

func readConsent(account metav1.Object) *types.UID {
	if account.GetAnnotations()[v1alpha1.AnnotationAllowTriggers] != "true" || account.GetDeletionTimestamp() != nil {
		return nil
	}
	return new(account.GetUID())
}

// rootOf replaces an owner that is an Experiment with the Rollout that owns the Experiment.
func (w *watches) rootOf(namespace string, origin rollout.Origin) rollout.Origin {
	experiment := w.experiments.Get(namespace, origin.OwnerName)
	if experiment != nil && experiment.UID == origin.OwnerUID {
		origin.OwnerName, origin.OwnerUID = experiment.OwnerName, experiment.OwnerUID
		origin.Revision = experiment.Revision
	}
	return origin
}

// viewsFor returns copies of the Rollouts that a trigger selects, each with its AnalysisRuns.
func (w *watches) viewsFor(t *cachedTrigger) []*trigger.View {
	var views []*trigger.View
	byUID := map[types.UID]*trigger.View{}
	for _, view := range w.rollouts.In(t.Namespace) {
		if t.selection.Matches(view) {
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

var resource = v1alpha1.GroupVersion.WithResource("rollouttriggers")

// cachedTrigger is what the informer keeps of a RolloutTrigger.
type cachedTrigger struct {
	v1alpha1.RolloutTrigger
	// program is compiled once for each generation, by the first reconcile that needs it.
	program func() *trigger.Program
	// selection is apart from program, so that an event handler never waits for CEL to compile.
	selection trigger.Selection
	runNow    trigger.RunNow
	// rights is written by the trigger's reconciles, of which there is one at a time.
	rights *rightsReview
}

// readTrigger returns nil for a trigger that is being deleted, since the garbage collector is deleting its objects.
func readTrigger(object *unstructured.Unstructured) *cachedTrigger {
	if object.GetDeletionTimestamp() != nil {
		return nil
	}
	s := &cachedTrigger{runNow: trigger.ReadRunNow(object), rights: &rightsReview{}}
	s.ObjectMeta = metav1.ObjectMeta{
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(), Generation: object.GetGeneration(),
		ResourceVersion: object.GetResourceVersion(), CreationTimestamp: object.GetCreationTimestamp(),
	}
	spec := &v1alpha1.RolloutTriggerSpec{}
	unreadable := decodePart(object, "spec", spec)
	if decodePart(object, "status", &s.Status) != nil {
		// An empty status runs nothing twice, because the state in which a Rollout is first observed starts no run.
		s.Status = v1alpha1.RolloutTriggerStatus{}
	}
	s.Spec = *spec
	s.selection = trigger.NewSelection(spec)
	s.program = sync.OnceValue(func() *trigger.Program {
		if unreadable != nil {
			return &trigger.Program{Err: unreadable}
		}
		return trigger.Compile(spec)
	})
	return s
}

func decodePart[T any](object *unstructured.Unstructured, name string, into *T) error {
	part, _ := object.Object[name].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(part, into); err != nil {
		return fmt.Errorf("%s cannot be read: %w", name, err)
	}
	return nil
}

func inheritProgram(before, after *cachedTrigger) {
	if before.UID == after.UID && before.Generation == after.Generation {
		after.Spec, after.program, after.rights = before.Spec, before.program, before.rights
	}
}
