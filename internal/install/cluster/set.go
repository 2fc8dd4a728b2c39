package cluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
)

// remoteSyncTimeout is generous: the informers list one after another, over a link of any length.
const remoteSyncTimeout = time.Minute

// Set is all clusters. It watches nothing until a controller starts one of its sources.
type Set struct {
	Home    *Cluster
	Remotes *remote.Pool[*Cluster]

	start sync.Once
	stop  context.CancelFunc

	mu       sync.RWMutex
	handlers []func(Event)
}

// Event says that something has happened on a cluster.
type Event struct {
	Type EventType
	// Cluster is nil when a connection has failed.
	Cluster *Cluster
	// Ref is set for the first two types. It has no namespace when the change may concern any install.
	Ref plan.Ref
	// Users are the RolloutManagers with a hostCluster that it concerns.
	Users []client.ObjectKey
}

// EventType says what has happened.
type EventType int

const (
	// ObjectChanged is also sent when a watch has synced or failed.
	ObjectChanged EventType = iota
	// OwnObjectCreated is for a new object that has our marks.
	OwnObjectCreated
	// ConnectionChanged says that a host cluster can now be used, or no longer can.
	ConnectionChanged
	// SharedRequested asks for a reconcile of the shared objects.
	SharedRequested
	// SharedPublished says that such a reconcile has left a new SharedResult.
	SharedPublished
)

// NewSet reads the ID of the manager's cluster.
func NewSet(ctx context.Context, mgr ctrl.Manager) (*Set, error) {
	options := client.Options{Scheme: observed.NewScheme(), Mapper: observed.NewMapper()}
	homeOptions := options
	homeOptions.HTTPClient = mgr.GetHTTPClient()
	direct, err := remote.NewClient(mgr.GetConfig(), homeOptions)
	if err != nil {
		return nil, fmt.Errorf("creating a client: %w", err)
	}
	var kubeSystem corev1.Namespace
	if err := direct.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &kubeSystem); err != nil {
		return nil, fmt.Errorf("reading the cluster's ID: %w", err)
	}

	lifetime, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Set{stop: stop}
	s.Home = s.newCluster(lifetime, direct, string(kubeSystem.UID), string(kubeSystem.UID))
	// An account on a host cluster may create only the names that an install has, so it must create by apply.
	s.Home.Applier.PlainCreate = true
	s.Remotes = remote.NewPool(lifetime, options, s.attach, func(c *Cluster, users []client.ObjectKey) {
		s.publish(Event{Type: ConnectionChanged, Cluster: c, Users: users})
	})
	return s, nil
}

func (s *Set) attach(ctx context.Context, direct remote.Client, id string, users remote.Users) (*Cluster, error) {
	c := s.newCluster(ctx, direct, id, s.Home.ID)
	c.Users = users
	c.watchRequired()
	ctx, cancel := context.WithTimeout(ctx, remoteSyncTimeout)
	defer cancel()
	if err := c.waitForSync(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

// RequestShared is for an install that waits for the shared objects of its cluster, or for the home cluster's guard.
func (s *Set) RequestShared(target *Cluster) {
	s.publish(Event{Type: SharedRequested, Cluster: s.Home})
	s.publish(Event{Type: SharedRequested, Cluster: target})
}

// PublishShared stores the result of reconciling a cluster's shared objects, and announces it.
func (s *Set) PublishShared(c *Cluster, result *SharedResult) {
	c.shared.Store(result)
	s.publishFor(Event{Type: SharedPublished, Cluster: c})
}

// publishFor adds the users of the event's cluster.
func (s *Set) publishFor(event Event) {
	switch {
	case event.Cluster.IsHome():
	case event.IsOfController():
		event.Users = event.Cluster.Users("")
	default:
		event.Users = event.Cluster.Users(event.Ref.Namespace)
	}
	s.publish(event)
}

// IsOfController reports whether the event may change which Rollouts are served, and so matters in other namespaces.
func (e Event) IsOfController() bool {
	return e.Ref.Namespace != "" && (e.Ref.Kind == plan.Deployment || e.Ref.Kind == plan.Pod)
}

func (s *Set) publish(event Event) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, handle := range s.handlers {
		handle(event)
	}
}

// Handler turns an event into the requests of one controller.
type Handler[R comparable] func(context.Context, Event, workqueue.TypedRateLimitingInterface[R])

// Source delivers the events of every cluster to a controller, whose workers start once the home cluster has synced.
func Source[R comparable](s *Set, handle Handler[R]) source.TypedSyncingSource[R] {
	return eventSource[R]{set: s, handle: handle}
}

type eventSource[R comparable] struct {
	set    *Set
	handle Handler[R]
}

func (e eventSource[R]) String() string { return "installed objects" }

func (e eventSource[R]) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[R]) error {
	e.set.mu.Lock()
	e.set.handlers = append(e.set.handlers, func(event Event) { e.handle(ctx, event, queue) })
	e.set.mu.Unlock()
	e.set.start.Do(func() {
		context.AfterFunc(ctx, e.set.stop)
		e.set.Home.watchRequired()
	})
	return nil
}

func (e eventSource[R]) WaitForSync(ctx context.Context) error {
	return e.set.Home.waitForSync(ctx)
}
