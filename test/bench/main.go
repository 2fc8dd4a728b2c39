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
	"os"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func main() { testenv.Main(run) }

func run(ctx context.Context) error {
	opts, err := parseOptions(os.Args[1:])
	if err != nil {
		return err
	}
	other := os.Getenv("BENCH_OPERATOR")
	if other != "" {
		if err := os.Setenv("MANAGER", other); err != nil {
			return err
		}
	}

	results := &report{}
	err = runScenarios(ctx, opts, results)
	return errors.Join(err, results.print(os.Stdout), results.verdict())
}
