package reload

import (
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// collectDelay lets one run of the collector stand for a burst of events in a namespace.
const collectDelay = time.Second

// watches is all that reload holds in memory. It is dropped when no RolloutManager has reload on.
type watches struct {
	capability.Informers
	queue, namespaces queue
	// rollouts are grouped by workloadKey, replicaSets by their Rollout's UID, and the pins among configs by namespace.
	rollouts    *informer.Informer[reload.Subject]
	replicaSets *informer.Informer[reload.ReplicaSet]
	configs     map[reload.Kind]*informer.Informer[reload.Config]
	contents    contents

	// ctx is kept to start the informers of workloads later.
	ctx context.Context

	mu sync.Mutex
	// workloads gains an informer for a kind when the first workloadRef names that kind.
	workloads map[string]*informer.Informer[reload.Object]
	// states are by namespace and name.
	states map[string]map[string]*rolloutState
}

// startWatches starts the informers. Of ConfigMaps and Secrets they receive only the metadata.
func (r *Reconciler) startWatches(ctx context.Context) *watches {
	w := &watches{
		ctx: ctx, queue: r.queue, namespaces: r.namespaces,
		configs:   map[reload.Kind]*informer.Informer[reload.Config]{},
		workloads: map[string]*informer.Informer[reload.Object]{},
		states:    map[string]map[string]*rolloutState{},
	}
	w.contents.client, w.contents.configs = r.configs, w.configs
	w.Informers = capability.Informers{Client: r.dynamic, Synced: w.enqueueAll}
	w.rollouts = capability.Watch(&w.Informers, informer.Source{Resource: rollout.Resource, Optional: true},
		informer.Options[reload.Subject]{
			Summarize: informer.FromUnstructured(reload.ReadSubject), Group: workloadKey, Changed: w.onRollout,
		})
	ofArgoRollouts := informer.Source{Resource: replicaSets, LabelSelector: rollout.LabelPodHash}
	w.replicaSets = capability.Watch(&w.Informers, ofArgoRollouts,
		informer.Options[reload.ReplicaSet]{
			Summarize: informer.FromUnstructured(func(object *unstructured.Unstructured) *reload.ReplicaSet {
				return reload.ReadReplicaSet(object, time.Now())
			}),
			Inherit: func(before, after *reload.ReplicaSet) { after.Inherit(before) },
			Group:   func(rs *reload.ReplicaSet) string { return string(rs.RolloutUID) },
			Changed: w.onReplicaSet,
		})
	for kind, resource := range configResources {
		w.configs[kind] = capability.Watch(&w.Informers, informer.Source{Resource: resource, MetadataOnly: true},
			informer.Options[reload.Config]{
				Summarize: func(object metav1.Object) *reload.Config { return reload.ReadConfig(object, time.Now()) },
				Group:     (*reload.Config).NamespaceOfPin,
				Changed: func(key types.NamespacedName, _, after *reload.Config) {
					if kind == reload.Secret && key == r.keyring.name() {
						w.enqueueAll()
					}
					w.onConfig(key.Namespace, reload.Ref{Kind: kind, Name: key.Name}, after)
				},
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
			Summarize: informer.FromUnstructured(reload.ReadObject), Synced: w.enqueueAll,
			Changed: func(key types.NamespacedName, _, _ *reload.Object) {
				w.enqueueUsers(key.Namespace, reload.Ref{Kind: reload.Kind(kind), Name: key.Name})
			},
		})
		w.workloads[kind].Start(w.ctx)
	}
	return w.workloads[kind]
}

func (w *watches) onRollout(key types.NamespacedName, before, after *reload.Subject) {
	w.queue.Add(reconcile.Request{NamespacedName: key})
	if before == nil {
		return
	}
	if ref := before.Workload; ref != nil && before.Aborted {
		// The other Rollouts of this workload may have been held for it.
		w.enqueueUsers(key.Namespace, reload.Ref{Kind: reload.Kind(ref.Kind), Name: ref.Name})
	}
	if after == nil || after.PodHash != before.PodHash {
		w.collect(key.Namespace)
	}
}

func (w *watches) onReplicaSet(key types.NamespacedName, before, after *reload.ReplicaSet) {
	for _, rs := range []*reload.ReplicaSet{before, after} {
		if rs != nil {
			w.queue.Add(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: key.Namespace, Name: rs.Rollout}})
		}
	}
	if before != nil && (after == nil || !slices.Equal(before.References(), after.References())) {
		w.collect(key.Namespace)
	}
}

func (w *watches) onConfig(namespace string, ref reload.Ref, after *reload.Config) {
	if w.config(namespace, ref) == nil {
		w.contents.known.Delete(contentID(namespace, ref))
	}
	if after != nil && after.Copy != nil {
		w.collect(namespace)
	}
	w.enqueueUsers(namespace, ref)
}

func (w *watches) collect(namespace string) {
	w.namespaces.AddAfter(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace}}, collectDelay)
}

// setUses makes changes to the given configs, and to the workload of a workloadRef, enqueue the Rollout.
func (w *watches) setUses(subject *reload.Subject, state *rolloutState, uses []reload.Ref) {
	if ref := subject.Workload; ref != nil {
		uses = append(slices.Clip(uses), reload.Ref{Kind: reload.Kind(ref.Kind), Name: ref.Name})
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	state.uses = uses
}

func (w *watches) enqueueUsers(namespace string, changed reload.Ref) {
	covers := func(used reload.Ref) bool { return used == changed || used == reload.Ref{Kind: changed.Kind} }
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, state := range w.states[namespace] {
		if slices.ContainsFunc(state.uses, covers) {
			w.queue.Add(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}})
		}
	}
}

func (w *watches) enqueueAll() {
	w.enqueueIn("")
	for _, namespace := range w.namespacesWithPins() {
		w.collect(namespace)
	}
}

// enqueueIn takes "" for all namespaces.
func (w *watches) enqueueIn(namespace string) {
	for _, subject := range w.subjectsIn(namespace) {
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
	if w.states[subject.Namespace] == nil {
		w.states[subject.Namespace] = map[string]*rolloutState{}
	}
	states := w.states[subject.Namespace]
	if known := states[subject.Name]; known == nil || known.uid != subject.UID {
		states[subject.Name] = &rolloutState{uid: subject.UID, warnings: map[string]string{}}
	}
	return states[subject.Name]
}

func (w *watches) forget(key types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.states[key.Namespace], key.Name)
	if len(w.states[key.Namespace]) == 0 {
		delete(w.states, key.Namespace)
	}
}
