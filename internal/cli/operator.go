package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/controllers"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/reload/webhook"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/trigger"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// operatorLease is also v0.0.x's, so that the two never lead at once during an upgrade.
const operatorLease = "rolloutsmanager.argoproj.io"

func operatorCommand(process Process) *cobra.Command {
	var flags daemonFlags
	var pinning webhook.Options
	command := &cobra.Command{
		Use:   "manager",
		Short: "Install Argo Rollouts from RolloutManager resources, and keep it working",
		Long: "With no command, manager runs the operator. It finds its cluster through --kubeconfig,\n" +
			"KUBECONFIG or the pod that it runs in, and takes its settings from the environment.",
		Args: cobra.NoArgs,
		RunE: untilSignal(func(ctx context.Context) error { return runOperator(ctx, process, &flags, pinning) }),
	}
	flags.bind(command.Flags(), operatorLease)
	command.Flags().StringVar(&pinning.URL, "webhook-url", "",
		"Where the API server reaches the webhook that pins config, if the operator runs outside the cluster.")
	command.Flags().StringVar(&pinning.BindAddress, "webhook-bind-address", "",
		"Address of that webhook. The default is the port of --webhook-url, or else :9443.")
	return command
}

func runOperator(ctx context.Context, process Process, flags *daemonFlags, pinning webhook.Options) error {
	operator, err := settings.FromEnvironment(process.Getenv)
	if err := errors.Join(err, pinning.Validate()); err != nil {
		return err
	}
	restConfig, options, err := flags.prepare(process, operator.PodNamespace)
	if err != nil {
		return err
	}
	mgr, err := newManager(restConfig, options)
	if err != nil {
		return err
	}
	installs := &controllers.RolloutManagerReconciler{Client: mgr.GetClient(), Scheme: mgr.GetScheme(), Webhook: pinning}
	if err := installs.SetupWithManager(mgr); err != nil {
		return err
	}
	err = errors.Join(
		installs.SetupHubWithManager(mgr),
		(&trigger.Reconciler{}).SetupWithManager(mgr),
		(&fleet.Reconciler{}).SetupWithManager(mgr),
	)
	if err != nil {
		return err
	}
	log.Log.Info("Starting the operator", "build", buildName())
	return mgr.Start(ctx)
}
