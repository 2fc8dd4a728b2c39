package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/roots"
)

// gcPercent trades a little CPU for memory: the live heap is small, and parsing a CRD briefly triples it.
const gcPercent = 30

// daemonFlags are shared by the operator and the agent.
type daemonFlags struct {
	metrics      metricsFlags
	probeAddress string
	pprofAddress string
	leaderElect  bool
	lease        string
	logging      zap.Options
}

func (f *daemonFlags) bind(set *pflag.FlagSet, lease string) {
	f.lease = lease
	f.metrics.bind(set)
	set.StringVar(&f.probeAddress, "health-probe-bind-address", ":8081",
		"Address of /healthz and /readyz. 0 turns them off.")
	set.StringVar(&f.pprofAddress, "pprof-bind-address", "",
		"Address of Go's profiles, which have no authentication. Off by default.")
	set.BoolVar(&f.leaderElect, "leader-elect", false, "Act only while holding the Lease "+lease+".")

	libraries := flag.NewFlagSet("", flag.ContinueOnError)
	config.RegisterFlags(libraries)
	f.logging.BindFlags(libraries)
	set.AddGoFlagSet(libraries)
}

// prepare sets the process up, and finds its cluster.
func (f *daemonFlags) prepare(process Process, podNamespace string) (*rest.Config, manager.Options, error) {
	metrics, err := f.metrics.options()
	if err != nil {
		return nil, manager.Options{}, err
	}
	if process.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if f.pprofAddress == "" {
		// The samples' table would take over a megabyte.
		runtime.MemProfileRate = 0
	}
	logger := zap.New(zap.UseFlagOptions(&f.logging), zap.WriteTo(process.Stderr))
	log.SetLogger(logger)
	klog.SetLogger(logger)

	restConfig, err := config.GetConfig()
	if err != nil {
		return nil, manager.Options{}, fmt.Errorf("finding the cluster; pass --kubeconfig or set KUBECONFIG: %w", err)
	}
	roots.ProvideFor(restConfig)
	return restConfig, manager.Options{
		Metrics:                 metrics,
		HealthProbeBindAddress:  f.probeAddress,
		PprofBindAddress:        f.pprofAddress,
		LeaderElection:          f.leaderElect,
		LeaderElectionID:        f.lease,
		LeaderElectionNamespace: podNamespace,
		// Safe because the process ends when the manager does.
		LeaderElectionReleaseOnCancel: true,
	}, nil
}

func newManager(restConfig *rest.Config, options manager.Options) (manager.Manager, error) {
	mgr, err := manager.New(restConfig, options)
	if err != nil {
		return nil, fmt.Errorf("starting the manager: %w", err)
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping))
}

// untilSignal runs a command until it is interrupted or terminated.
func untilSignal(run func(context.Context) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, _ []string) error {
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return run(ctx)
	}
}
