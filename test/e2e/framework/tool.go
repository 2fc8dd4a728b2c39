package framework

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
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
	var stderr strings.Builder
	command := exec.CommandContext(ctx, string(t), args...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", filepath.Base(string(t)), strings.Join(args, " "), err, &stderr)
	}
	return string(stdout), err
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
