package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/join"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// joinTimeout bounds the requests of join and leave, should a cluster accept a connection and never answer.
const joinTimeout = 5 * time.Minute

// memberFlags say which cluster joins or leaves which hub.
type memberFlags struct {
	kubeconfig, context, hubContext string
	namespace, name                 string
}

func (f *memberFlags) bind(set *pflag.FlagSet) {
	set.StringVar(&f.kubeconfig, "kubeconfig", "", kubeconfigUsage)
	set.StringVar(&f.context, "context", "", "Context of the cluster.")
	set.StringVar(&f.hubContext, "hub-context", "", "Context of the hub, in place of the current one.")
	set.StringVarP(&f.namespace, "namespace", "n", "", "Namespace of the cluster's Secret on the hub.")
	set.StringVar(&f.name, "name", "", "Name of that Secret. The default is the context's.")
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// secret names the cluster's Secret. Cloud providers' contexts have colons, underscores and capitals in their names.
func (f *memberFlags) secret() (client.ObjectKey, error) {
	name := cmp.Or(f.name, f.context)
	if f.name == "" && len(validation.IsDNS1123Label(name)) > 0 {
		name = strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-")
	}
	key := client.ObjectKey{Namespace: f.namespace, Name: name}
	switch err := settings.CheckNamespace(f.namespace); {
	case f.namespace == "":
		return key, fmt.Errorf("-n is missing; give a namespace of the hub that is in %s", settings.EnvRemoteNamespaces)
	case err != nil:
		return key, fmt.Errorf("--namespace: %w", err)
	case len(validation.IsDNS1123Label(name)) > 0:
		return key, fmt.Errorf("%.80q cannot name a cluster; pass --name with up to 63 of a-z, 0-9 and dashes", name)
	default:
		return key, nil
	}
}

// run connects to the hub and, unless hubOnly, to the cluster.
func (f *memberFlags) run(
	ctx context.Context, hubOnly bool, patience time.Duration,
	command func(ctx context.Context, hub, cluster *join.Cluster, secret client.ObjectKey) error,
) error {
	if f.context == "" && (!hubOnly || f.name == "") {
		return errors.New("--context is missing; give the cluster's, from kubectl config get-contexts")
	}
	secret, err := f.secret()
	if err != nil {
		return err
	}
	hub, err := connect(clusterFlags{kubeconfig: f.kubeconfig, context: f.hubContext}, join.NewCluster)
	if err != nil {
		return fmt.Errorf("for the hub, which is the current context unless you pass --hub-context: %w", err)
	}
	var cluster *join.Cluster
	if !hubOnly {
		if cluster, err = connect(clusterFlags{kubeconfig: f.kubeconfig, context: f.context}, join.NewCluster); err != nil {
			return err
		}
	}
	limited, cancel := context.WithTimeout(ctx, joinTimeout+patience)
	defer cancel()
	if err = command(limited, hub, cluster, secret); err != nil && ctx.Err() != nil {
		return errors.New("interrupted; run the command again to go on")
	}
	return err
}

func joinCommand(process Process) *cobra.Command {
	var flags memberFlags
	var options join.Options
	var agent bool
	command := &cobra.Command{
		Use:   "join --context NAME -n NAMESPACE",
		Short: "Let the hub install on a cluster",
		Long: "Make an account on the cluster, and store its kubeconfig on the hub, which is the current context.\n" +
			"Its token expires, and is renewed by the operator. Run the command again to update everything;\n" +
			"a flag that you then leave out keeps its value.",
		Args: cobra.NoArgs,
		PreRun: func(command *cobra.Command, _ []string) {
			if command.Flags().Changed("agent") {
				options.Agent = &agent
			}
		},
		RunE: untilSignal(func(ctx context.Context) error {
			if err := checkJoinOptions(options); err != nil {
				return err
			}
			return flags.run(ctx, false, options.Wait,
				func(ctx context.Context, hub, cluster *join.Cluster, secret client.ObjectKey) error {
					options.Secret = secret
					return join.Join(ctx, hub, cluster, options, process.Stdout)
				})
		}),
	}
	set := command.Flags()
	flags.bind(set)
	set.StringToStringVar(&options.Labels, "label", nil,
		"A label `KEY=VALUE` for sets and fleets to select. It can be repeated.")
	set.StringVar(&options.Server, "server", "", "The cluster's `URL` as the hub reaches it, in place of the context's.")
	set.StringVar(&options.AccountNamespace, "account-namespace", "",
		"Namespace of the hub's account on the cluster, whose editors control the cluster. The default is kube-system.")
	set.DurationVar(&options.TokenLifetime, "token-lifetime", 0,
		fmt.Sprintf("How long a token lasts. The default is %.0fh.", join.DefaultTokenLifetime.Hours()))
	set.BoolVar(&agent, "agent", false,
		"Also install the agent, which reports the cluster's Rollouts to the hub. --agent=false removes it.")
	set.StringVar(&options.HubServer, "hub-server", "",
		"The hub's `URL` as the agent reaches it, in place of the context's.")
	set.StringVar(&options.Image, "image", "", "The agent's image. The default is the one that the hub's operator runs.")
	set.DurationVar(&options.Wait, "wait", 30*time.Second, "How long to wait for the first renewals. 0 does not wait.")
	return command
}

func checkJoinOptions(options join.Options) error {
	_, imageErr := image.Parse(options.Image)
	switch lifetime := options.TokenLifetime; {
	case lifetime != 0 && (lifetime < remote.ShortestTokenLifetime || lifetime > join.LongestTokenLifetime):
		return fmt.Errorf("--token-lifetime is %s; give between %.0fm and %.0fh",
			lifetime, remote.ShortestTokenLifetime.Minutes(), join.LongestTokenLifetime.Hours())
	case options.Wait < 0:
		return fmt.Errorf("--wait is %s; give 0 or more", options.Wait)
	case options.AccountNamespace != "" && settings.CheckNamespace(options.AccountNamespace) != nil:
		return fmt.Errorf("--account-namespace: %w", settings.CheckNamespace(options.AccountNamespace))
	case options.Image != "" && imageErr != nil:
		return fmt.Errorf("--image: %w", imageErr)
	}
	return cmp.Or(checkServer("--server", options.Server), checkServer("--hub-server", options.HubServer),
		error(metav1validation.ValidateLabels(options.Labels, field.NewPath("--label")).ToAggregate()))
}

// checkServer does not quote the value, which may have a password in it.
func checkServer(flag, value string) error {
	server, err := url.Parse(value)
	if value != "" && (err != nil || server.Scheme != "https" || server.Hostname() == "" || server.User != nil) {
		return fmt.Errorf("%s is not an address such as https://192.0.2.1:6443", flag)
	}
	return nil
}

func leaveCommand(process Process) *cobra.Command {
	var flags memberFlags
	var hubOnly bool
	command := &cobra.Command{
		Use:   "leave --context NAME -n NAMESPACE",
		Short: "Undo a join",
		Long: "Remove the accounts, the agent and the Secrets that manager join made, which revokes their tokens.\n" +
			"It refuses while a RolloutManager uses the cluster.",
		Args: cobra.NoArgs,
		RunE: untilSignal(func(ctx context.Context) error {
			return flags.run(ctx, hubOnly, 0,
				func(ctx context.Context, hub, cluster *join.Cluster, secret client.ObjectKey) error {
					return join.Leave(ctx, hub, cluster, secret, process.Stdout)
				})
		}),
	}
	flags.bind(command.Flags())
	command.Flags().BoolVar(&hubOnly, "hub-only", false, "Remove only what is on the hub, for a cluster that is gone.")
	return command
}
