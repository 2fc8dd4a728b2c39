package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/controllers/token"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet/agent"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

const (
	// agentLease is in the agent's own cluster. The heartbeat on the hub is another Lease.
	agentLease = "argo-rollouts-agent-leader"
	// leaseTimeout lets a renewal that hangs be tried again before the Lease is lost.
	leaseTimeout      = 5 * time.Second
	shortestHeartbeat = 100 * time.Millisecond
)

type agentFlags struct {
	daemonFlags
	hubKubeconfig, clusterName, renewSecret string
	heartbeat                               time.Duration
}

func agentCommand(process Process) *cobra.Command {
	var flags agentFlags
	command := &cobra.Command{
		Use:   "agent --hub-kubeconfig FILE --cluster-name NAME",
		Short: "Report this cluster's Rollouts and Workflows to a hub",
		Args:  cobra.NoArgs,
		RunE:  untilSignal(func(ctx context.Context) error { return runAgent(ctx, process, &flags) }),
	}
	set := command.Flags()
	flags.bind(set, agentLease)
	set.StringVar(&flags.hubKubeconfig, "hub-kubeconfig", "", "Kubeconfig of the hub. It is read again when it changes.")
	set.StringVar(&flags.clusterName, "cluster-name", "", "This cluster's namespace on the hub.")
	set.StringVar(&flags.renewSecret, "renew-secret", "",
		"Secret in the agent's namespace that --hub-kubeconfig is mounted from, if its token is to be renewed.")
	set.DurationVar(&flags.heartbeat, "heartbeat", 20*time.Second,
		"Time between heartbeats. Keep it well below a fleet's staleAfter.")
	return command
}

func (f *agentFlags) check() error {
	switch {
	case f.hubKubeconfig == "":
		return errors.New("--hub-kubeconfig is missing; give the path of a kubeconfig for the hub")
	case len(validation.IsDNS1123Label(f.clusterName)) > 0:
		return fmt.Errorf("--cluster-name is %.64q; give the name of this cluster's namespace on the hub", f.clusterName)
	case f.heartbeat < shortestHeartbeat:
		return fmt.Errorf("--heartbeat is %s; give at least %s", f.heartbeat, shortestHeartbeat)
	}
	return nil
}

func runAgent(ctx context.Context, process Process, flags *agentFlags) error {
	environment, err := settings.FromEnvironment(process.Getenv)
	if err := errors.Join(flags.check(), err); err != nil {
		return err
	}
	hub, err := agent.LoadCredential(flags.hubKubeconfig)
	if err != nil {
		return err
	}
	restConfig, options, err := flags.prepare(process, environment.PodNamespace)
	if err != nil {
		return err
	}
	hostname, err := os.Hostname()
	if err != nil {
		return err
	}
	identity := hostname + "_" + rand.Text()
	options.LeaderElectionResourceLockInterface, err = quietLock(restConfig, environment.PodNamespace, identity)
	if err != nil {
		return err
	}
	mgr, err := newManager(restConfig, options)
	if err != nil {
		return err
	}
	local, err := informer.NewClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	reporter := &agent.Agent{
		Local: local, Hub: hub, ClusterName: flags.clusterName, Heartbeat: flags.heartbeat, Identity: identity,
	}
	if err := mgr.Add(reporter); err != nil {
		return err
	}
	if flags.renewSecret != "" {
		tokens := &token.Reconciler{Namespaces: []string{environment.PodNamespace}, Name: flags.renewSecret}
		if err := tokens.SetupWithManager(mgr); err != nil {
			return err
		}
	}
	log.Log.Info("Starting the agent", "build", buildName(), "clusterName", flags.clusterName)
	return mgr.Start(ctx)
}

// quietLock replaces the manager's own leader election lock, which writes Events that the agent's role does not
// allow.
func quietLock(restConfig *rest.Config, namespace, identity string) (resourcelock.Interface, error) {
	impatient := rest.CopyConfig(restConfig)
	impatient.Timeout = leaseTimeout
	leases, err := coordinationv1.NewForConfig(impatient)
	return &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: agentLease}, Client: leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}, err
}
