package agent

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/roots"
)

const maxKubeconfigBytes = 1 << 20

// Credential is a kubeconfig as it was at one time, with the files that it names.
type Credential struct {
	path       string
	digest     [sha256.Size]byte
	httpClient *http.Client
	client     informer.Client
}

// LoadCredential reads a kubeconfig. It never falls back to the cluster that it runs in, and its errors never quote
// the file.
func LoadCredential(path string) (*Credential, error) {
	return (&Credential{path: path}).reloadIfChanged()
}

// reloadIfChanged reads the files again, and returns nil if they are as before.
func (c *Credential) reloadIfChanged() (*Credential, error) {
	config, content, err := readKubeconfig(c.path)
	if err != nil {
		return nil, fmt.Errorf("the hub's kubeconfig %s: %w", c.path, err)
	}
	digest := sha256.Sum256(fmt.Appendln(content, config.BearerToken, config.CAData, config.CertData, config.KeyData))
	next := &Credential{path: c.path, digest: digest}
	if next.digest == c.digest {
		return nil, nil
	}
	next.httpClient, err = rest.HTTPClientFor(config)
	if err == nil {
		next.client, err = informer.NewClient(config, next.httpClient)
	}
	if err != nil {
		return nil, fmt.Errorf("the hub's kubeconfig %s: %w", c.path, err)
	}
	return next, nil
}

func (c *Credential) close() { utilnet.CloseIdleConnectionsFor(c.httpClient.Transport) }

func readKubeconfig(path string) (*rest.Config, []byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxKubeconfigBytes+1))
	if err != nil {
		return nil, nil, err
	}
	if len(content) > maxKubeconfigBytes {
		return nil, nil, errors.New("it is larger than 1 MiB; give one with only the hub's context")
	}
	parsed, err := clientcmd.Load(content)
	if err != nil {
		return nil, nil, errors.New("it is not a kubeconfig; check it with kubectl config view")
	}
	if err := checkContext(parsed); err != nil {
		return nil, nil, err
	}
	if err := clientcmd.ResolveConfigPaths(parsed, filepath.Dir(path)); err != nil {
		return nil, nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*parsed, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, nil, err
	}
	if err := rest.LoadTLSFiles(config); err != nil {
		return nil, nil, err
	}
	// With the files named, client-go would go on using a connection that an old certificate made.
	config.CAFile, config.CertFile, config.KeyFile, config.BearerTokenFile = "", "", "", ""
	// A token's file often ends in a newline, which no header may have.
	config.BearerToken = strings.TrimSpace(config.BearerToken)
	if strings.ContainsFunc(config.BearerToken, unicode.IsSpace) {
		return nil, nil, errors.New("its token has a space or a line break inside; put it on one line")
	}
	// The workers bound the load, and the hub's own flow control does the rest.
	config.QPS = -1
	roots.ProvideFor(config)
	return config, content, nil
}

// checkContext finds the mistakes after which client-go would call the hub with no credential, or blame something else.
func checkContext(config *clientcmdapi.Config) error {
	switch current := config.Contexts[config.CurrentContext]; {
	case current == nil:
		return errors.New("its current-context names no context; set that to the hub's")
	case config.Clusters[current.Cluster] == nil:
		return fmt.Errorf("its context names the cluster %.64q; add that under clusters", current.Cluster)
	case config.AuthInfos[current.AuthInfo] == nil:
		return fmt.Errorf("its context names the user %.64q; add that under users", current.AuthInfo)
	case !strings.HasPrefix(config.Clusters[current.Cluster].Server, "https://"):
		return errors.New("its server must begin with https://")
	}
	return nil
}
