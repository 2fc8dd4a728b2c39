package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// betweenEdits keeps the edits a small part of the load.
const betweenEdits = 250 * time.Millisecond

// measureBurst doubles the installs, and edits the old ones until the new ones are Reconciled.
func measureBurst(ctx context.Context, r *runner) error {
	old := r.installs
	namespaces, err := r.createNamespaces(ctx, len(old))
	if err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	burst, end := context.WithCancel(ctx)
	group.Go(func() error {
		defer end()
		_, err := r.install(ctx, namespaces)
		return err
	})
	var delays []time.Duration
	group.Go(func() error {
		for i := 0; ; i++ {
			delay, err := r.timeEdit(ctx, old[i%len(old)])
			delays = append(delays, delay)
			ended := testenv.Pause(burst, betweenEdits) != nil
			if ended || err != nil {
				return err
			}
		}
	})
	if err := group.Wait(); err != nil {
		return err
	}
	r.report.addTimes(fmt.Sprintf("delay of an edit during %d new installs", len(namespaces)), delays,
		target{}, burstDelay)
	return nil
}
