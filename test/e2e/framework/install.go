package framework

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Install names the objects of an install. Users rely on these names, so they are spelt out here
// rather than taken from the renderer.
type Install struct {
	Namespace       string
	namespaceScoped bool
}

func (i Install) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: i.Namespace, Name: name}
}

// Deployment names the controller's Deployment.
func (i Install) Deployment() *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: i.meta("argo-rollouts")}
}

// ServiceAccount names the controller's account.
func (i Install) ServiceAccount() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: i.meta("argo-rollouts")}
}

// ConfigMap names the ConfigMap that lists the plugins.
func (i Install) ConfigMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: i.meta("argo-rollouts-config")}
}

// Secret names the notification Secret.
func (i Install) Secret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: i.meta("argo-rollouts-notification-secret")}
}

// Objects names all that an empty spec yields, but for the CRDs and the shared AggregateRoles.
func (i Install) Objects() []client.Object {
	objects := []client.Object{
		i.ServiceAccount(), i.ConfigMap(), i.Secret(), i.Deployment(),
		&corev1.Service{ObjectMeta: i.meta("argo-rollouts-metrics")},
		&networkingv1.NetworkPolicy{ObjectMeta: i.meta("argo-rollouts-network-policy")},
	}
	for _, name := range []string{"argo-rollouts", "argo-rollouts-extra"} {
		if i.namespaceScoped {
			objects = append(objects, &rbacv1.Role{ObjectMeta: i.meta(name)}, &rbacv1.RoleBinding{ObjectMeta: i.meta(name)})
		} else {
			clusterWide := metav1.ObjectMeta{Name: name}
			objects = append(objects, &rbacv1.ClusterRole{ObjectMeta: clusterWide}, &rbacv1.ClusterRoleBinding{ObjectMeta: clusterWide})
		}
	}
	return objects
}

// AggregateRoles names the ClusterRoles that all installs share.
func AggregateRoles() []client.Object {
	var roles []client.Object
	for _, role := range []string{"admin", "edit", "view"} {
		roles = append(roles, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "argo-rollouts-aggregate-to-" + role}})
	}
	return roles
}

// Guard names the admission policy that refuses harmful deletions, and its binding.
func Guard() []client.Object {
	name := metav1.ObjectMeta{Name: "argo-rollouts-guard"}
	return []client.Object{&admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name}, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name}}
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
