package main

import (
	"context"
	"fmt"
	"log"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func measureRestart(ctx context.Context, r *runner) error {
	cost, err := r.restartOperator(ctx)
	if err != nil {
		return err
	}
	size := len(r.installs)
	name := fmt.Sprintf("restart with %d, ", size)
	r.report.add(name+"writes", cost.count(testenv.Request.IsWrite), count, restartWrites)
	r.report.add(name+"all requests", float64(len(cost.requests)), count, target{})
	r.report.add(name+"CPU until at rest", cost.cpu.Seconds(), seconds, target{})
	if err := r.reportMemory(fmt.Sprintf("%d installs, after a restart", size), installsMemory[size]); err != nil {
		return err
	}
	// An operator that never got to work would send no writes either.
	_, err = r.timeRepair(ctx, deploymentIn(r.installs[size-1]))
	return err
}

// restartOperator returns what the new process did until it came to rest. It logs the writes, as none is due.
func (r *runner) restartOperator(ctx context.Context) (cost usage, err error) {
	if err := r.operator.Stop(); err != nil {
		return cost, err
	}
	recording, err := r.cluster.Record(testenv.OperatorUser)
	if err != nil {
		return cost, err
	}
	if err := r.startOperator(ctx, r.scope); err != nil {
		return cost, err
	}
	cost.requests, err = recording.Requests()
	if err != nil {
		return cost, err
	}
	for _, request := range cost.requests {
		if request.IsWrite() {
			log.Printf("  %s", request)
		}
	}
	cost.cpu, err = r.cpuTime()
	return cost, err
}
