package main

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const reactionTimeout = 2 * time.Minute

// ref names an object, to be read, deleted or watched.
type ref struct {
	apiVersion, kind, namespace, name string
}

func (o ref) String() string { return o.kind + " " + o.name }

func (o ref) object() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(o.apiVersion)
	object.SetKind(o.kind)
	object.SetNamespace(o.namespace)
	object.SetName(o.name)
	return object
}

func deploymentIn(namespace string) ref { return ref{"apps/v1", "Deployment", namespace, appName} }

// timeReaction returns the time from the start of act until a watch shows that the object has
// reacted. It includes act's own request and the delivery of both watch events.
// With no name, any object of the kind may react.
func (r *runner) timeReaction(
	ctx context.Context, watched ref, act func() error, reacted func(*unstructured.Unstructured) bool,
) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, reactionTimeout)
	defer cancel()
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion(watched.apiVersion)
	list.SetKind(watched.kind + "List")
	options := []client.ListOption{fromWatchCache(), client.InNamespace(watched.namespace)}
	if watched.name != "" {
		options = append(options, client.MatchingFields{"metadata.name": watched.name})
	}
	events, err := r.cluster.Client.Watch(ctx, list, options...)
	if err != nil {
		return 0, err
	}
	defer events.Stop()

	start := time.Now()
	if err := act(); err != nil {
		return 0, err
	}
	if _, err := watchtools.UntilWithoutRetry(ctx, events, func(event watch.Event) (bool, error) {
		object, ok := event.Object.(*unstructured.Unstructured)
		return ok && event.Type != watch.Deleted && reacted(object), nil
	}); err != nil {
		return 0, fmt.Errorf("waiting for the %s: %w", watched, err)
	}
	return time.Since(start), nil
}

// fromWatchCache keeps the benchmark's own watches from loading etcd.
func fromWatchCache() client.ListOption {
	return &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
}

// timeSamples calls timed once for each sample, one after the other, each time for another install.
func (r *runner) timeSamples(timed func(namespace string) (time.Duration, error)) ([]time.Duration, error) {
	times := make([]time.Duration, r.options.samples)
	for i := range times {
		var err error
		times[i], err = timed(r.sample(i))
		if err != nil {
			return nil, err
		}
	}
	return times, nil
}
