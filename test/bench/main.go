// Command bench measures the operator, as a process under its shipped role, against a real API
// server with no node. It exits with 1 if a figure misses its target. docs/performance.md has the
// method. It needs Linux, and reads:
//
//	KUBEBUILDER_ASSETS  a directory with etcd and kube-apiserver
//	MANAGER             the operator; built on the spot if unset
//	BENCH_OPERATOR      another binary to measure in its place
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
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

func main() {
	log.SetFlags(log.Ltime)
	ctrllog.SetLogger(logr.Discard())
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
	if other := os.Getenv("BENCH_OPERATOR"); other != "" {
		if err := os.Setenv("MANAGER", other); err != nil {
			return err
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	results := &report{}
	err = runScenarios(ctx, opts, results)
	return errors.Join(err, results.print(os.Stdout), results.verdict())
}
