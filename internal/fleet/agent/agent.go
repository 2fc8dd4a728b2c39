// Package agent copies the state of a cluster's Rollouts and Workflows into that cluster's namespace on a hub.
// It only reads its own cluster, and only dials out.
package agent

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
)

// +kubebuilder:rbac:groups=argoproj.io,resources=rollouts;workflows,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=rollouts.argoproj.io;workflows.argoproj.io,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=deployments;replicasets,verbs=get
// +kubebuilder:rbac:groups="",resources=podtemplates,verbs=get

// credentialPoll is how often the hub's kubeconfig is read again.
const credentialPoll = 2 * time.Second

// Agent reports on one cluster.
type Agent struct {
	// Local is the agent's own cluster.
	Local informer.Client
	// Hub is the credential to start with. Its file is read again when it changes.
	Hub *Credential
	// ClusterName is the namespace on the hub.
	ClusterName string
	Heartbeat   time.Duration
	// Identity names this process in the heartbeat.
	Identity string
}

// Start reports until ctx ends. Each credential gets a session of its own, so that nothing of the old one lingers.
func (a *Agent) Start(ctx context.Context) error {
	var current atomic.Pointer[session]
	local := watchSources(ctx, a.Local, func(name string) {
		if s := current.Load(); s != nil {
			s.enqueue(name)
		}
	})
	credential := a.Hub
	for ctx.Err() == nil {
		s := newSession(a, local, credential.client)
		current.Store(s)
		sessionCtx, stop := context.WithCancel(ctx)
		var running sync.WaitGroup
		running.Go(func() { s.run(sessionCtx) })
		next := awaitRotation(ctx, credential)
		stop()
		running.Wait()
		credential.close()
		credential = next
	}
	return nil
}

// awaitRotation keeps the old credential for as long as the new one cannot be read.
func awaitRotation(ctx context.Context, old *Credential) (next *Credential) {
	var lastError string
	_ = wait.PollUntilContextCancel(ctx, credentialPoll, false, func(ctx context.Context) (bool, error) {
		var err error
		next, err = old.reloadIfChanged()
		switch {
		case err != nil && err.Error() != lastError:
			lastError = err.Error()
			log.FromContext(ctx).Error(err, "Keeping the previous credential for the hub")
		case next != nil:
			log.FromContext(ctx).Info("The hub's kubeconfig has changed")
		}
		return next != nil, nil
	})
	return next
}

const (
	workers     = 4
	callTimeout = 10 * time.Second
	// firstRetry is also how long a worker sleeps after any failure, so that a hub that is down gets a few requests a
	// second, however many reports are waiting.
	firstRetry   = 250 * time.Millisecond
	longestRetry = 10 * time.Second
)

// session keeps the hub's reports equal to the sources', with one credential.
type session struct {
	*Agent
	sources    *sources
	hub        informer.Client
	hubReports *informer.Informer[hubReport]
	lease      lease
	// queue has names of reports.
	queue   workqueue.TypedRateLimitingInterface[string]
	backlog backlog
	// listed is closed once the backlog has every report of both sides.
	listed chan struct{}
}

func newSession(a *Agent, local *sources, hub informer.Client) *session {
	limiter := workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstRetry, longestRetry)
	s := &session{
		Agent: a, sources: local, hub: hub,
		queue: workqueue.NewTypedRateLimitingQueue(limiter), listed: make(chan struct{}),
	}
	s.lease.session = s
	reports := hub.ListWatch(informer.Source{Resource: fleet.Reports, Namespace: a.ClusterName, PageSize: 200})
	s.hubReports = informer.New(reports, informer.Options[hubReport]{
		Summarize: informer.FromUnstructured(readHubReport),
		Changed:   func(key types.NamespacedName, _, _ *hubReport) { s.enqueue(key.Name) },
	})
	return s
}

func (s *session) enqueue(name string) {
	s.backlog.add(name, time.Now())
	s.queue.Add(name)
}

func (s *session) enqueueAll() {
	for _, report := range slices.Concat(s.sources.rollouts.All(), s.sources.workflows.All()) {
		s.enqueue(fleet.ReportName(report.Source))
	}
	for _, report := range s.hubReports.All() {
		s.enqueue(report.name)
	}
}

// run writes nothing until both sides are listed, since a source that is not listed yet would be taken for deleted.
func (s *session) run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	defer s.queue.ShutDown()

	s.hubReports.Start(ctx)
	running.Go(func() { s.runHeartbeats(ctx) })
	err := errors.Join(s.sources.rollouts.WaitForSync(ctx), s.sources.workflows.WaitForSync(ctx),
		s.hubReports.WaitForSync(ctx), s.lease.await(ctx))
	if err != nil {
		return
	}
	s.enqueueAll()
	close(s.listed)
	for range workers {
		running.Go(func() { wait.UntilWithContext(ctx, s.writeUntilFailure, firstRetry) })
	}
	<-ctx.Done()
}

func (s *session) writeUntilFailure(ctx context.Context) {
	for {
		name, closed := s.queue.Get()
		if closed || ctx.Err() != nil {
			return
		}
		started := time.Now()
		if err := s.reconcile(ctx, name); err != nil {
			if s.queue.NumRequeues(name) == 0 && ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "Cannot write a report, and will keep trying", "report", name)
			}
			s.queue.AddRateLimited(name)
			s.queue.Done(name)
			return
		}
		s.queue.Forget(name)
		s.backlog.done(name, started)
		s.queue.Done(name)
	}
}

// Both are vectors, which export nothing until they are used, so that the operator does not export them too.
var (
	reportWrites = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "rolloutmanager_agent_report_writes_total",
		Help: "Writes of WorkloadReports on the hub.",
	}, []string{"verb", "result"})
	lastHeartbeat = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "rolloutmanager_agent_last_heartbeat_timestamp_seconds",
		Help: "When the agent last told the hub that its reports are up to date.",
	}, nil)
)
