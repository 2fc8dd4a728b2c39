package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	faultsPerRound = 100
	// A later event often repairs what a fault broke, so the checks come this often.
	faultsPerBatch = 34
	// mostArmed faults wait for a request at once, so that one can hit the recovery from another.
	mostArmed = 4
	// pace is the pause after each action of a user's.
	pace = 25 * time.Millisecond
	// shortRest comes before each check but the last.
	shortRest = time.Second
)

// playRounds changes the operator's scope from each round to the next. The installs stay.
func (r *runner) playRounds(ctx context.Context) error {
	random := r.random(0)
	faults, rounds := drawFaults(random, r.options.faults), max(2, r.options.faults/faultsPerRound)
	r.user.namespaceScoped = chance(random, 50)
	for i := range rounds {
		r.user.namespaceScoped = !r.user.namespaceScoped
		log.Printf("round %d of %d, with namespaceScoped=%t", i+1, rounds, r.user.namespaceScoped)
		silence := shortRest
		if i == rounds-1 {
			silence = r.options.quiet
		}
		if err := r.playRound(ctx, faults[i*len(faults)/rounds:(i+1)*len(faults)/rounds], silence); err != nil {
			return err
		}
		if err := r.operator().Stop(); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) playRound(ctx context.Context, faults []fault, silence time.Duration) error {
	if err := r.startOperator(ctx); err != nil {
		return err
	}
	for some := range slices.Chunk(faults, faultsPerBatch) {
		if err := r.injectBatch(ctx, some); err != nil {
			return err
		}
		// Nothing is touched before this check, since any event could wake an operator that has lost track.
		if err := r.check(ctx, shortRest); err != nil {
			return err
		}
	}
	if err := r.user.correctSpecs(ctx); err != nil {
		return err
	}
	return r.check(ctx, silence)
}

// injectBatch lets users act until each fault has hit.
func (r *runner) injectBatch(ctx context.Context, faults []fault) error {
	for lastProgress := time.Now(); time.Since(lastProgress) < r.options.patience; {
		hits, pending := r.injector.progress()
		for _, kind := range hits {
			r.report.faults[string(kind)]++
			lastProgress = time.Now()
		}
		err := r.revive(ctx)
		if err != nil || pending+len(faults) == 0 {
			return err
		}
		if pending < mostArmed && len(faults) > 0 {
			if err := r.inject(ctx, faults[0]); err != nil {
				return err
			}
			faults, lastProgress = faults[1:], time.Now()
		}
		r.injector.provoke()
		if err := errors.Join(r.user.act(ctx, r.report.actions), testenv.Pause(ctx, pace)); err != nil {
			return err
		}
	}
	return violated(converges, []string{
		fmt.Sprintf("for %s users made changes, and the operator sent nothing that a fault could hit", r.options.patience),
	})
}

func (r *runner) inject(ctx context.Context, f fault) error {
	if f.kind != serverRestart {
		r.injector.arm(f)
		return nil
	}
	if err := r.cluster.RestartAPIServer(ctx); err != nil {
		return err
	}
	r.report.faults[string(f.kind)]++
	return nil
}

// revive replaces an operator that a fault has killed. Users do not wait for that.
func (r *runner) revive(ctx context.Context) error {
	if !r.injector.killed() {
		return r.checkAlive()
	}
	for range r.user.random.IntN(10) {
		if err := r.user.act(ctx, r.report.actions); err != nil {
			return err
		}
	}
	return r.startOperator(ctx)
}

// check waits for a rest, and checks every promise.
func (r *runner) check(ctx context.Context, silence time.Duration) error {
	recording, err := r.cluster.Record(testenv.OperatorUser)
	if err != nil {
		return err
	}
	var installs int
	restless := rest{
		length: silence, patience: r.options.patience, requests: recording.Requests,
		unconverged: func() (findings []string) {
			installs, findings = r.expectation.measure(r.observer.world())
			return findings
		},
	}.await(ctx)

	history := r.observer.history()
	r.report.changes = len(history)
	if err := errors.Join(restless, r.checkAlive(),
		violated(losesNone, r.user.userObjects.lost(r.observer.world())), violated(oneHolder,
			twoHolders(history))); err != nil {
		return err
	}
	r.report.installs += installs
	return nil
}
