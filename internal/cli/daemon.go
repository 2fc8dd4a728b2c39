package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap/zapcore"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/metricsauth"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/roots"
)

// daemonGCPercent trades a little CPU for memory: the live heap is small, and parsing a CRD briefly triples it.
const daemonGCPercent = 30

// maxVerbosity is one below the level at which client-go logs the bodies of requests, and so Secrets and tokens.
const maxVerbosity = 7

// processFlags are shared by the commands that keep running.
type processFlags struct {
	logging zap.Options
}

func (f *processFlags) bind(set *pflag.FlagSet) {
	libraries := flag.NewFlagSet("", flag.ContinueOnError)
	config.RegisterFlags(libraries)
	f.logging.BindFlags(libraries)
	set.AddGoFlagSet(libraries)
}

// prepare sets the process up, and finds its cluster.
func (f *processFlags) prepare(process Process, gcPercent int, isProfiled bool) (*rest.Config, error) {
	if process.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if !isProfiled {
		// The samples' table would take over a megabyte.
		runtime.MemProfileRate = 0
	}
	if f.logging.Level != nil && f.logging.Level.Enabled(-maxVerbosity-1) {
		f.logging.Level = zapcore.Level(-maxVerbosity)
	}
	logger := zap.New(zap.UseFlagOptions(&f.logging), zap.WriteTo(process.Stderr))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	if err := unmapStartupCode(); err != nil {
		logger.Error(err, "More of the binary stays resident than is needed")
	}

	restConfig, err := config.GetConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the cluster; pass --kubeconfig or set KUBECONFIG: %w", withoutUsers(err))
	}
	roots.ProvideFor(restConfig)
	return restConfig, nil
}

// daemonFlags are shared by the operator and the agent.
type daemonFlags struct {
	processFlags
	metrics      metricsFlags
	probeAddress string
	pprofAddress string
	leaderElect  bool
	lease        string
}

func (f *daemonFlags) bind(set *pflag.FlagSet, lease string) {
	f.lease = lease
	f.metrics.bind(set)
	set.StringVar(&f.probeAddress, "health-probe-bind-address", ":8081",
		"Address of /healthz and /readyz. 0 turns them off.")
	set.StringVar(&f.pprofAddress, "pprof-bind-address", "",
		"Address of Go's profiles, which have no authentication. Off by default.")
	set.BoolVar(&f.leaderElect, "leader-elect", false, "Act only while holding the Lease "+lease+".")
	f.processFlags.bind(set)
}

// prepare also returns the options of a manager.
func (f *daemonFlags) prepare(process Process, podNamespace string) (*rest.Config, manager.Options, error) {
	metrics, err := f.metrics.options()
	if err != nil {
		return nil, manager.Options{}, err
	}
	restConfig, err := f.processFlags.prepare(process, daemonGCPercent, f.pprofAddress != "")
	if err != nil {
		return nil, manager.Options{}, err
	}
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

type metricsFlags struct {
	address  string
	secure   bool
	certPath string
	http2    bool
}

func (f *metricsFlags) bind(set *pflag.FlagSet) {
	set.StringVar(&f.address, "metrics-bind-address", ":8080", "Address of the metrics endpoint. 0 turns it off.")
	set.BoolVar(&f.secure, "metrics-secure", false,
		"Serve metrics over TLS, only to those whom Kubernetes allows to get /metrics.")
	set.StringVar(&f.certPath, "metrics-cert-path", "",
		"Directory with tls.crt and tls.key for --metrics-secure. The default is self-signed.")
	set.BoolVar(&f.http2, "enable-http2", false, "Offer HTTP/2 on the metrics endpoint.")
}

func (f *metricsFlags) options() (metricsserver.Options, error) {
	options := metricsserver.Options{
		BindAddress: f.address, SecureServing: f.secure || f.certPath != "", CertDir: f.certPath,
	}
	if options.SecureServing {
		options.FilterProvider = metricsauth.Filter
	}
	if !f.http2 {
		// Scrapes gain nothing from HTTP/2, and its stream resets are a way to exhaust a server.
		disableHTTP2 := func(config *tls.Config) { config.NextProtos = []string{"http/1.1"} }
		options.TLSOpts = append(options.TLSOpts, disableHTTP2)
	}
	if f.certPath != "" {
		// The server would fall back to a self-signed certificate without a word.
		_, err := tls.LoadX509KeyPair(filepath.Join(f.certPath, "tls.crt"), filepath.Join(f.certPath, "tls.key"))
		if err != nil {
			return options, fmt.Errorf("--metrics-cert-path: %w", err)
		}
	}
	return options, nil
}
