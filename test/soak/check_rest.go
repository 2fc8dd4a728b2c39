package main

import (
	"context"
	"errors"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const pollInterval = 200 * time.Millisecond

// A rest is a time in which the operator sends nothing, and at whose end everything has converged.
type rest struct {
	length time.Duration
	// patience is how long it may take to begin.
	patience time.Duration
	// requests returns all that the audit log has of the operator's.
	requests func() ([]testenv.Request, error)
	// unconverged is asked only after a silence, so that a state which is passing cannot satisfy it.
	unconverged func() []string
}

func (r rest) await(ctx context.Context) error {
	deadline := time.Now().Add(r.patience)
	heard, silentSince := 0, time.Now()
	for {
		if err := testenv.Pause(ctx, pollInterval); err != nil {
			return err
		}
		requests, err := r.requests()
		if err != nil {
			return err
		}
		if len(requests) > heard {
			heard, silentSince = len(requests), time.Now()
		}
		switch {
		case silentSince.After(deadline):
			var latest []string
			for _, request := range requests[max(0, heard-mostDetails):] {
				latest = append(latest, request.String())
			}
			return errors.Join(violated(goesQuiet, latest), violated(converges, r.unconverged()))
		case time.Since(silentSince) >= r.length:
			findings := r.unconverged()
			if len(findings) == 0 || time.Now().After(deadline) {
				return violated(converges, findings)
			}
		}
	}
}
