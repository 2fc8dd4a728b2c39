// Package cli is the command line: flags, subcommands and wiring.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/roots"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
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
	// client-go would print the server's warnings and errors as they are. The commands that keep running set a
	// logger of their own.
	klog.SetLogger(logr.Discard())
	return Run(context.Background(), Process{
		Args: os.Args[1:], Getenv: os.Getenv, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	})
}

// Run runs one command. A failure is one line on standard error, and exit code 1.
func Run(ctx context.Context, process Process) int {
	root := operatorCommand(process)
	root.AddCommand(agentCommand(process), loginCommand(process), statusCommand(process), renderCommand(process),
		convertCommand(process), adoptCommand(process), joinCommand(process), leaveCommand(process), versionCommand())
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

// The Makefile and the Dockerfile set these with -ldflags -X. After a plain go install, Go's own
// record of the build stands in.
var version, commit string

func buildName() string {
	name, revision := version, commit
	if info, ok := debug.ReadBuildInfo(); ok {
		name = cmp.Or(name, info.Main.Version)
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = cmp.Or(revision, setting.Value)
			}
		}
	}
	return fmt.Sprintf("%s (commit %s, %s, %s/%s)",
		cmp.Or(name, "(devel)"), cmp.Or(revision, "unknown"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the build, and the version of Argo Rollouts that it installs by default",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(command.OutOrStdout(), "argo-rollouts-manager %s, for Argo Rollouts %s\n",
				buildName(), settings.DefaultVersion)
			return err
		},
	}
}

// readFile parses a file, or standard input for "-". It also returns the name that messages give it.
func readFile[T any](
	process Process, path string, parse func(io.Reader) (T, error),
) (name string, content T, err error) {
	name, source := "standard input", io.NopCloser(process.Stdin)
	if path != "-" {
		name = path
		source, err = os.Open(path)
	}
	if err == nil {
		content, err = parse(source)
		err = errors.Join(err, source.Close())
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return name, content, err
}

const kubeconfigUsage = "Kubeconfig `file`. The default is KUBECONFIG, or else ~/.kube/config."

// clusterFlags are shared by the commands that a person runs against a cluster.
type clusterFlags struct {
	kubeconfig, context string
}

func (f *clusterFlags) bind(set *pflag.FlagSet) {
	set.StringVar(&f.kubeconfig, "kubeconfig", "", kubeconfigUsage)
	set.StringVar(&f.context, "context", "", "Context of the kubeconfig, in place of its current one.")
}

// connect finds the cluster as kubectl does, and makes a client for it.
func connect[T any](f clusterFlags, newClient func(*rest.Config, *http.Client) (T, error)) (none T, _ error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	// The migration rules would copy an old kubeconfig within the user's home directory.
	rules.MigrationRules = nil
	overrides := &clientcmd.ConfigOverrides{CurrentContext: f.context}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return none, fmt.Errorf("found no current context with a cluster in %q; pass --kubeconfig or --context",
			rules.GetLoadingPrecedence())
	} else if err != nil {
		return none, fmt.Errorf("reading the kubeconfig: %w", withoutUsers(err))
	}
	// Each kind's requests come one after the other, which is limit enough.
	config.QPS = -1
	roots.ProvideFor(config)
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return none, fmt.Errorf("using the kubeconfig: %w", err)
	}
	return newClient(config, httpClient)
}

// withoutUsers cuts client-go's error about a repeated name, which goes on to print every user with its credentials.
func withoutUsers(err error) error {
	if cause, _, listsAll := strings.Cut(err.Error(), " in list: "); listsAll {
		return errors.New(cause + "; rename or remove one of them")
	}
	return err
}
