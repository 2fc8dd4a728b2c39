package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/mirror"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/overview"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/roots"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/survey"
)

const (
	outputTable = "table"
	outputJSON  = "json"
)

type statusFlags struct {
	kubeconfig, context, namespace, output string
	watch                                  bool
}

func statusCommand(process Process) *cobra.Command {
	var flags statusFlags
	command := &cobra.Command{
		Use:   "status",
		Short: "Show a cluster's installs, Rollouts and fleets, with trouble first",
		Args:  cobra.NoArgs,
		RunE:  untilSignal(func(ctx context.Context) error { return runStatus(ctx, process, flags) }),
	}
	set := command.Flags()
	set.StringVar(&flags.kubeconfig, "kubeconfig", "", "Kubeconfig `file`. The default is KUBECONFIG, or else ~/.kube/config.")
	set.StringVar(&flags.context, "context", "", "Context of the kubeconfig, in place of its current one.")
	set.StringVarP(&flags.namespace, "namespace", "n", "", "Show only this namespace's installs and Rollouts. The default is all.")
	set.StringVarP(&flags.output, "output", "o", outputTable, "The `format`: table or json.")
	set.BoolVarP(&flags.watch, "watch", "w", false, "Show each change, until interrupted.")
	return command
}

func runStatus(ctx context.Context, process Process, flags statusFlags) error {
	if flags.output != outputTable && flags.output != outputJSON {
		return fmt.Errorf("--output: %q is not a format; use %s or %s", flags.output, outputTable, outputJSON)
	}
	if err := settings.CheckNamespace(flags.namespace); flags.namespace != "" && err != nil {
		return fmt.Errorf("--namespace: %w", err)
	}
	client, err := flags.connect()
	if err != nil {
		return err
	}
	out := newDisplay(process, flags)

	if flags.watch {
		first := true
		return survey.Watch(ctx, client, flags.namespace, func(seen overview.Overview) error {
			if first && seen.Blind() && seen.Err() != nil {
				return seen.Err()
			}
			first = false
			return out.show(seen)
		})
	}
	seen := survey.Read(ctx, client, flags.namespace)
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case seen.Blind() && seen.Err() != nil:
		return seen.Err()
	default:
		return cmp.Or(out.show(seen), seen.Err())
	}
}

// connect finds the cluster as kubectl does.
func (f statusFlags) connect() (mirror.Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	// A migration would write to the user's home.
	rules.ExplicitPath, rules.MigrationRules = f.kubeconfig, nil
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: f.context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return mirror.Client{}, fmt.Errorf("found no current context with a cluster in %q; pass --kubeconfig or --context", rules.GetLoadingPrecedence())
	} else if err != nil {
		return mirror.Client{}, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	roots.ProvideFor(config)
	// Each kind's pages come one after the other, which is limit enough.
	config.QPS = -1
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return mirror.Client{}, fmt.Errorf("using the kubeconfig: %w", err)
	}
	return mirror.NewClient(config, httpClient)
}
