package main

import (
	"context"
	"fmt"
	"log"
)

// measureTargets errs on the high side: with one host for all, each target's cache also sees the
// installs of the others, and each repair is reported to every connection.
func measureTargets(ctx context.Context, r *remoteRunner) error {
	if err := r.cycle(ctx, warmUpCycles); err != nil {
		return err
	}
	before, err := r.footprintAfter(ctx, pingTimerLife)
	if err != nil {
		return err
	}
	n := r.options.targets
	if err := r.addTargets(ctx, n); err != nil {
		return err
	}
	after, err := r.footprintAfter(ctx, pingTimerLife)
	if err != nil {
		return err
	}
	log.Printf("  before: %+v; after: %+v", before, after)

	name := fmt.Sprintf("each of %d targets (kubeconfigs for one API server), ", n)
	r.report.add(name+"resident memory", (after.resident-before.resident)/float64(n), fineMebibytes, targetMemory)
	r.report.add(name+"live heap and stacks",
		(after.liveHeap+after.stacks-before.liveHeap-before.stacks)/float64(n), fineMebibytes, targetMemory)
	r.report.add(name+"goroutines", (after.goroutines-before.goroutines)/float64(n), meanCount, target{})
	if err := r.reportMemory(fmt.Sprintf("%d targets", len(r.host.installs)), target{}); err != nil {
		return err
	}

	times, err := r.host.timeDeploymentRepairs(ctx)
	if err != nil {
		return err
	}
	r.report.addTimes("repair on a target", times, target{}, anyRepair)
	return nil
}
