package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/adopt"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

type adoptFlags struct {
	adopt.Options
	cluster clusterFlags
	timeout time.Duration
}

func adoptCommand(process Process) *cobra.Command {
	var flags adoptFlags
	command := &cobra.Command{
		Use:   "adopt RELEASE -n NAMESPACE",
		Short: "Move a Helm release of Argo Rollouts to the operator",
		Long: "Create the RolloutManager that matches a release of the argo-rollouts Helm chart, wait until it is ready,\n" +
			"and retire the release. Only the objects that the operator's replace are deleted.\n" +
			"The command can be interrupted and run again.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("adopt needs the name of one release: run \"manager adopt RELEASE -n NAMESPACE\"")
			}
			flags.Release = args[0]
			return nil
		},
		RunE: untilSignal(func(ctx context.Context) error { return runAdopt(ctx, process, flags) }),
	}
	set := command.Flags()
	flags.cluster.bind(set)
	set.StringVarP(&flags.Namespace, "namespace", "n", "", "Namespace of the release.")
	set.StringVar(&flags.Name, "name", render.Name, "Name of the RolloutManager.")
	set.BoolVar(&flags.DryRun, "dry-run", false, "Print the RolloutManager and what would be deleted, and change nothing.")
	set.BoolVar(&flags.AcceptChanges, "accept-changes", false, "Go on although the install will behave differently.")
	set.DurationVar(&flags.timeout, "timeout", 10*time.Minute, "Time after which to give up.")
	return command
}

func (f adoptFlags) validate() error {
	switch {
	case len(validation.IsDNS1123Subdomain(f.Release)) > 0:
		return fmt.Errorf("%q is not a release's name", f.Release)
	case len(validation.IsDNS1123Subdomain(f.Name)) > 0:
		return fmt.Errorf("--name: %q is not a Kubernetes name", f.Name)
	case f.timeout <= 0:
		return errors.New("--timeout: must be more than zero")
	case f.Namespace == "":
		return errors.New("adopt needs the release's namespace: pass -n NAMESPACE")
	}
	if err := settings.CheckNamespace(f.Namespace); err != nil {
		return fmt.Errorf("--namespace: %w", err)
	}
	return nil
}

func runAdopt(ctx context.Context, process Process, flags adoptFlags) error {
	if err := flags.validate(); err != nil {
		return err
	}
	client, err := connect(flags.cluster, adopt.NewClient)
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, flags.timeout)
	defer cancel()
	switch err := adopt.Run(limited, client, flags.Options, process.Stdout, process.Stderr); {
	case err != nil && ctx.Err() != nil:
		return errors.New("interrupted; run the command again to go on")
	case err != nil && limited.Err() != nil:
		return fmt.Errorf("gave up after %s: %w; run the command again to go on", flags.timeout, err)
	default:
		return err
	}
}
