package cli

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/login"
)

const (
	// requestTimeout is for reading a request. A response has none, since a watch goes on for as long as it is allowed.
	requestTimeout = 30 * time.Second
	// idleTimeout is above that of common load balancers, which must be the ones to close a connection.
	idleTimeout = 11 * time.Minute
	// maxHeaderBytes has room for the cookies of the longest token, and as much again for those of other sites.
	maxHeaderBytes = 64 << 10
	// loginGCPercent is lower than the operator's, because Go counts the stacks of open watches as live memory.
	loginGCPercent = 15
)

type loginFlags struct {
	processFlags
	login.Options
	address string
}

func loginCommand(process Process) *cobra.Command {
	var flags loginFlags
	command := &cobra.Command{
		Use:   "login --session-key-file FILE",
		Short: "Serve the dashboard's login. The operator runs this in the pods of an exposed dashboard",
		Args:  cobra.NoArgs,
		RunE:  untilSignal(func(ctx context.Context) error { return runLogin(ctx, process, &flags) }),
	}
	set := command.Flags()
	flags.bind(set)
	set.StringVar(&flags.address, "bind-address", ":3101", "Address to listen on.")
	set.StringVar(&flags.Dashboard, "dashboard", "127.0.0.1:3100", "Address of the dashboard.")
	set.StringVar(&flags.RootPath, "root-path", "rollouts", "The dashboard's root path.")
	set.StringVar(&flags.Namespace, "namespace", "", "The only namespace that the dashboard may read.")
	set.BoolVar(&flags.ReadOnly, "read-only", true, "Refuse every change.")
	set.StringVar(&flags.KeyFile, "session-key-file", "", "Random `file` that seals the cookies. Replicas share it.")
	set.StringVar(&flags.OIDC.Issuer, "oidc-issuer", "", "Issuer for single sign-on, which the API server must trust.")
	set.StringVar(&flags.OIDC.ClientID, "oidc-client-id", "", "ID of the client at that issuer.")
	set.StringVar(&flags.OIDC.ClientSecretFile, "oidc-client-secret-file", "", "The client's secret, if it has one.")
	set.StringVar(&flags.OIDC.CAFile, "oidc-ca-file", "", "PEM `file` of authorities to trust beside the public ones.")
	set.StringArrayVar(&flags.OIDC.Scopes, "oidc-scope", nil, "Scope to ask for along with openid. May be repeated.")
	return command
}

func runLogin(ctx context.Context, process Process, flags *loginFlags) error {
	if flags.KeyFile == "" {
		return errors.New("--session-key-file is missing; give a file of at least 16 random bytes")
	}
	restConfig, err := flags.prepare(process, loginGCPercent, false)
	if err != nil {
		return err
	}
	handler, err := login.New(flags.Options, restConfig, log.Log)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", flags.address)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler: handler, ReadTimeout: requestTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
	}
	// There is nothing to wait for, because the dashboard beside it ends at the same signal.
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	log.Log.Info("Starting the login", "build", buildName(), "address", listener.Addr().String())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
