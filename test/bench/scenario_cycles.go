package main

import (
	"context"
	"fmt"
	"log"
	"time"
)

// warmUpCycles pay for what a process sets up only once, such as codecs and the series of metrics.
const warmUpCycles = 3 * targetsAtOnce

// measureCycles reports what the operator keeps of targets that have come and gone.
func measureCycles(ctx context.Context, r *remoteRunner) error {
	if err := r.cycle(ctx, warmUpCycles); err != nil {
		return err
	}
	// The baseline waits as long, or what expires from it would hide a leak of that size.
	before, err := r.footprintAfter(ctx, recordedEventLife)
	if err != nil {
		return err
	}
	n, start := r.options.cycles, time.Now()
	if err := r.cycle(ctx, n); err != nil {
		return err
	}
	took := time.Since(start)
	after, err := r.footprintAfter(ctx, recordedEventLife)
	if err != nil {
		return err
	}
	log.Printf("  before: %+v; after: %+v", before, after)

	name := fmt.Sprintf("%d cycles of a target, ", n)
	r.report.add(name+"goroutines left over", after.goroutines-before.goroutines, count, leftoverGoroutines)
	r.report.add(name+"live heap left over", after.liveHeap-before.liveHeap, fineMebibytes, leftoverHeap)
	r.report.add(name+"change in stacks", after.stacks-before.stacks, fineMebibytes, target{})
	r.report.add(name+"change in resident memory", after.resident-before.resident, mebibytes, target{})
	r.report.add(name+"time", took.Seconds(), seconds, target{})
	return nil
}

// cycle connects, installs, uninstalls and disconnects, n times.
func (r *remoteRunner) cycle(ctx context.Context, n int) error {
	return r.forNewTargets(ctx, n, func(ctx context.Context, name string) error {
		if err := r.addTarget(ctx, name); err != nil {
			return err
		}
		return r.removeTarget(ctx, name)
	})
}
