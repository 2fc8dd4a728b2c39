package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/pause"
)

const (
	// longestLag is how long a heartbeat waits for the reports, and so how old the state is that it vouches for.
	longestLag  = 30 * time.Second
	backlogPoll = 50 * time.Millisecond
	// errorLogPeriod is how often a silence is explained.
	errorLogPeriod = time.Minute
)

// runHeartbeats sends heartbeats until ctx ends, and logs why whenever it cannot.
func (s *session) runHeartbeats(ctx context.Context) {
	var complained time.Time
	for beating, next := false, time.Duration(0); pause.For(ctx, next) == nil; {
		err := s.sendHeartbeat(ctx)
		switch {
		case err == nil && !beating:
			log.FromContext(ctx).Info("The hub is up to date", "namespace", s.ClusterName)
			complained = time.Time{}
		case err != nil && ctx.Err() == nil && time.Since(complained) >= errorLogPeriod:
			log.FromContext(ctx).Error(err, "No heartbeat, so the hub will count this cluster as stale")
			complained = time.Now()
		}
		if beating, next = err == nil, s.Heartbeat; !beating {
			next = min(next, time.Second)
		}
	}
}

// sendHeartbeat renews the Lease once everything that has happened so far is on the hub, which believes the reports
// for as long as it hears that.
func (s *session) sendHeartbeat(ctx context.Context) error {
	if err := errors.Join(s.sources.check(ctx), s.hubReports.Err()); err != nil {
		return err
	}
	if err := s.awaitWritten(ctx); err != nil {
		return err
	}
	if err := s.renew(ctx); err != nil {
		return fmt.Errorf("renewing the Lease on the hub: %w", err)
	}
	lastHeartbeat.WithLabelValues().SetToCurrentTime()
	return nil
}

// awaitWritten does not wait for changes that come meanwhile, or a busy cluster would never be heard.
func (s *session) awaitWritten(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, longestLag)
	defer cancel()
	select {
	case <-s.listed:
	case <-ctx.Done():
		return errors.New("the first lists of Rollouts, Workflows and reports are not all in")
	}
	for start := time.Now(); ; {
		late := s.backlog.olderThan(start)
		if late == 0 {
			return nil
		}
		if pause.For(ctx, backlogPoll) != nil {
			return fmt.Errorf("%d reports are not written yet", late)
		}
	}
}

// renew applies, which RBAC can limit to the Lease's name even when it creates it.
func (s *session) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	lease := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{
		"holderIdentity": s.Identity, "renewTime": time.Now().UTC().Format(metav1.RFC3339Micro),
	}}}
	lease.SetGroupVersionKind(coordinationv1.SchemeGroupVersion.WithKind("Lease"))
	lease.SetName(v1alpha1.AgentLease)
	_, err := s.hub.Objects.Resource(coordinationv1.SchemeGroupVersion.WithResource("leases")).Namespace(s.ClusterName).
		Apply(ctx, v1alpha1.AgentLease, lease, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	return err
}
