package framework

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// Install names the objects of an install.
type Install struct {
	Namespace       string
	namespaceScoped bool
	instanceID      string
}

// Deployment names the controller's Deployment.
func (i Install) Deployment() *appsv1.Deployment { return testenv.Deployment(i.Namespace) }

// ServiceAccount names the controller's account.
func (i Install) ServiceAccount() *corev1.ServiceAccount { return testenv.Account(i.Namespace) }

// ConfigMap names the ConfigMap that lists the plugins.
func (i Install) ConfigMap() *corev1.ConfigMap { return testenv.PluginConfig(i.Namespace) }

// Secret names the notification Secret.
func (i Install) Secret() *corev1.Secret { return testenv.NotificationSecret(i.Namespace) }

// Lease names the controller's Lease, as releases from 1.10 do.
func (i Install) Lease() *coordinationv1.Lease {
	name := strings.TrimSuffix("argo-rollouts-controller-lock-"+i.instanceID, "-")
	return &coordinationv1.Lease{ObjectMeta: testenv.Named(i.Namespace, name)}
}

// Label gives a Rollout the instance id that the install was created with. It suits CreateRollout.
func (i Install) Label(rollout *unstructured.Unstructured) {
	if i.instanceID != "" {
		rollout.SetLabels(map[string]string{"argo-rollouts.argoproj.io/controller-instance-id": i.instanceID})
	}
}

// Objects names all that an empty spec yields, except for what installs share.
func (i Install) Objects() []client.Object {
	return testenv.InstallObjects(i.Namespace, i.namespaceScoped)
}

// Versions reads the objects, which must exist. Two equal results show that none was changed or
// made anew in between.
func (c *Cluster) Versions(ctx context.Context, objects ...client.Object) []string {
	GinkgoHelper()
	var versions []string
	for _, object := range objects {
		live := Current(ctx, c, object)
		version := live.GetResourceVersion()
		if _, isDeployment := live.(*appsv1.Deployment); isDeployment {
			// Kubernetes itself writes to its status.
			version = fmt.Sprint("generation ", live.GetGeneration())
		}
		versions = append(versions, fmt.Sprintf("%T %s, UID %s, at %s", live, live.GetName(), live.GetUID(), version))
	}
	return versions
}
