package testenv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// OperatorOptions say how to run the operator.
type OperatorOptions struct {
	// Env is its whole environment, as NAME=value.
	Env []string
	// Args follow the flags for the kubeconfig and the two addresses.
	Args []string
	// Proxy, if set, is its way to the API server.
	Proxy *Proxy
}

// Operator is a manager process under the shipped role.
type Operator struct {
	*Process
	// MetricsURL and ProbesURL are the roots of its two servers, such as http://127.0.0.1:34567.
	MetricsURL, ProbesURL string

	// started is set once every controller is known to have started its workers.
	started bool
}

// Manager returns the path of the operator's binary: the one that the environment variable MANAGER
// names, or else one that the first call builds.
func (c *Cluster) Manager(ctx context.Context) (string, error) {
	path := os.Getenv("MANAGER")
	if path != "" {
		return path, nil
	}
	if c.manager == "" {
		path := filepath.Join(c.Dir, "manager")
		build := exec.CommandContext(ctx, "go", "build", "-o", path, ".")
		build.Dir = c.Root
		if _, err := Output(build); err != nil {
			return "", fmt.Errorf("building the operator: %w", err)
		}
		c.manager = path
	}
	return c.manager, nil
}

// WebhookFlag lets the API server reach the webhook that pins config. It stays the same for this process's operators,
// so that a restart finds nothing to change. The port is below those that Linux hands out, since it is not held.
func WebhookFlag() string {
	return fmt.Sprintf("--webhook-url=https://127.0.0.1:%d", 20000+os.Getpid()%10000)
}

// StartOperator runs the operator and waits until it reports ready. ctx bounds only that wait. To
// restart it, Stop or Kill it and call StartOperator again.
func (c *Cluster) StartOperator(ctx context.Context, options OperatorOptions) (*Operator, error) {
	operator, err := c.LaunchOperator(ctx, options)
	if err != nil {
		return nil, err
	}
	return operator.awaitReady(ctx)
}

func (o *Operator) awaitReady(ctx context.Context) (*Operator, error) {
	if err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, startTimeout, true, o.ready); err != nil {
		o.Kill()
		return nil, fmt.Errorf("waiting for the operator: %w\n%s", err, o.Log())
	}
	return o, nil
}

// LaunchOperator is StartOperator without the wait, for a start that is expected to fail.
func (c *Cluster) LaunchOperator(ctx context.Context, options OperatorOptions) (*Operator, error) {
	kubeconfig, err := c.OperatorKubeconfig(ctx)
	if err != nil {
		return nil, err
	}
	return c.launch(ctx, nil, kubeconfig, options)
}

func (c *Cluster) launch(
	ctx context.Context, subcommand []string, kubeconfig string, options OperatorOptions,
) (*Operator, error) {
	manager, err := c.Manager(ctx)
	if err == nil && options.Proxy != nil {
		kubeconfig, err = options.Proxy.Reroute(kubeconfig)
	}
	if err != nil {
		return nil, err
	}
	addresses, err := FreeAddresses(ctx, 2)
	if err != nil {
		return nil, err
	}
	metrics, probes := addresses[0], addresses[1]
	args := slices.Concat(subcommand, []string{
		"--kubeconfig=" + kubeconfig, "--metrics-bind-address=" + metrics, "--health-probe-bind-address=" + probes,
	}, options.Args)
	process, err := c.StartProcess(manager, args, options.Env)
	if err != nil {
		return nil, err
	}
	return &Operator{Process: process, MetricsURL: "http://" + metrics, ProbesURL: "http://" + probes}, nil
}

func (o *Operator) ready(ctx context.Context) (bool, error) {
	if o.Exited() {
		return false, errors.New("it exited")
	}
	// The two servers start independently.
	return answers(ctx, o.ProbesURL+"/readyz") && answers(ctx, o.MetricsURL+"/metrics"), nil
}

func answers(ctx context.Context, url string) bool {
	_, err := Download(ctx, http.DefaultClient, url, "text/plain")
	return err == nil
}

// FreeAddresses returns n different loopback addresses, as host:port, that nothing listens on.
func FreeAddresses(ctx context.Context, n int) ([]string, error) {
	addresses := make([]string, n)
	for i := range addresses {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() // Held until the end so that no port comes twice.
		if err := reserve(ctx, listener); err != nil {
			return nil, err
		}
		addresses[i] = listener.Addr().String()
	}
	return addresses, nil
}

// reserve leaves a connection on the port in TIME_WAIT. For a minute Linux then gives the port to
// no other test process that asks for a free one, but still to a listener that names it.
func reserve(ctx context.Context, listener net.Listener) error {
	caller, err := new(net.Dialer).DialContext(ctx, "tcp", listener.Addr().String())
	if err != nil {
		return err
	}
	defer caller.Close()
	accepted, err := listener.Accept()
	if err != nil {
		return err
	}
	return accepted.Close()
}
