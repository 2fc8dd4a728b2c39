package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/procfs"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	restPeriod = 2 * time.Second
	// restCPU allows for the runtime's background work, and for the kernel's 10 ms ticks.
	restCPU     = 25 * time.Millisecond
	restTimeout = 10 * time.Minute
)

// usage is what the operator did during some work.
type usage struct {
	cpu      time.Duration
	requests []testenv.Request
}

func (u usage) count(wanted func(testenv.Request) bool) (n float64) {
	for _, request := range u.requests {
		if wanted(request) {
			n++
		}
	}
	return n
}

// usageDuring runs work, and returns what the operator did meanwhile.
func (r *runner) usageDuring(work func() error) (usage, error) {
	recording, err := r.cluster.Record(testenv.OperatorUser)
	if err != nil {
		return usage{}, err
	}
	before, err := r.cpuTime()
	if err != nil {
		return usage{}, err
	}
	if err := work(); err != nil {
		return usage{}, err
	}
	after, err := r.cpuTime()
	if err != nil {
		return usage{}, err
	}
	requests, err := recording.Requests()
	return usage{cpu: after - before, requests: requests}, err
}

// costOf also counts what the operator does after work returns, such as Events and further reconciles.
func (r *runner) costOf(ctx context.Context, work func() error) (usage, error) {
	return r.usageDuring(func() error {
		if err := work(); err != nil {
			return err
		}
		return r.awaitRest(ctx)
	})
}

// awaitRest judges from outside the process, so that it works for any binary.
func (r *runner) awaitRest(ctx context.Context) error {
	var last usage
	for deadline := time.Now().Add(restTimeout); time.Now().Before(deadline); {
		var err error
		last, err = r.usageDuring(func() error { return testenv.Pause(ctx, restPeriod) })
		if err != nil {
			return err
		}
		if len(last.requests) == 0 && last.cpu <= restCPU {
			return nil
		}
	}
	return fmt.Errorf("after %s the operator still sends %d requests and uses %s of CPU in %s",
		restTimeout, len(last.requests), last.cpu, restPeriod)
}

// cpuTime is the operator's user and system time so far.
func (r *runner) cpuTime() (time.Duration, error) {
	process, err := r.process()
	if err != nil {
		return 0, err
	}
	return cpuTimeOf(process.PID)
}

func cpuTimeOf(pid int) (time.Duration, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return time.Duration(stat.CPUTime() * float64(time.Second)), err
}

// reportMemory adds the operator's resident memory, and holds its peak to the same target.
func (r *runner) reportMemory(situation string, goal target) error {
	process, err := r.process()
	if err != nil {
		return err
	}
	status, err := process.NewStatus()
	if err != nil {
		return err
	}
	r.report.add("memory, "+situation, float64(status.VmRSS)/(1<<20), mebibytes, goal)
	r.report.add("peak memory, "+situation, float64(status.VmHWM)/(1<<20), mebibytes, goal)
	return nil
}

func (r *runner) process() (procfs.Proc, error) {
	if r.operator.Exited() {
		return procfs.Proc{}, errors.New("the operator has exited")
	}
	return procfs.NewProc(r.operator.PID())
}
