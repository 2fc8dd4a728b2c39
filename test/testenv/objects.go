package testenv

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The functions of this file return objects that have only a name, to be read, created or deleted.
// Users rely on these names, so they are spelled out: renaming one in the operator fails a test.

// AppName is the name of most of an install's objects.
const AppName = "argo-rollouts"

// Named returns the metadata of an object.
func Named(ns, name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: ns, Name: name} }

// Namespace names a namespace.
func Namespace(name string) *corev1.Namespace { return &corev1.Namespace{ObjectMeta: Named("", name)} }

// CRD names a CustomResourceDefinition.
func CRD(name string) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{ObjectMeta: Named("", name)}
}

// Deployment names the controller's Deployment.
func Deployment(ns string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: Named(ns, AppName)}
}

// Account names the controller's ServiceAccount.
func Account(ns string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: Named(ns, AppName)}
}

// PluginConfig names the ConfigMap that lists the plugins.
func PluginConfig(ns string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: Named(ns, "argo-rollouts-config")}
}

// NotificationSecret names the Secret that holds the credentials for notifications.
func NotificationSecret(ns string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: Named(ns, "argo-rollouts-notification-secret")}
}

// MetricsService names the Service of the controller's metrics.
func MetricsService(ns string) *corev1.Service {
	return &corev1.Service{ObjectMeta: Named(ns, "argo-rollouts-metrics")}
}

// NetworkPolicy names the controller's NetworkPolicy.
func NetworkPolicy(ns string) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{ObjectMeta: Named(ns, "argo-rollouts-network-policy")}
}

// WorkloadObjects names the namespaced objects that an empty spec yields in either scope.
func WorkloadObjects(ns string) []client.Object {
	return []client.Object{
		Account(ns), PluginConfig(ns), NotificationSecret(ns), Deployment(ns), MetricsService(ns), NetworkPolicy(ns),
	}
}

// NamespaceRBAC names the roles and bindings of a namespace-scoped install.
func NamespaceRBAC(ns string) []client.Object {
	base, extra := Named(ns, AppName), Named(ns, AppName+"-extra")
	return []client.Object{
		&rbacv1.Role{ObjectMeta: base}, &rbacv1.RoleBinding{ObjectMeta: base},
		&rbacv1.Role{ObjectMeta: extra}, &rbacv1.RoleBinding{ObjectMeta: extra},
	}
}

// ClusterRBAC names the roles and bindings of a cluster-scoped install.
func ClusterRBAC() []client.Object {
	base, extra := Named("", AppName), Named("", AppName+"-extra")
	return []client.Object{
		&rbacv1.ClusterRole{ObjectMeta: base}, &rbacv1.ClusterRoleBinding{ObjectMeta: base},
		&rbacv1.ClusterRole{ObjectMeta: extra}, &rbacv1.ClusterRoleBinding{ObjectMeta: extra},
	}
}

// InstallObjects names all that an empty spec yields, except for what installs share.
func InstallObjects(ns string, namespaceScoped bool) []client.Object {
	if namespaceScoped {
		return append(WorkloadObjects(ns), NamespaceRBAC(ns)...)
	}
	return append(WorkloadObjects(ns), ClusterRBAC()...)
}

// AggregateRole names the ClusterRole that adds Rollouts to a built-in role.
func AggregateRole(to string) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{ObjectMeta: Named("", "argo-rollouts-aggregate-to-"+to)}
}

// AggregateRoles names the ClusterRoles that all installs share.
func AggregateRoles() []client.Object {
	return []client.Object{AggregateRole("admin"), AggregateRole("edit"), AggregateRole("view")}
}

// GuardPolicy names the admission policy that refuses harmful deletions.
func GuardPolicy() *admissionv1.ValidatingAdmissionPolicy {
	return &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: Named("", "argo-rollouts-guard")}
}

// GuardBinding names that policy's binding.
func GuardBinding() *admissionv1.ValidatingAdmissionPolicyBinding {
	return &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: GuardPolicy().ObjectMeta}
}

// GuardObjects names the binding and the policy.
func GuardObjects() []client.Object { return []client.Object{GuardBinding(), GuardPolicy()} }

// WebhookConfiguration names the webhook that pins config.
func WebhookConfiguration() *admissionv1.MutatingWebhookConfiguration {
	return &admissionv1.MutatingWebhookConfiguration{ObjectMeta: Named("", "argo-rollouts-manager-webhook")}
}

// WebhookSecret names the Secret that holds that webhook's certificate.
func WebhookSecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: Named(OperatorNamespace, WebhookConfiguration().Name)}
}

// WebhookObjects names those two and the webhook's Service.
func WebhookObjects() []client.Object {
	secret := WebhookSecret()
	return []client.Object{WebhookConfiguration(), secret, &corev1.Service{ObjectMeta: secret.ObjectMeta}}
}
