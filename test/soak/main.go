// Command soak runs the operator through a seeded series of faults while users keep changing things,
// and exits with 1 if it breaks a promise. README.md lists both. It reads:
//
//	KUBEBUILDER_ASSETS  a directory with etcd and kube-apiserver
//	MANAGER             the operator; built on the spot if unset
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

func main() {
	log.SetFlags(log.Ltime)
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	if err := run(); err != nil {
		fmt.Fprintf(os.Stderr, "\n%v\n", err)
		os.Exit(1)
	}
}

func run() error {
	opts, err := parseOptions(os.Args[1:])
	if errors.Is(err, flag.ErrHelp) {
		return nil
	}
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	fmt.Printf("Seed %d, %d faults\n", opts.seed, opts.faults)
	results := &report{faults: tally{}, actions: tally{}}
	err = soak(ctx, opts, results)
	results.print(os.Stdout)
	if err != nil {
		return fmt.Errorf("FAILED with -seed %d -faults %d\n%w", opts.seed, opts.faults, err)
	}
	fmt.Println("\nPassed: every install converged, nothing of a user's was lost, there were never two holders, and the operator went quiet.")
	return nil
}
