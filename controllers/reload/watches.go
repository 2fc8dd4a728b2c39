package reload

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

var configResources = map[reload.Kind]schema.GroupVersionResource{
	reload.ConfigMap: corev1.SchemeGroupVersion.WithResource("configmaps"),
	reload.Secret:    corev1.SchemeGroupVersion.WithResource("secrets"),
}

// watches is all that reload holds in memory. It is dropped when no RolloutManager has reload on.
type watches struct {
	capability.Informers
	queue    workqueue.TypedInterface[reconcile.Request]
	rollouts *informer.Informer[reload.Subject]
	configs  map[reload.Kind]*informer.Informer[reload.Config]
	contents contents
	key      keyring

	// ctx is kept to start the informers of workloads later.
	ctx context.Context

	mu sync.Mutex
	// workloads gains an informer for a kind when the first workloadRef names that kind.
	workloads map[string]*informer.Informer[reload.Object]
	states    map[types.NamespacedName]*rolloutState
}

// startWatches starts the informers. Of ConfigMaps and Secrets they receive only the metadata.
func (r *Reconciler) startWatches(ctx context.Context) *watches {
	w := &watches{
		ctx: ctx, queue: r.queue,
		configs:   map[reload.Kind]*informer.Informer[reload.Config]{},
		contents:  contents{core: r.core},
		key:       keyring{secrets: r.core.Secrets(r.KeyNamespace), namespace: r.KeyNamespace},
		workloads: map[string]*informer.Informer[reload.Object]{},
		states:    map[types.NamespacedName]*rolloutState{},
	}
	w.Informers = capability.Informers{Client: r.dynamic, Synced: w.enqueueAll}
	rollouts := informer.Source{Resource: rollout.Resource, Optional: true}
	w.rollouts = capability.Watch(&w.Informers, rollouts, informer.Options[reload.Subject]{
		Summarize: informer.FromUnstructured(reload.ReadSubject),
		Inherit:   func(before, after *reload.Subject) { after.Inherit(before, time.Now()) },
		Changed: func(key types.NamespacedName, _, _ *reload.Subject) {
			w.queue.Add(reconcile.Request{NamespacedName: key})
		},
	})
	for kind, resource := range configResources {
		configs := informer.Source{Resource: resource, MetadataOnly: true}
		w.configs[kind] = capability.Watch(&w.Informers, configs, informer.Options[reload.Config]{
			Summarize: func(object metav1.Object) *reload.Config { return reload.ReadConfig(object, time.Now()) },
			Changed:   func(key types.NamespacedName, _, _ *reload.Config) { w.onConfigChange(kind, key) },
		})
	}
	w.Start(ctx)
	return w
}

func (w *watches) workloadsOf(kind string, resource schema.GroupVersionResource) *informer.Informer[reload.Object] {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.workloads[kind] == nil {
		workloads := w.Client.ListWatch(informer.Source{Resource: resource})
		w.workloads[kind] = informer.New(workloads, informer.Options[reload.Object]{
			Summarize: informer.FromUnstructured(reload.ReadObject),
			Inherit:   func(before, after *reload.Object) { after.Inherit(before, time.Now()) },
			Changed: func(key types.NamespacedName, _, _ *reload.Object) {
				w.enqueueUsers(key.Namespace, reload.Ref{Kind: reload.Kind(kind), Name: key.Name})
			},
		})
		w.workloads[kind].Start(w.ctx)
	}
	return w.workloads[kind]
}

// workloadOf returns the object that has the Rollout's pod template, or nil while that is missing.
func (w *watches) workloadOf(subject *reload.Subject, state *rolloutState) *reload.Object {
	ref := subject.Workload
	if ref == nil {
		return &subject.Object
	}
	resource, ok := ref.Resource()
	if !ok {
		return nil
	}
	w.setUses(subject, state, nil)
	return w.workloadsOf(ref.Kind, resource).Get(subject.Namespace, ref.Name)
}

// selectConfigs returns a nil entry for each existing config that the policy might select, and those that it does.
// It calls setUses before it reads the cache, so that a change in between still enqueues the Rollout.
func (w *watches) selectConfigs(
	subject *reload.Subject, state *rolloutState, policy *reload.Policy,
) (existing map[reload.Ref]*reload.Content, selected []reload.Ref) {
	// A template may refer to a config without naming it, which must not be taken for all of that kind.
	uses := slices.DeleteFunc(policy.Candidates(), func(ref reload.Ref) bool { return ref.Name == "" })
	for _, kind := range reload.Kinds {
		if policy.HasPatterns(kind) {
			uses = append(uses, reload.Ref{Kind: kind})
		}
	}
	w.setUses(subject, state, uses)

	existing = map[reload.Ref]*reload.Content{}
	consider := func(kind reload.Kind, config *reload.Config) {
		ref := reload.Ref{Kind: kind, Name: config.Name}
		if _, seen := existing[ref]; !seen && policy.Selects(kind, config) {
			selected = append(selected, ref)
		}
		existing[ref] = nil
	}
	for _, ref := range uses {
		if ref.Name == "" {
			for _, config := range w.configs[ref.Kind].In(subject.Namespace) {
				consider(ref.Kind, config)
			}
		} else if config := w.configs[ref.Kind].Get(subject.Namespace, ref.Name); config != nil {
			consider(ref.Kind, config)
		}
	}
	return existing, selected
}

func (w *watches) onConfigChange(kind reload.Kind, key types.NamespacedName) {
	if kind == reload.Secret && key == w.key.name() {
		w.enqueueAll()
	}
	changed := reload.Ref{Kind: kind, Name: key.Name}
	if w.configs[kind].Get(key.Namespace, key.Name) == nil {
		w.contents.known.Delete(contentID(key.Namespace, changed))
	}
	w.enqueueUsers(key.Namespace, changed)
}

// setUses makes changes to the given configs, and to the workload of a workloadRef, enqueue the Rollout.
func (w *watches) setUses(subject *reload.Subject, state *rolloutState, uses []reload.Ref) {
	if ref := subject.Workload; ref != nil {
		uses = append(uses, reload.Ref{Kind: reload.Kind(ref.Kind), Name: ref.Name})
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	state.uses = uses
}

func (w *watches) enqueueUsers(namespace string, changed reload.Ref) {
	covers := func(used reload.Ref) bool { return used == changed || used == reload.Ref{Kind: changed.Kind} }
	w.mu.Lock()
	defer w.mu.Unlock()
	for key, state := range w.states {
		if key.Namespace == namespace && slices.ContainsFunc(state.uses, covers) {
			w.queue.Add(reconcile.Request{NamespacedName: key})
		}
	}
}

func (w *watches) enqueueAll() { w.enqueue(w.rollouts.All()) }

func (w *watches) enqueue(subjects []*reload.Subject) {
	for _, subject := range subjects {
		w.queue.Add(reconcile.Request{NamespacedName: keyOf(subject)})
	}
}

func keyOf(subject *reload.Subject) types.NamespacedName {
	return types.NamespacedName{Namespace: subject.Namespace, Name: subject.Name}
}

// stateOf returns a state that needs no lock, because only one worker reconciles a Rollout at a time.
func (w *watches) stateOf(subject *reload.Subject) *rolloutState {
	w.mu.Lock()
	defer w.mu.Unlock()
	key := keyOf(subject)
	if known := w.states[key]; known == nil || known.uid != subject.UID {
		w.states[key] = &rolloutState{uid: subject.UID, warnings: map[string]string{}}
	}
	return w.states[key]
}

func (w *watches) forget(key types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.states, key)
}
