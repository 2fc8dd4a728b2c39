// Command demo shows the operator at work on a private control plane with a simulated node. It
// needs no root, container runtime or cluster. Run it with "make demo", which sets:
//
//	KUBEBUILDER_ASSETS   a directory with etcd, kubectl and the three control plane programs
//	ROLLOUTS_CONTROLLER  the Argo Rollouts controller
//	MANAGER              the operator; built on the spot if unset
//	KEEP                 1 leaves everything running in the background
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintf(os.Stderr, "\nThe demo did not finish: %v\n", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A reader that leaves early, such as head, must not end the demo before it has cleaned up.
	signal.Ignore(syscall.SIGPIPE)

	keep, err := keepRequested()
	if err != nil {
		return err
	}
	caller := waitingCaller()
	if keep && caller == nil {
		return runDetached(ctx)
	}

	d, err := newDemo()
	if err != nil {
		return err
	}
	err = d.play(ctx)
	if err == nil && caller != nil {
		d.explainKeeping()
		err = caller.release()
		if err == nil {
			<-ctx.Done()
		}
	}
	if err != nil && ctx.Err() == nil {
		err = d.withLogs(err)
	}
	return errors.Join(err, d.cleanUp())
}

func keepRequested() (bool, error) {
	value := os.Getenv("KEEP")
	if value == "" {
		return false, nil
	}
	keep, err := strconv.ParseBool(value)
	if err != nil {
		return false, fmt.Errorf("KEEP is %q, but must be 1 or 0", value)
	}
	return keep, nil
}
