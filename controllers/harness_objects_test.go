package controllers_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// Names are spelled out here, not imported, so that renaming one in the operator fails a spec.
const (
	appName = testenv.AppName

	labelName      = "app.kubernetes.io/name"
	labelPartOf    = "app.kubernetes.io/part-of"
	labelComponent = "app.kubernetes.io/component"
	labelManaged   = "rolloutmanager.argoproj.io/managed"

	annotationOwner       = "rolloutmanager.argoproj.io/owner"
	annotationOwnerUID    = "rolloutmanager.argoproj.io/owner-uid"
	annotationHomeCluster = "rolloutmanager.argoproj.io/home-cluster"
	annotationAllowDelete = "rolloutmanager.argoproj.io/allow-delete"
)

// The specs use these functions of the harness so often that they have short names.
var (
	named              = testenv.Named
	namespaceObject    = testenv.Namespace
	crd                = testenv.CRD
	deployment         = testenv.Deployment
	account            = testenv.Account
	pluginConfig       = testenv.PluginConfig
	notificationSecret = testenv.NotificationSecret
	metricsService     = testenv.MetricsService
	networkPolicy      = testenv.NetworkPolicy
	workloadObjects    = testenv.WorkloadObjects
	namespaceRBAC      = testenv.NamespaceRBAC
	clusterRBAC        = testenv.ClusterRBAC
	aggregateRole      = testenv.AggregateRole
	aggregateRoles     = testenv.AggregateRoles
	guardPolicy        = testenv.GuardPolicy
	guardBinding       = testenv.GuardBinding
	guardObjects       = testenv.GuardObjects
	manifest           = testenv.Manifest
	rolloutManager     = testenv.RolloutManager
	rolloutNamed       = testenv.Rollout
	canary             = testenv.Canary
	haveCondition      = testenv.HaveCondition
	kibibytes          = testenv.Kibibytes
	numbered           = testenv.Numbered
	stubCRD            = testenv.StubCRD
)

func role(ns string) *rbacv1.Role { return &rbacv1.Role{ObjectMeta: named(ns, appName)} }

func roleBinding(ns string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{ObjectMeta: named(ns, appName)}
}

func clusterRole() *rbacv1.ClusterRole { return &rbacv1.ClusterRole{ObjectMeta: named("", appName)} }

func clusterRoleBinding() *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{ObjectMeta: named("", appName)}
}

// extra names the twin of a role or binding, which holds what the base role lacks.
func extra[T client.Object](object T) T {
	object.SetName(appName + "-extra")
	return object
}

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
	Expect(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		return testenv.ReportReplicas(ctx, admin, get(deployment(ns)), ready)
	})).To(Succeed())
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
		object, err := read(key)()
		if err == nil && metav1.IsControlledBy(object, owner) {
			err := admin.Delete(ctx, object, client.Preconditions{ResourceVersion: new(object.GetResourceVersion())})
			Expect(err).To(Or(Succeed(), MatchError(apierrors.IsConflict, "IsConflict"), beRefused()))
		}
	}
}

// in names an object for a table entry, which is built before its namespace is known.
func in[T client.Object](ns *string, key func(string) T) func() client.Object {
	return func() client.Object { return key(*ns) }
}
