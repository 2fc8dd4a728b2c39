package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/overview"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/survey"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

const (
	outputTable = "table"
	outputJSON  = "json"
)

type statusFlags struct {
	cluster           clusterFlags
	namespace, output string
	watch             bool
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
	flags.cluster.bind(set)
	set.StringVarP(&flags.namespace, "namespace", "n", "",
		"Show only this namespace's installs and Rollouts. The default is all.")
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
	client, err := connect(flags.cluster, informer.NewClient)
	if err != nil {
		return err
	}
	out := newDisplay(process, flags)

	if flags.watch {
		first := true
		return survey.Watch(ctx, client, flags.namespace, func(seen overview.Overview) error {
			if first && seen.NothingRead() && seen.Err() != nil {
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
	case seen.NothingRead() && seen.Err() != nil:
		return seen.Err()
	default:
		return cmp.Or(out.show(seen), seen.Err())
	}
}
