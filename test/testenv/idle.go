package testenv

import (
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

// SentinelNamespace holds the RolloutManager that AwaitIdle edits. A Recording leaves out the requests in this
// namespace, and a Proxy passes them without calling its hook.
const SentinelNamespace = "sentinel"

// AwaitIdle returns once the operator has reacted to what was written through the Client of this cluster and of
// the host clusters, and to its own writes. It fails if the operator never stops sending requests.
//
// The watches of different kinds are not ordered with each other, so it first waits until the API server's watch
// cache of each kind has the last write. It then edits a sentinel, waits for the operator to report on that edit,
// and waits for empty work queues and idle workers. It repeats this until the operator has sent no other request
// twice in a row, because an Event is sent a moment after the reconcile that recorded it.
//
// A reconcile that is scheduled for later is in no queue yet, and is not waited for.
func (c *Cluster) AwaitIdle(ctx context.Context, operator *Operator, hosts ...*Cluster) error {
	own, err := c.Record(OperatorUser)
	if err != nil {
		return err
	}
	recordings := []*Recording{own}
	for _, cluster := range append(hosts, c) {
		remote, err := cluster.Record(RemoteUser)
		if err := errors.Join(err, cluster.awaitWatchCaches(ctx)); err != nil {
			return err
		}
		recordings = append(recordings, remote)
	}

	seen := 0
	return Await(ctx, shortPoll, "the operator to be idle", func() error {
		for range 2 {
			if err := c.roundTripSentinel(ctx, operator); err != nil {
				return err
			}
			var requests []Request
			for _, recording := range recordings {
				more, err := recording.Requests()
				if err != nil {
					return err
				}
				requests = append(requests, more...)
			}
			if len(requests) > seen {
				seen = len(requests)
				return fmt.Errorf("it has sent %d requests, such as %s", seen, requests[seen-1])
			}
		}
		return nil
	})
}

// roundTripSentinel edits the sentinel, and waits until the operator has reconciled it and has nothing else to do.
// The sentinel names a host cluster in a namespace that may not do so. The operator therefore refuses it under any
// settings, installs nothing for it, and does not count it as a rival of another RolloutManager.
func (c *Cluster) roundTripSentinel(ctx context.Context, operator *Operator) error {
	sentinel := RolloutManager(SentinelNamespace, "sentinel")
	Merge(sentinel, "spec: {hostCluster: {secretRef: {name: none}}, env: [{name: EDIT, value: %q}]}", uuid.NewUUID())
	if !c.hasSentinelNamespace {
		if err := c.Client.Create(ctx, Namespace(SentinelNamespace)); err != nil {
			return err
		}
		c.hasSentinelNamespace = true
	}
	edit := client.ApplyConfigurationFromUnstructured(sentinel)
	if err := c.Client.Apply(ctx, edit, client.FieldOwner("testenv"), client.ForceOwnership); err != nil {
		return err
	}
	if err := Await(ctx, shortPoll, "the sentinel's status", func() error {
		_, err := ManagerStatus(ctx, c.Client, SentinelNamespace, sentinel.GetName())
		return err
	}); err != nil {
		return err
	}
	return Await(ctx, 2*shortPoll, "empty work queues", func() error { return operator.checkIdle(ctx) })
}

func (o *Operator) checkIdle(ctx context.Context) error {
	metrics, err := o.Metrics(ctx)
	if err != nil {
		return err
	}
	const activeWorkers = "controller_runtime_active_workers"
	// No metric tells whether a controller is still waiting for its caches.
	o.started = o.started || strings.Count(o.Log(), "Starting workers") >= len(metrics[activeWorkers])
	if !o.started {
		return errors.New("a controller has not started its workers")
	}
	queued, active := metrics.Sum("workqueue_depth"), metrics.Sum(activeWorkers)
	if queued != 0 || active != 0 {
		return fmt.Errorf("%g reconciles are queued, and %g are running", queued, active)
	}
	return nil
}

// awaitWatchCaches waits until a read from the watch cache and a read from etcd agree on the object of each kind
// that was written last. The API server hands a change to its watches as it stores it in that cache.
func (c *Cluster) awaitWatchCaches(ctx context.Context) error {
	for kind, value := range c.lastWritten.Range {
		c.lastWritten.Delete(kind)
		key := value.(*metav1.PartialObjectMetadata)
		// An object that is gone, or whose kind is no longer served, has no version.
		version := func(atLeast string) string {
			object := key.DeepCopy()
			from := &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: atLeast}}
			_ = c.Client.Get(ctx, client.ObjectKeyFromObject(key), object, from)
			return object.ResourceVersion
		}
		if err := Await(ctx, shortPoll, "the watch cache of "+key.Kind, func() error {
			stored, cached := version(""), version("0")
			if cached != stored {
				return fmt.Errorf("it has %s at version %q, not %q", key.Name, cached, stored)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// notingWrites returns a client that fills lastWritten.
func (c *Cluster) notingWrites(inner client.WithWatch) client.WithWatch {
	note := func(written any, err error) error {
		object, ok := written.(client.Object)
		if err != nil || !ok || object.GetName() == "" || object.GetNamespace() == SentinelNamespace {
			return err
		}
		kind, err := inner.GroupVersionKindFor(object)
		key := &metav1.PartialObjectMetadata{ObjectMeta: Named(object.GetNamespace(), object.GetName())}
		key.SetGroupVersionKind(kind)
		c.lastWritten.Store(kind, key)
		return err
	}
	type object = client.Object
	return interceptor.NewClient(inner, interceptor.Funcs{
		Create: func(ctx context.Context, to client.WithWatch, o object, opts ...client.CreateOption) error {
			return note(o, to.Create(ctx, o, opts...))
		},
		Update: func(ctx context.Context, to client.WithWatch, o object, opts ...client.UpdateOption) error {
			return note(o, to.Update(ctx, o, opts...))
		},
		Delete: func(ctx context.Context, to client.WithWatch, o object, opts ...client.DeleteOption) error {
			return note(o, to.Delete(ctx, o, opts...))
		},
		Patch: func(ctx context.Context, to client.WithWatch, o object, p client.Patch, opts ...client.PatchOption) error {
			return note(o, to.Patch(ctx, o, p, opts...))
		},
		Apply: func(
			ctx context.Context, to client.WithWatch, o runtime.ApplyConfiguration, opts ...client.ApplyOption,
		) error {
			return note(o, to.Apply(ctx, o, opts...))
		},
		SubResourceUpdate: func(
			ctx context.Context, to client.Client, name string, o object, opts ...client.SubResourceUpdateOption,
		) error {
			return note(o, to.SubResource(name).Update(ctx, o, opts...))
		},
	})
}
