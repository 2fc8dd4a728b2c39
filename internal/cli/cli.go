// Package cli is the command line: flags, subcommands and wiring.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	// The image has no root certificates, and a public authority may have signed a cluster's.
	_ "golang.org/x/crypto/x509roots/fallback"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

// Process is what a command gets from its surroundings.
type Process struct {
	Args           []string
	Getenv         func(string) string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Main runs the command that the process was started with, and returns its exit code.
func Main() int {
	// client-go would print the server's warnings and errors as they are. The operator and the agent set a
	// logger of their own.
	klog.SetLogger(logr.Discard())
	return Run(context.Background(), Process{
		Args: os.Args[1:], Getenv: os.Getenv, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	})
}

// Run runs one command. A failure is one line on standard error, and exit code 1.
func Run(ctx context.Context, process Process) int {
	root := operatorCommand(process)
	root.AddCommand(agentCommand(process), statusCommand(process), renderCommand(process), convertCommand(process),
		adoptCommand(process), versionCommand())
	root.SilenceErrors, root.SilenceUsage = true, true
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetIn(process.Stdin)
	root.SetOut(process.Stdout)
	root.SetErr(process.Stderr)
	root.SetArgs(withTwoDashes(root, process.Args))
	if err := root.ExecuteContext(ctx); err != nil {
		_, _ = fmt.Fprintln(process.Stderr, "manager:", printable.Line(err.Error()))
		return 1
	}
	return 0
}

// withTwoDashes rewrites -flag as --flag: upstream's operator uses Go's flag package, which takes both, and pflag
// reads -flag as a row of shorthands.
func withTwoDashes(root *cobra.Command, args []string) []string {
	command := root
	rewritten := append([]string{}, args...)
	for i := 0; i < len(rewritten) && rewritten[i] != "--"; i++ {
		arg := rewritten[i]
		if !strings.HasPrefix(arg, "-") {
			named := func(sub *cobra.Command) bool { return sub.Name() == arg }
			if at := slices.IndexFunc(command.Commands(), named); at >= 0 {
				command = command.Commands()[at]
			}
			continue
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		flag := command.Flags().Lookup(name)
		if flag != nil || name == "help" {
			rewritten[i] = "--" + strings.TrimLeft(arg, "-")
		} else if len(name) == 1 {
			flag = command.Flags().ShorthandLookup(name)
		}
		if flag != nil && !hasValue && flag.NoOptDefVal == "" {
			i++ // The flag's value stays as it is.
		}
	}
	return rewritten
}
