package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// idlePeriod is longer than the operator's longest retry delay, so a slow loop would show.
const idlePeriod = 35 * time.Second

func measureIdle(ctx context.Context, r *runner) error {
	idle, err := r.usageDuring(func() error { return testenv.Pause(ctx, idlePeriod) })
	if err != nil {
		return err
	}
	// Every watch expires after some minutes, and any client has to open it again.
	requests := slices.DeleteFunc(idle.requests, func(request testenv.Request) bool { return request.Verb == "watch" })
	name := fmt.Sprintf("idle for %s with %d, ", idlePeriod, len(r.installs))
	r.report.add(name+"requests other than watches", float64(len(requests)), count, idleRequests)
	r.report.add(name+"CPU", inMilliseconds(idle.cpu), milliseconds, target{})
	return nil
}
