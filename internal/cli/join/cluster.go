package join

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
)

// fieldManager differs from the binary's name, "manager", because the operator takes that for upstream's v0.0.x.
const fieldManager = "argo-rollouts-join"

// Cluster is the hub or the cluster that joins it, reached with the user's rights.
type Cluster struct {
	client.Client
	// endpoint is how the user's context reaches it. Its proxy is left out, being that of the user's own network.
	endpoint clientcmdapi.Cluster
}

// NewCluster returns a client that is fit for Join and Leave.
func NewCluster(config *rest.Config, httpClient *http.Client) (*Cluster, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, rbacv1.AddToScheme, v1alpha1.AddToScheme,
		authenticationv1.AddToScheme, authorizationv1.AddToScheme, coordinationv1.AddToScheme)
	loaded := rest.CopyConfig(config)
	if err := errors.Join(kinds.AddToScheme(scheme), rest.LoadTLSFiles(loaded)); err != nil {
		return nil, err
	}
	direct, err := client.New(config, client.Options{Scheme: scheme, HTTPClient: httpClient, FieldOwner: fieldManager})
	return &Cluster{Client: direct, endpoint: clientcmdapi.Cluster{
		Server: loaded.Host, TLSServerName: loaded.ServerName,
		CertificateAuthorityData: loaded.CAData, InsecureSkipTLSVerify: loaded.Insecure,
	}}, err
}

// id returns the UID of kube-system, which the operator knows a cluster by.
func (c *Cluster) id(ctx context.Context) (string, error) {
	var kubeSystem corev1.Namespace
	err := c.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &kubeSystem)
	if err != nil {
		return "", fmt.Errorf("reading the namespace kube-system at %s: %w", c.endpoint.Server, err)
	}
	return string(kubeSystem.UID), nil
}

// find reads an object into itself, and leaves it as it is if it is missing.
func (c *Cluster) find(ctx context.Context, object client.Object) (found bool, err error) {
	err = c.Get(ctx, client.ObjectKeyFromObject(object), object)
	return err == nil, c.describe("reading", object, client.IgnoreNotFound(err))
}

// apply writes each object whole, in order.
func (c *Cluster) apply(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := c.applyWith(ctx, object, client.ForceOwnership); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) applyWith(ctx context.Context, object client.Object, options ...client.ApplyOption) error {
	kind, kindErr := c.GroupVersionKindFor(object)
	content, err := plan.Content(object)
	if err := errors.Join(kindErr, err); err != nil {
		return err
	}
	request := &unstructured.Unstructured{Object: content}
	request.SetGroupVersionKind(kind)
	return c.describe("writing", object, c.Apply(ctx, client.ApplyConfigurationFromUnstructured(request), options...))
}

// remove deletes those of the objects that exist, in order.
func (c *Cluster) remove(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := client.IgnoreNotFound(c.Delete(ctx, object)); err != nil {
			return c.describe("deleting", object, err)
		}
	}
	return nil
}

func (c *Cluster) describe(doing string, object client.Object, err error) error {
	if err == nil {
		return nil
	}
	kind, _ := c.GroupVersionKindFor(object) // Without one, err says so.
	return fmt.Errorf("%s the %s %s at %s: %w", doing, kind.Kind, object.GetName(), c.endpoint.Server, err)
}

// issue returns a kubeconfig for one of the cluster's accounts, with a new token.
func (c *Cluster) issue(
	ctx context.Context, account *corev1.ServiceAccount, endpoint clientcmdapi.Cluster, lifetime time.Duration,
) ([]byte, error) {
	request := remote.TokenRequest(lifetime)
	if err := c.SubResource("token").Create(ctx, account, request); err != nil {
		return nil, c.describe("getting a token for", account, err)
	}
	return kubeconfigFor(endpoint, request.Status.Token)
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

// endpointIn returns the cluster that a Secret's kubeconfig leads to, or the zero value.
func endpointIn(secret *corev1.Secret) clientcmdapi.Cluster {
	endpoint, _ := remote.Endpoint(secret.Data[remote.Key])
	return endpoint
}
