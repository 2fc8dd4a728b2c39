package framework

import (
	"context"
	"net"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// RegisterItself gives the cluster's own operator a Secret with a kubeconfig that leads back to the cluster, so
// that a remote install gets real pods. The account is that of config/remote in the given source tree.
func (c *Cluster) RegisterItself(ctx context.Context, source string, secret metav1.ObjectMeta) {
	GinkgoHelper()
	config := c.remoteCredentials(ctx, source)
	service := Current(ctx, c, &corev1.Service{ObjectMeta: testenv.Named(metav1.NamespaceDefault, "kubernetes")})
	for _, server := range config.Clusters {
		server.Server = "https://" + net.JoinHostPort(service.Spec.ClusterIP, "443")
	}
	c.storeKubeconfig(ctx, secret, config)
}

// remoteCredentials applies a source tree's config/remote, and returns a kubeconfig with that account's token.
func (c *Cluster) remoteCredentials(ctx context.Context, source string) *clientcmdapi.Config {
	GinkgoHelper()
	manifests := filepath.Join(source, "config", "remote")
	c.Kubectl(ctx, "apply", "--kustomize", manifests)
	// Kubernetes may delete the token first, along with its account.
	DeferCleanup(func(ctx context.Context) { c.Kubectl(ctx, "delete", "--kustomize", manifests, "--ignore-not-found") })

	token := &corev1.Secret{ObjectMeta: testenv.Named(metav1.NamespaceSystem, testenv.RemoteAccount)}
	Eventually(ctx, Fetch(ctx, c, token)).Should(HaveField("Data", HaveKey(corev1.ServiceAccountTokenKey)))

	// The suite's own kubeconfig supplies the address and the CA, and loses its credentials.
	config, err := clientcmd.Load([]byte(c.Kubectl(ctx, "config", "view", "--minify", "--flatten")))
	Expect(err).NotTo(HaveOccurred())
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{
		Token: string(Current(ctx, c, token).Data[corev1.ServiceAccountTokenKey]),
	}
	return config
}

func (c *Cluster) storeKubeconfig(ctx context.Context, secret metav1.ObjectMeta, config *clientcmdapi.Config) {
	GinkgoHelper()
	kubeconfig, err := clientcmd.Write(*config)
	Expect(err).NotTo(HaveOccurred())
	Expect(c.Create(ctx, &corev1.Secret{ObjectMeta: secret, Data: map[string][]byte{"kubeconfig": kubeconfig}})).
		To(Succeed())
}
