package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	// longestLag is how long a heartbeat waits for pending reports, and so how far the hub can lag while it gets them.
	longestLag  = 30 * time.Second
	backlogPoll = 50 * time.Millisecond
	// errorLogPeriod is how often the reason for missing heartbeats is logged.
	errorLogPeriod = time.Minute
)

// runHeartbeats sends heartbeats until ctx ends, and logs why whenever it cannot.
func (s *session) runHeartbeats(ctx context.Context) {
	var loggedAt time.Time
	var healthy bool
	for ctx.Err() == nil {
		err := s.sendHeartbeat(ctx)
		switch {
		case err == nil && !healthy:
			log.FromContext(ctx).Info("The hub is up to date", "namespace", s.ClusterName)
			loggedAt = time.Time{}
		case err != nil && ctx.Err() == nil && time.Since(loggedAt) >= errorLogPeriod:
			log.FromContext(ctx).Error(err, "No heartbeat, so the hub will count this cluster as stale")
			loggedAt = time.Now()
		}
		healthy = err == nil
		delay := s.Heartbeat
		if !healthy {
			delay = min(delay, time.Second)
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
}

// sendHeartbeat renews the Lease only once every change so far is on the hub, because the hub takes a fresh Lease to
// mean that the reports are current.
func (s *session) sendHeartbeat(ctx context.Context) error {
	if err := errors.Join(s.sources.check(ctx), s.hubReports.Err()); err != nil {
		return err
	}
	if err := s.awaitWritten(ctx); err != nil {
		return err
	}
	if err := s.lease.renew(ctx); err != nil {
		return err
	}
	lastHeartbeat.WithLabelValues().SetToCurrentTime()
	return nil
}

// awaitWritten waits for the reports that are pending now, but not for later ones, or a busy cluster would never send
// a heartbeat.
func (s *session) awaitWritten(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, longestLag)
	defer cancel()
	select {
	case <-s.listed:
	case <-ctx.Done():
		return errors.New("the first lists of Rollouts, Workflows and reports are not all in, or the Lease is not ours yet")
	}
	start := time.Now()
	err := wait.PollUntilContextCancel(ctx, backlogPoll, true, func(context.Context) (bool, error) {
		return s.backlog.olderThan(start) == 0, nil
	})
	if err != nil {
		return fmt.Errorf("%d reports are not written yet", s.backlog.olderThan(start))
	}
	return nil
}

// backlog knows since when each report may have been out of date.
type backlog struct {
	mu      sync.Mutex
	pending map[string]pending
}

type pending struct {
	first, last time.Time
}

func (b *backlog) add(name string, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pending == nil {
		b.pending = map[string]pending{}
	}
	entry, ok := b.pending[name]
	entry.last = now
	if !ok {
		entry.first = now
	}
	b.pending[name] = entry
}

// done notes that the report was right as of the given time.
func (b *backlog) done(name string, asOf time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if entry := b.pending[name]; entry.last.Before(asOf) {
		delete(b.pending, name)
	} else {
		b.pending[name] = pending{first: asOf, last: entry.last}
	}
}

// olderThan counts the reports that have been waiting since before the given time.
func (b *backlog) olderThan(limit time.Time) (count int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, entry := range b.pending {
		if entry.first.Before(limit) {
			count++
		}
	}
	return count
}
