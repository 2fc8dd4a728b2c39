package join

import (
	"context"
	"errors"
	"fmt"
	"net/http"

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
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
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
		kind, kindErr := c.GroupVersionKindFor(object)
		content, err := plan.Content(object)
		if err := errors.Join(kindErr, err); err != nil {
			return err
		}
		request := &unstructured.Unstructured{Object: content}
		request.SetGroupVersionKind(kind)
		if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(request), client.ForceOwnership); err != nil {
			return c.describe("writing", object, err)
		}
	}
	return nil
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

func (c *Cluster) ensureNamespace(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{ObjectMeta: named("", name)}
	if found, err := c.find(ctx, namespace); found || err != nil {
		return err
	}
	return c.describe("creating", namespace, client.IgnoreAlreadyExists(c.Create(ctx, namespace)))
}
