package cli

import (
	"fmt"
	"net/http"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// clusterFlags are shared by the commands that a person runs against a cluster.
type clusterFlags struct {
	kubeconfig, context string
}

func (f *clusterFlags) bind(set *pflag.FlagSet) {
	set.StringVar(&f.kubeconfig, "kubeconfig", "", "Kubeconfig `file`. The default is KUBECONFIG, or else ~/.kube/config.")
	set.StringVar(&f.context, "context", "", "Context of the kubeconfig, in place of its current one.")
}

// connect finds the cluster as kubectl does, and makes a client for it.
func connect[T any](f clusterFlags, newClient func(*rest.Config, *http.Client) (T, error)) (none T, _ error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	// The migration rules would copy an old kubeconfig within the user's home directory.
	rules.MigrationRules = nil
	overrides := &clientcmd.ConfigOverrides{CurrentContext: f.context}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return none, fmt.Errorf("found no current context with a cluster in %q; pass --kubeconfig or --context",
			rules.GetLoadingPrecedence())
	} else if err != nil {
		return none, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	// Each kind's requests come one after the other, which is limit enough.
	config.QPS = -1
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return none, fmt.Errorf("using the kubeconfig: %w", err)
	}
	return newClient(config, httpClient)
}
