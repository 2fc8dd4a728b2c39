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

// watches is all that reload holds in memory. It is dropped with the last grant.
type watches struct {
	queue    workqueue.TypedInterface[reconcile.Request]
	rollouts *informer.Informer[reload.Subject]
	configs  map[reload.Kind]*informer.Informer[reload.Config]
	users    index
	contents contents
	key      keyring

	startWorkloads func(kind string, resource schema.GroupVersionResource) *informer.Informer[reload.Object]

	mu sync.Mutex
	// workloads has a kind from the first workloadRef that names it.
	workloads map[string]*informer.Informer[reload.Object]
	memories  map[types.NamespacedName]*memory
}

func (r *Reconciler) startWatches(ctx context.Context) *watches {
	w := &watches{
		queue: r.Queue, configs: map[reload.Kind]*informer.Informer[reload.Config]{}, key: keyring{client: r.Client, namespace: r.KeyNamespace},
		workloads: map[string]*informer.Informer[reload.Object]{}, memories: map[types.NamespacedName]*memory{},
	}
	w.rollouts = informer.New(r.Dynamic.ListWatch(informer.Source{Resource: rollout.Resource, Optional: true}), informer.Options[reload.Subject]{
		Summarize: informer.FromUnstructured(reload.ReadSubject),
		Inherit:   func(before, after *reload.Subject) { after.Inherit(before, time.Now()) },
		Changed: func(key types.NamespacedName, _, _ *reload.Subject) {
			w.queue.Add(reconcile.Request{NamespacedName: key})
		},
		Synced: w.wakeAll,
	})
	for kind, resource := range configResources {
		w.configs[kind] = informer.New(r.Dynamic.ListWatch(informer.Source{Resource: resource, MetadataOnly: true}), informer.Options[reload.Config]{
			Summarize: func(object metav1.Object) *reload.Config { return reload.ReadConfig(object, time.Now()) },
			Changed:   func(key types.NamespacedName, _, _ *reload.Config) { w.configChanged(kind, key) },
			Synced:    w.wakeAll,
		})
	}
	w.startWorkloads = func(kind string, resource schema.GroupVersionResource) *informer.Informer[reload.Object] {
		workloads := informer.New(r.Dynamic.ListWatch(informer.Source{Resource: resource}), informer.Options[reload.Object]{
			Summarize: informer.FromUnstructured(reload.ReadObject),
			Inherit:   func(before, after *reload.Object) { after.Inherit(before, time.Now()) },
			Changed:   func(key types.NamespacedName, _, _ *reload.Object) { w.wakeUsers(use{kind, key.Namespace, key.Name}) },
		})
		workloads.Start(ctx)
		return workloads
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
		w.workloads[kind] = w.startWorkloads(kind, resource)
	}
	return w.workloads[kind]
}

func (w *watches) configChanged(kind reload.Kind, key types.NamespacedName) {
	if kind == reload.Secret && key == w.key.name() {
		w.wakeAll()
	}
	changed := use{string(kind), key.Namespace, key.Name}
	if w.configs[kind].Get(key.Namespace, key.Name) == nil {
		w.contents.forget(changed)
	}
	w.wakeUsers(changed)
	w.wakeUsers(use{kind: string(kind), namespace: key.Namespace})
}

func (w *watches) wakeUsers(used use) {
	for _, name := range w.users.of(used) {
		w.queue.Add(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: used.namespace, Name: name}})
	}
}

func (w *watches) wakeAll() { w.wake(w.rollouts.All()) }

func (w *watches) wake(subjects []*reload.Subject) {
	for _, subject := range subjects {
		w.queue.Add(reconcile.Request{NamespacedName: keyOf(subject)})
	}
}

func keyOf(subject *reload.Subject) types.NamespacedName {
	return types.NamespacedName{Namespace: subject.Namespace, Name: subject.Name}
}

// memoryOf returns what only the worker that has this Rollout may touch.
func (w *watches) memoryOf(subject *reload.Subject) *memory {
	w.mu.Lock()
	defer w.mu.Unlock()
	key := keyOf(subject)
	if known := w.memories[key]; known == nil || known.uid != subject.UID {
		w.memories[key] = &memory{uid: subject.UID}
	}
	return w.memories[key]
}

func (w *watches) forget(key types.NamespacedName) {
	w.users.set(key, nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.memories, key)
}
