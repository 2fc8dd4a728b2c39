//go:build e2e

package e2e

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
)

// restoreOrder is Velero's: what others need comes first, and the rest by the name of its resource.
var restoreOrder = [][2]string{
	{"apiextensions.k8s.io/v1", "CustomResourceDefinition"}, {"v1", "ServiceAccount"}, {"v1", "Secret"},
	{"v1", "ConfigMap"}, {"v1", "Service"},
	{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding"}, {"rbac.authorization.k8s.io/v1", "ClusterRole"},
	{"apps/v1", "Deployment"},
	{"networking.k8s.io/v1", "NetworkPolicy"}, {"argoproj.io/v1alpha1", "RolloutManager"},
	{"argoproj.io/v1alpha1", "Rollout"},
	{"admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy"},
	{"admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding"},
}

// backUp returns a namespace's objects and the operator's cluster-scoped ones, without what a restore drops.
func backUp(ctx context.Context, from *framework.Cluster, namespace string) (backup []*unstructured.Unstructured) {
	GinkgoHelper()
	for _, kind := range restoreOrder {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(schema.FromAPIVersionAndKind(kind[0], kind[1]+"List"))
		Expect(from.List(ctx, list)).To(Succeed())
		for _, object := range list.Items {
			if object.GetNamespace() != namespace && object.GetLabels()["rolloutmanager.argoproj.io/managed"] == "" {
				continue
			}
			for _, path := range [][]string{
				{"metadata", "uid"}, {"metadata", "resourceVersion"}, {"metadata", "ownerReferences"},
				{"spec", "clusterIP"}, {"spec", "clusterIPs"}, {"status"},
			} {
				unstructured.RemoveNestedField(object.Object, path...)
			}
			backup = append(backup, &object)
		}
	}
	return backup
}

var _ = Describe("A backup of another cluster", func() {
	It("is restored to a working install, whose CRDs and roles are this operator's", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		cluster.RemoveRolloutsCRDs(ctx)
		namespace, team := cluster.NewNamespace(ctx), newStake(ctx)

		By("installing on the other cluster, which has no node")
		other := cluster.StartHub(ctx)
		other.CreateNamespace(ctx, namespace)
		original := other.CreateManager(ctx, namespace, "argo-rollouts", team.spec())
		Eventually(ctx, original.Status).Should(haveTrueCondition(v1alpha1.RolloutManagerConditionType))
		addToken(ctx, other.Cluster, original.Install)
		rollout := other.CreateRollout(ctx, namespace)
		backup := backUp(ctx, other.Cluster, namespace)

		By("restoring")
		manager := cluster.ExpectManager(namespace, "argo-rollouts")
		for _, object := range backup {
			// A kind is not served at once, and the operator may have made an object first.
			Eventually(ctx, func() error { return client.IgnoreAlreadyExists(cluster.Create(ctx, object)) }).Should(Succeed())
		}
		manager.AwaitAvailable(ctx)
		here := cluster.Kubectl(ctx, "get", "namespace/kube-system", "--output", "jsonpath={.metadata.uid}")
		for _, object := range slices.DeleteFunc(backup, func(object *unstructured.Unstructured) bool {
			return object.GetNamespace() != ""
		}) {
			Eventually(ctx, func() (map[string]string, error) {
				err := cluster.Get(ctx, client.ObjectKeyFromObject(object), object)
				return object.GetAnnotations(), err
			}).Should(HaveKeyWithValue("rolloutmanager.argoproj.io/home-cluster", here), object.GetName())
		}

		team.Rollout = rollout.RestoredInto(cluster)
		team.AwaitHealthy(ctx)
		team.remember(ctx)
		team.expectWhole(ctx)
		manager.Delete(ctx)
		cluster.AwaitUninstalled(ctx)
	})
})
