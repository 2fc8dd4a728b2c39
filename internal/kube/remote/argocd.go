package remote

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// These are the keys of Argo CD's cluster Secrets that say how to connect.
const (
	argoCDServer = "server"
	argoCDConfig = "config"
)

// argoCDClusterConfig is the JSON under the key config. Only the presence of the last two fields matters.
type argoCDClusterConfig struct {
	Username    string `json:"username"`
	Password    string `json:"password"`
	BearerToken string `json:"bearerToken"`
	ProxyURL    string `json:"proxyUrl"`
	TLS         struct {
		Insecure   bool   `json:"insecure"`
		ServerName string `json:"serverName"`
		CertData   []byte `json:"certData"`
		KeyData    []byte `json:"keyData"`
		CAData     []byte `json:"caData"`
	} `json:"tlsClientConfig"`
	AWSAuth      *struct{} `json:"awsAuthConfig"`
	ExecProvider *struct{} `json:"execProviderConfig"`
}

// IsArgoCDCluster reports whether a Secret's data has the shape of one of Argo CD's cluster Secrets.
func IsArgoCDCluster(data map[string][]byte) bool {
	return len(data[argoCDServer]) > 0 && len(data[argoCDConfig]) > 0
}

// HoldsCluster reports whether a Secret's data has a cluster's credentials, in either format and under any key.
func HoldsCluster(data map[string][]byte) bool {
	for _, value := range data {
		if file, err := clientcmd.Load(value); err == nil && len(file.AuthInfos) > 0 {
			return true
		}
	}
	return IsArgoCDCluster(data)
}

// ParseArgoCDCluster is Parse for the data of one of Argo CD's cluster Secrets.
func ParseArgoCDCluster(data map[string][]byte) (*Kubeconfig, error) {
	var config argoCDClusterConfig
	// The decoder's errors may quote the input, and so a token.
	if json.Unmarshal(data[argoCDConfig], &config) != nil {
		return nil, errors.New("has a config that is not Argo CD's JSON, with certificates and keys in base64")
	}
	cluster := &clientcmdapi.Cluster{
		Server: strings.TrimSpace(string(data[argoCDServer])), ProxyURL: config.ProxyURL,
		TLSServerName: config.TLS.ServerName, CertificateAuthorityData: config.TLS.CAData,
	}
	user := &clientcmdapi.AuthInfo{
		Token: config.BearerToken, Username: config.Username, Password: config.Password,
		ClientCertificateData: config.TLS.CertData, ClientKeyData: config.TLS.KeyData,
	}
	if err := config.check(); err != nil {
		return nil, err
	}
	if err := checkAddresses(cluster, argoCDServer, "config.proxyUrl"); err != nil {
		return nil, err
	}
	return newKubeconfig(cluster, user, sha256.Sum256(fmt.Appendf(nil, "%q %s", cluster.Server, data[argoCDConfig])))
}

func (c *argoCDClusterConfig) check() error {
	const join = "; run manager join for this cluster, and use the Secret that it makes"
	switch {
	case c.AWSAuth != nil:
		return errors.New("has config.awsAuthConfig, which needs Argo CD's own identity at AWS" + join)
	case c.ExecProvider != nil:
		return errors.New("has config.execProviderConfig, which would run a program" + join)
	case c.TLS.Insecure:
		return errors.New("has config.tlsClientConfig.insecure; remove it, and give caData")
	case c.BearerToken == "" && c.Password == "" && len(c.TLS.CertData) == 0:
		return errors.New("has no token or client certificate, as for the cluster that Argo CD itself runs in" + join)
	case c.BearerToken != "" && c.Username+c.Password != "":
		return errors.New("has both a config.bearerToken and a password; keep one")
	case isUnfitForHeader(c.BearerToken):
		return errors.New("has a config.bearerToken with spaces or line breaks in it; put it on one line")
	default:
		return nil
	}
}
