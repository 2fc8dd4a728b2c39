package controllers_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// Names are spelled out here, not imported, so that renaming one in the operator fails a spec.
const (
	appName = "argo-rollouts"

	labelName      = "app.kubernetes.io/name"
	labelPartOf    = "app.kubernetes.io/part-of"
	labelComponent = "app.kubernetes.io/component"
	labelManaged   = "rolloutmanager.argoproj.io/managed"

	annotationOwner       = "rolloutmanager.argoproj.io/owner"
	annotationOwnerUID    = "rolloutmanager.argoproj.io/owner-uid"
	annotationHomeCluster = "rolloutmanager.argoproj.io/home-cluster"
	annotationAllowDelete = "rolloutmanager.argoproj.io/allow-delete"
)

// Each of these returns an object that has only its name, to be read, created or deleted.

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func deployment(ns string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: named(ns, appName)}
}

func account(ns string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: named(ns, appName)}
}

func role(ns string) *rbacv1.Role { return &rbacv1.Role{ObjectMeta: named(ns, appName)} }

func roleBinding(ns string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{ObjectMeta: named(ns, appName)}
}

func clusterRole() *rbacv1.ClusterRole { return &rbacv1.ClusterRole{ObjectMeta: named("", appName)} }

func clusterRoleBinding() *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{ObjectMeta: named("", appName)}
}

func aggregateRole(to string) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{ObjectMeta: named("", "argo-rollouts-aggregate-to-"+to)}
}

func pluginConfig(ns string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(ns, "argo-rollouts-config")}
}

func notificationSecret(ns string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: named(ns, "argo-rollouts-notification-secret")}
}

func metricsService(ns string) *corev1.Service {
	return &corev1.Service{ObjectMeta: named(ns, "argo-rollouts-metrics")}
}

func networkPolicy(ns string) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{ObjectMeta: named(ns, "argo-rollouts-network-policy")}
}

func crd(name string) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{ObjectMeta: named("", name)}
}

func guardPolicy() *admissionv1.ValidatingAdmissionPolicy {
	return &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: named("", "argo-rollouts-guard")}
}

func guardBinding() *admissionv1.ValidatingAdmissionPolicyBinding {
	return &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: named("", "argo-rollouts-guard")}
}

// extra names the twin of a role or binding, which holds what the base role lacks.
func extra[T client.Object](object T) T {
	object.SetName(appName + "-extra")
	return object
}

// workloadObjects are the namespaced objects of an install of either scope.
func workloadObjects(ns string) []client.Object {
	return []client.Object{
		account(ns), pluginConfig(ns), notificationSecret(ns), deployment(ns), metricsService(ns), networkPolicy(ns),
	}
}

func namespaceRBAC(ns string) []client.Object {
	return []client.Object{role(ns), roleBinding(ns), extra(role(ns)), extra(roleBinding(ns))}
}

func clusterRBAC() []client.Object {
	return []client.Object{clusterRole(), clusterRoleBinding(), extra(clusterRole()), extra(clusterRoleBinding())}
}

func aggregateRoles() []client.Object {
	return []client.Object{aggregateRole("admin"), aggregateRole("edit"), aggregateRole("view")}
}

func guardObjects() []client.Object { return []client.Object{guardBinding(), guardPolicy()} }

func clusterObjects() []client.Object {
	return slices.Concat(clusterRBAC(), aggregateRoles(), guardObjects())
}

func clusterInstall(ns string) []client.Object {
	return slices.Concat(workloadObjects(ns), clusterRBAC(), aggregateRoles())
}

func tenantInstall(ns string) []client.Object {
	return append(workloadObjects(ns), namespaceRBAC(ns)...)
}

func podSpec(ns string) corev1.PodSpec {
	GinkgoHelper()
	return get(deployment(ns)).Spec.Template.Spec
}

func container(ns string) corev1.Container {
	GinkgoHelper()
	containers := podSpec(ns).Containers
	Expect(containers).To(HaveLen(1))
	return containers[0]
}

// plugins parses one key of the plugin ConfigMap.
func plugins(ns, key string) []map[string]string {
	GinkgoHelper()
	return parse[[]map[string]string](get(pluginConfig(ns)).Data[key])
}

// setReplicas plays the Deployment controller: it reports this many pods of the current spec as ready.
func setReplicas(ns string, ready int32) {
	GinkgoHelper()
	editStatus(ns, func(d *appsv1.Deployment) {
		d.Status = appsv1.DeploymentStatus{
			ObservedGeneration: d.Generation,
			Replicas:           *d.Spec.Replicas, UpdatedReplicas: *d.Spec.Replicas,
			ReadyReplicas: ready, AvailableReplicas: ready,
		}
	})
}

func editStatus(ns string, change func(*appsv1.Deployment)) {
	GinkgoHelper()
	Expect(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		d := get(deployment(ns))
		change(d)
		return admin.Status().Update(ctx, d)
	})).To(Succeed())
}

// collectGarbage plays the garbage collector for a RolloutManager that was deleted.
func collectGarbage(owner *v1alpha1.RolloutManager) {
	GinkgoHelper()
	for _, key := range tenantInstall(owner.Namespace) {
		if object, err := read(key)(); err == nil && metav1.IsControlledBy(object, owner) {
			err := admin.Delete(ctx, object, client.Preconditions{ResourceVersion: new(object.GetResourceVersion())})
			Expect(err).To(Or(Succeed(), MatchError(apierrors.IsConflict, "IsConflict"), beRefused()))
		}
	}
}

// in names an object for a table entry, which is built before its namespace is known.
func in[T client.Object](ns *string, key func(string) T) func() client.Object {
	return func() client.Object { return key(*ns) }
}
