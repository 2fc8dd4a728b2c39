package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// An observer watches the cluster past the proxy, for the whole run, and keeps every change.
type observer struct {
	mu      sync.Mutex
	objects world
	changes []change
}

func startObserver(ctx context.Context, c client.WithWatch) (*observer, error) {
	o := &observer{objects: world{}}
	for _, kind := range append([]plan.Kind{managerKind}, installKinds...) {
		gvk := kind.GVK()
		if kind == managerKind {
			gvk = v1alpha1.GroupVersion.WithKind(plan.OwnerKind)
		}
		empty, err := c.Scheme().New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		if err != nil {
			return nil, err
		}
		newList := func() client.ObjectList { return empty.DeepCopyObject().(client.ObjectList) }
		source := &toolscache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
				list := newList()
				return list, c.List(ctx, list)
			},
			WatchFuncWithContext: func(ctx context.Context, from metav1.ListOptions) (watch.Interface, error) {
				return c.Watch(ctx, newList(), &client.ListOptions{Raw: &from})
			},
		}
		// An informer would back off for longer than the operator, and miss what that does after a restart of the server.
		options := toolscache.ReflectorOptions{Name: string(kind), Backoff: &wait.Backoff{Duration: 100 * time.Millisecond}}
		go toolscache.NewReflectorWithOptions(source, nil, &feed{observer: o, kind: kind}, options).RunWithContext(ctx)
	}
	return o, nil
}

func (o *observer) world() world {
	o.mu.Lock()
	defer o.mu.Unlock()
	return maps.Clone(o.objects)
}

func (o *observer) history() []change {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.changes)
}

// A feed is the store of the reflector for one kind.
type feed struct {
	*observer
	kind plan.Kind
	// position is the version up to which everything has been seen.
	position string
}

func (f *feed) Add(item any) error    { return f.observe(item, true) }
func (f *feed) Update(item any) error { return f.observe(item, true) }
func (f *feed) Delete(item any) error { return f.observe(item, false) }
func (f *feed) Resync() error         { return nil }

func (f *feed) identify(item any) (plan.Ref, client.Object, error) {
	object, ok := item.(client.Object)
	if !ok {
		return plan.Ref{}, nil, fmt.Errorf("the watch of %s delivered a %T", f.kind, item)
	}
	return plan.Ref{Kind: f.kind, Namespace: object.GetNamespace(), Name: object.GetName()}, object, nil
}

func (f *feed) observe(item any, exists bool) error {
	ref, object, err := f.identify(item)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.position = object.GetResourceVersion()
	if exists {
		f.store(ref, object)
	} else {
		f.drop(ref)
	}
	return nil
}

// Replace dates a deletion that it finds at the earliest time possible, so that no overlap is made up.
func (f *feed) Replace(items []any, version string) error {
	listed := world{}
	for _, item := range items {
		ref, object, err := f.identify(item)
		if err != nil {
			return err
		}
		listed[ref] = object
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for ref, known := range f.objects {
		if ref.Kind == f.kind && listed.uid(ref) != known.GetUID() {
			f.drop(ref)
		}
	}
	for ref, object := range listed {
		known := f.objects[ref]
		if known == nil || known.GetResourceVersion() != object.GetResourceVersion() {
			f.store(ref, object)
		}
	}
	f.position = version
	return nil
}

func (f *feed) store(ref plan.Ref, object client.Object) {
	f.objects[ref] = object
	f.changes = append(f.changes, changeOf(ref, object))
}

func (f *feed) drop(ref plan.Ref) {
	delete(f.objects, ref)
	f.changes = append(f.changes, change{ref: ref, version: f.position, gone: true})
}
