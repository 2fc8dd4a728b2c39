package agent

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
)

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
	reports := hub.ListWatch(informer.Source{Resource: fleet.Reports, Namespace: a.ClusterName})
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
		s.hubReports.WaitForSync(ctx))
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
