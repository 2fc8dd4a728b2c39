package join

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
)

const (
	// DefaultTokenLifetime lets a hub or a cluster be down for twenty days without a new join.
	DefaultTokenLifetime = 30 * 24 * time.Hour
	// LongestTokenLifetime keeps a slip of the finger from making a token that in effect never expires.
	LongestTokenLifetime = 366 * 24 * time.Hour
)

// endpointFor returns how others reach a cluster. An address that their Secret already has stays unless another is
// given, since it may work from where they are, and the context's only from this machine.
func endpointFor(c *Cluster, given string, present *corev1.Secret) (clientcmdapi.Cluster, error) {
	endpoint := c.endpoint
	before, _ := remote.Endpoint(present.Data[remote.Key])
	endpoint.Server, endpoint.ProxyURL = cmp.Or(given, before.Server, endpoint.Server), before.ProxyURL
	if endpoint.Server == before.Server && endpoint.Server != c.endpoint.Server {
		// That address may have a certificate from another authority. With none named, it is a public one.
		endpoint.TLSServerName, endpoint.CertificateAuthorityData = before.TLSServerName, before.CertificateAuthorityData
		if known, current := before.CertificateAuthorityData, c.endpoint.CertificateAuthorityData; len(known) > 0 &&
			!bytes.Contains(known, current) {
			endpoint.CertificateAuthorityData = slices.Concat(known, []byte("\n"), current)
		}
	}
	_, err := kubeconfigFor(endpoint, "")
	return endpoint, err
}

// kubeconfigFor fails if the operator would refuse the result.
func kubeconfigFor(endpoint clientcmdapi.Cluster, token string) ([]byte, error) {
	const name = "argo-rollouts-manager"
	file, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: &endpoint},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	if err == nil {
		_, err = remote.Parse(file)
	}
	return file, err
}

// serverIn returns the address in a Secret's kubeconfig, or "".
func serverIn(secret *corev1.Secret) string {
	endpoint, _ := remote.Endpoint(secret.Data[remote.Key])
	return endpoint.Server
}

// tokenIn returns the zero value unless the Secret's token is one that is renewed.
func tokenIn(secret *corev1.Secret) (token remote.Token) {
	if kubeconfig, err := remote.Parse(secret.Data[remote.Key]); err == nil && secret.Labels[v1alpha1.LabelRenew] != "" {
		token, _ = kubeconfig.Token()
	}
	return token
}

// issue returns a kubeconfig for an account, with a new token. By default that lasts as long as the one it replaces.
func (r *run) issue(
	ctx context.Context, on *Cluster, account *corev1.ServiceAccount, endpoint clientcmdapi.Cluster,
	lifetime time.Duration, replaced *corev1.Secret,
) ([]byte, error) {
	lifetime = cmp.Or(lifetime, tokenIn(replaced).Lifetime(), DefaultTokenLifetime)
	lifetime = min(max(lifetime, remote.ShortestTokenLifetime), LongestTokenLifetime)
	request := remote.TokenRequest(lifetime)
	if err := on.SubResource("token").Create(ctx, account, request); err != nil {
		return nil, on.describe("getting a token for", account, err)
	}
	if granted := time.Duration(*request.Spec.ExpirationSeconds) * time.Second; granted < lifetime {
		r.say("%s grants tokens of only %s. After an outage of more than %s, run this command again.",
			on.endpoint.Server, granted, granted*2/3)
	}
	return kubeconfigFor(endpoint, request.Status.Token)
}

// storeKubeconfig keeps all else that the Secret has. It asks for a renewal at once, which shows whether that works.
func (c *Cluster) storeKubeconfig(ctx context.Context, secret *corev1.Secret, kubeconfig []byte, edit func()) error {
	_, err := controllerutil.CreateOrPatch(ctx, c, secret, func() error {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[remote.Key] = kubeconfig
		edit()
		metav1.SetMetaDataLabel(&secret.ObjectMeta, v1alpha1.LabelRenew, "true")
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, v1alpha1.AnnotationRenewNow, "true")
		return nil
	})
	return c.describe("writing", secret, err)
}
