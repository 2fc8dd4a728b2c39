package reload

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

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
	queue    workqueue.TypedInterface[reconcile.Request]
	rollouts *informer.Informer[reload.Subject]
	configs  map[reload.Kind]*informer.Informer[reload.Config]
	index    index
	contents contents
	key      keyring

	// ctx and dynamic are kept to start the informers of workloads later.
	ctx     context.Context
	dynamic informer.Client

	mu sync.Mutex
	// workloads gains an informer for a kind when the first workloadRef names that kind.
	workloads map[string]*informer.Informer[reload.Object]
	states    map[types.NamespacedName]*rolloutState
}

// startWatches starts the informers. Of ConfigMaps and Secrets they receive only the metadata.
func (r *Reconciler) startWatches(ctx context.Context) *watches {
	w := &watches{
		ctx: ctx, dynamic: r.dynamic, queue: r.queue,
		configs:   map[reload.Kind]*informer.Informer[reload.Config]{},
		index:     index{users: map[indexKey][]string{}, uses: map[types.NamespacedName][]indexKey{}},
		contents:  contents{reader: r.uncached},
		key:       keyring{client: r.uncached, namespace: r.KeyNamespace},
		workloads: map[string]*informer.Informer[reload.Object]{},
		states:    map[types.NamespacedName]*rolloutState{},
	}
	rollouts := r.dynamic.ListWatch(informer.Source{Resource: rollout.Resource, Optional: true})
	w.rollouts = informer.New(rollouts, informer.Options[reload.Subject]{
		Summarize: informer.FromUnstructured(reload.ReadSubject),
		Inherit:   func(before, after *reload.Subject) { after.Inherit(before, time.Now()) },
		Changed: func(key types.NamespacedName, _, _ *reload.Subject) {
			w.queue.Add(reconcile.Request{NamespacedName: key})
		},
		Synced: w.enqueueAll,
	})
	for kind, resource := range configResources {
		configs := r.dynamic.ListWatch(informer.Source{Resource: resource, MetadataOnly: true})
		w.configs[kind] = informer.New(configs, informer.Options[reload.Config]{
			Summarize: func(object metav1.Object) *reload.Config { return reload.ReadConfig(object, time.Now()) },
			Changed:   func(key types.NamespacedName, _, _ *reload.Config) { w.onConfigChange(kind, key) },
			Synced:    w.enqueueAll,
		})
	}

	w.rollouts.Start(ctx)
	for _, configs := range w.configs {
		configs.Start(ctx)
	}
	return w
}

func (w *watches) haveSynced() bool {
	return w.rollouts.HasSynced() && w.configs[reload.ConfigMap].HasSynced() && w.configs[reload.Secret].HasSynced()
}

func (w *watches) workloadsOf(kind string, resource schema.GroupVersionResource) *informer.Informer[reload.Object] {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.workloads[kind] == nil {
		workloads := w.dynamic.ListWatch(informer.Source{Resource: resource})
		w.workloads[kind] = informer.New(workloads, informer.Options[reload.Object]{
			Summarize: informer.FromUnstructured(reload.ReadObject),
			Inherit:   func(before, after *reload.Object) { after.Inherit(before, time.Now()) },
			Changed: func(key types.NamespacedName, _, _ *reload.Object) {
				w.enqueueUsers(indexKey{kind, key.Namespace, key.Name})
			},
		})
		w.workloads[kind].Start(w.ctx)
	}
	return w.workloads[kind]
}

// workloadOf returns the object that has the Rollout's pod template, or nil while that is missing.
func (w *watches) workloadOf(subject *reload.Subject) *reload.Object {
	ref := subject.Workload
	if ref == nil {
		return &subject.Object
	}
	resource, ok := ref.Resource()
	if !ok {
		return nil
	}
	w.index.add(keyOf(subject), indexKey{ref.Kind, subject.Namespace, ref.Name})
	return w.workloadsOf(ref.Kind, resource).Get(subject.Namespace, ref.Name)
}

// selectConfigs returns a nil entry for each existing config that the policy might select, and those that it does.
// It updates the index before it reads the cache, so that a change in between still enqueues the Rollout.
func (w *watches) selectConfigs(
	subject *reload.Subject, policy *reload.Policy,
) (existing map[reload.Ref]*reload.Content, selected []reload.Ref) {
	candidates := policy.Candidates()
	var uses []indexKey
	if ref := subject.Workload; ref != nil {
		uses = append(uses, indexKey{ref.Kind, subject.Namespace, ref.Name})
	}
	for _, ref := range candidates {
		uses = append(uses, indexKey{string(ref.Kind), subject.Namespace, ref.Name})
	}
	for _, kind := range reload.Kinds {
		if policy.HasPatterns(kind) {
			uses = append(uses, indexKey{kind: string(kind), namespace: subject.Namespace})
		}
	}
	w.index.set(keyOf(subject), uses)

	existing = map[reload.Ref]*reload.Content{}
	consider := func(kind reload.Kind, config *reload.Config) {
		ref := reload.Ref{Kind: kind, Name: config.Name}
		if _, seen := existing[ref]; !seen && policy.Selects(kind, config) {
			selected = append(selected, ref)
		}
		existing[ref] = nil
	}
	for _, ref := range candidates {
		if config := w.configs[ref.Kind].Get(subject.Namespace, ref.Name); config != nil {
			consider(ref.Kind, config)
		}
	}
	for _, kind := range reload.Kinds {
		if policy.HasPatterns(kind) {
			for _, config := range w.configs[kind].In(subject.Namespace) {
				consider(kind, config)
			}
		}
	}
	return existing, selected
}

func (w *watches) onConfigChange(kind reload.Kind, key types.NamespacedName) {
	if kind == reload.Secret && key == w.key.name() {
		w.enqueueAll()
	}
	changed := indexKey{string(kind), key.Namespace, key.Name}
	if w.configs[kind].Get(key.Namespace, key.Name) == nil {
		w.contents.known.Delete(changed)
	}
	w.enqueueUsers(changed)
	w.enqueueUsers(indexKey{kind: string(kind), namespace: key.Namespace})
}

func (w *watches) enqueueUsers(used indexKey) {
	for _, name := range w.index.usersOf(used) {
		w.queue.Add(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: used.namespace, Name: name}})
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
	w.index.set(key, nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.states, key)
}
