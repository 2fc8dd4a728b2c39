// Package remote connects to the clusters that kubeconfigs in Secrets point at.
//
// No error or log line of this package holds any part of a kubeconfig but its server's address.
package remote

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Key is where our own Secrets have their kubeconfig.
const Key = "kubeconfig"

// DefaultKeys are tried in order: ours, Cluster API's and Flux's.
var DefaultKeys = []string{Key, "value", "value.yaml"}

var errNotKubeconfig = errors.New("is not a kubeconfig in YAML or JSON; check it with kubectl config view")

// Kubeconfig is one that has passed the checks, reduced to what is needed to connect.
type Kubeconfig struct {
	config *rest.Config
	tls    *tls.Config
	// secrets are the credentials that are sent, and that a server could echo.
	secrets []string
	// digest tells kubeconfigs apart, so that the same credentials share a connection.
	digest [sha256.Size]byte
}

// Parse checks a kubeconfig that a user supplied. Nothing in it can make the operator run a
// program, read a file, or send credentials to a server that it has not verified.
func Parse(data []byte) (*Kubeconfig, error) {
	// Load only decodes. Its errors quote the input, and so may quote a token.
	file, err := clientcmd.Load(data)
	if err != nil {
		return nil, errNotKubeconfig
	}
	for _, name := range slices.Sorted(maps.Keys(file.AuthInfos)) {
		if err := checkUser(file.AuthInfos[name]); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(file.Clusters)) {
		if err := checkCluster(file.Clusters[name]); err != nil {
			return nil, err
		}
	}
	cluster, user, err := currentOf(file)
	if err != nil {
		return nil, err
	}

	return newKubeconfig(cluster, user, sha256.Sum256(data))
}

func newKubeconfig(
	cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo, digest [sha256.Size]byte,
) (_ *Kubeconfig, err error) {
	kubeconfig := &Kubeconfig{config: restConfig(cluster, user), secrets: secretsOf(user), digest: digest}
	kubeconfig.tls, err = rest.TLSConfigFor(kubeconfig.config)
	if err != nil {
		return nil, errors.New("has a certificate or key that cannot be read; each must be PEM, in base64")
	}
	return kubeconfig, nil
}

func checkUser(user *clientcmdapi.AuthInfo) error {
	const useToken = "; run manager join, or use a token or a client certificate instead"
	switch {
	case user.Exec != nil:
		return errors.New("has users[].user.exec, which would run a program" + useToken)
	case user.AuthProvider != nil:
		return errors.New("has users[].user.auth-provider, which would run a plugin" + useToken)
	case user.TokenFile != "":
		return namesFile("users[].user.tokenFile", "token")
	case user.ClientCertificate != "":
		return namesFile("users[].user.client-certificate", "client-certificate-data")
	case user.ClientKey != "":
		return namesFile("users[].user.client-key", "client-key-data")
	case user.Token != "" && user.Username+user.Password != "":
		return errors.New("has a user with both a token and a password; keep one")
	case isUnfitForHeader(user.Token):
		return errors.New("has a users[].user.token with spaces or line breaks in it; put it on one line")
	default:
		return nil
	}
}

func isUnfitForHeader(token string) bool {
	return strings.ContainsFunc(strings.TrimSpace(token), func(r rune) bool { return r <= ' ' || r > '~' })
}

func checkCluster(cluster *clientcmdapi.Cluster) error {
	switch {
	case cluster.CertificateAuthority != "":
		return namesFile("clusters[].cluster.certificate-authority", "certificate-authority-data")
	case cluster.InsecureSkipTLSVerify:
		return errors.New("has clusters[].cluster.insecure-skip-tls-verify; remove it, and give certificate-authority-data")
	default:
		return checkAddresses(cluster, "clusters[].cluster.server", "clusters[].cluster.proxy-url")
	}
}

// checkAddresses takes the names that the two fields have in the user's format.
func checkAddresses(cluster *clientcmdapi.Cluster, serverField, proxyField string) error {
	server, err := url.Parse(cluster.Server)
	switch {
	case err != nil || server.Scheme != "https" || server.Hostname() == "":
		return fmt.Errorf("has a %s that is not an https URL", serverField)
	case server.User != nil || server.RawQuery != "":
		return fmt.Errorf("has a %s with a user or a query in it; give credentials in their own fields", serverField)
	}
	if proxy, err := url.Parse(cluster.ProxyURL); cluster.ProxyURL != "" &&
		(err != nil || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme)) {
		return fmt.Errorf("has a %s that is not an http, https or socks5 URL", proxyField)
	}
	return nil
}

func namesFile(field, inline string) error {
	return fmt.Errorf("has %s, which would read a file of the operator's; give %s instead", field, inline)
}

func currentOf(file *clientcmdapi.Config) (*clientcmdapi.Cluster, *clientcmdapi.AuthInfo, error) {
	current := file.Contexts[file.CurrentContext]
	if current == nil && file.CurrentContext == "" && len(file.Contexts) == 1 {
		current = slices.Collect(maps.Values(file.Contexts))[0]
	}
	switch {
	case current == nil:
		return nil, nil, errors.New("has no current-context that names one of its contexts")
	case file.Clusters[current.Cluster] == nil:
		return nil, nil, errors.New("lacks the cluster that its current-context names")
	case file.AuthInfos[current.AuthInfo] == nil:
		return nil, nil, errors.New("lacks the user that its current-context names")
	default:
		return file.Clusters[current.Cluster], file.AuthInfos[current.AuthInfo], nil
	}
}

// restConfig copies the fields that are known to be harmless. One that a later client-go adds is ignored.
func restConfig(cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) *rest.Config {
	config := &rest.Config{
		Host:        cluster.Server,
		BearerToken: strings.TrimSpace(user.Token),
		Username:    user.Username,
		Password:    user.Password,
		Impersonate: rest.ImpersonationConfig{
			UserName: user.Impersonate, UID: user.ImpersonateUID,
			Groups: user.ImpersonateGroups, Extra: user.ImpersonateUserExtra,
		},
		TLSClientConfig: rest.TLSClientConfig{
			ServerName: cluster.TLSServerName, CAData: cluster.CertificateAuthorityData,
			CertData: user.ClientCertificateData, KeyData: user.ClientKeyData,
		},
		UserAgent: rest.DefaultKubernetesUserAgent(),
		// The API server's own fairness does the limiting.
		QPS: -1,
		// A warning is the server's text, and would be logged.
		WarningHandlerWithContext: rest.NoWarnings{},
	}
	if proxy, err := url.Parse(cluster.ProxyURL); err == nil && cluster.ProxyURL != "" {
		config.Proxy = http.ProxyURL(proxy)
	}
	return config
}

func secretsOf(user *clientcmdapi.AuthInfo) []string {
	var secrets []string
	if token := strings.TrimSpace(user.Token); token != "" {
		secrets = append(secrets, token)
	}
	if user.Password != "" {
		secrets = append(secrets, user.Password, base64.StdEncoding.EncodeToString([]byte(user.Username+":"+user.Password)))
	}
	return secrets
}
