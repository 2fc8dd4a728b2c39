package framework

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// Tool is the path of a program that users run against the cluster.
type Tool string

// ToolAt returns the program that an environment variable names.
func ToolAt(variable string) Tool {
	GinkgoHelper()
	return Tool(requiredEnv(variable))
}

// Try runs the program and returns its standard output. An error includes its standard error.
func (t Tool) Try(ctx context.Context, args ...string) (string, error) {
	return testenv.Output(exec.CommandContext(ctx, string(t), args...))
}

// Run is Try for a command that must succeed.
func (t Tool) Run(ctx context.Context, args ...string) string {
	GinkgoHelper()
	stdout, err := t.Try(ctx, args...)
	Expect(err).NotTo(HaveOccurred())
	return stdout
}

// WriteFile writes a file for a Tool to read.
func WriteFile(path string, content []byte) {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	Expect(os.WriteFile(path, content, 0o600)).To(Succeed())
}
