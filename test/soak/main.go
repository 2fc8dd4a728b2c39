// Command soak runs the operator through a seeded series of faults while users keep changing things,
// and exits with 1 if it breaks a promise. README.md lists both. It reads:
//
//	KUBEBUILDER_ASSETS  a directory with etcd and kube-apiserver
//	MANAGER             the operator; built on the spot if unset
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func main() { testenv.Main(run) }

func run(ctx context.Context) error {
	opts, err := parseOptions(os.Args[1:])
	if err != nil {
		return err
	}

	fmt.Printf("Seed %d, %d faults\n", opts.seed, opts.faults)
	results := &report{faults: tally{}, actions: tally{}}
	err = soak(ctx, opts, results)
	results.print(os.Stdout)
	if err != nil {
		return fmt.Errorf("FAILED with -seed %d -faults %d\n%w", opts.seed, opts.faults, err)
	}
	fmt.Println(
		"\nPassed: every install converged, nothing of a user's was lost, there were never two holders, " +
			"and the operator went quiet.")
	return nil
}
