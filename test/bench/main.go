// Command bench measures the operator, as a process under its shipped role, against a real API
// server with no node. It exits with 1 if a figure misses its target. docs/performance.md has the
// method. It needs Linux, and reads:
//
//	KUBEBUILDER_ASSETS  a directory with etcd and kube-apiserver
//	MANAGER             the operator; built on the spot if unset
//	BENCH_OPERATOR      another binary to measure in its place
package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func main() { testenv.Main(run) }

func run(ctx context.Context) error {
	opts, err := parseOptions(os.Args[1:])
	if err != nil {
		return err
	}
	binary := cmp.Or(os.Getenv("BENCH_OPERATOR"), os.Getenv("MANAGER"))
	if binary != "" {
		copied, err := copyBinary(binary)
		if err != nil {
			return err
		}
		defer os.Remove(copied)
		if err := os.Setenv("MANAGER", copied); err != nil {
			return err
		}
	}

	results := &report{}
	err = runScenarios(ctx, opts, results)
	return errors.Join(err, results.print(os.Stdout), results.verdict())
}

// copyBinary writes the file in small pieces, as unpacking an image does. Of the file that the linker itself wrote,
// Linux maps up to 7 MiB more, which no pod would see.
func copyBinary(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp("", "manager-")
	if err != nil {
		return "", err
	}
	for chunk := range slices.Chunk(content, 32<<10) {
		if _, err := file.Write(chunk); err != nil {
			return "", errors.Join(err, file.Close())
		}
	}
	return file.Name(), errors.Join(file.Chmod(0o700), file.Close())
}
