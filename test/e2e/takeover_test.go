//go:build e2e

package e2e

import (
	"context"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// installAsV0 makes the objects of testdata/v0-install.yaml for the namespace's RolloutManager.
func installAsV0(ctx context.Context, namespace string, role *rbacv1.ClusterRole) {
	GinkgoHelper()
	text, err := os.ReadFile("testdata/v0-install.yaml")
	Expect(err).NotTo(HaveOccurred())
	documents, err := decode.Documents(strings.NewReader(strings.ReplaceAll(string(text), "$NAMESPACE", namespace)))
	Expect(err).NotTo(HaveOccurred())
	roleContent, err := runtime.DefaultUnstructuredConverter.ToUnstructured(role)
	Expect(err).NotTo(HaveOccurred())
	owner := framework.Current(ctx, cluster,
		&v1alpha1.RolloutManager{ObjectMeta: testenv.Named(namespace, "argo-rollouts")})

	for _, item := range documents[0].Value.([]any) {
		object := &unstructured.Unstructured{Object: item.(map[string]any)}
		switch object.GetKind() {
		case "ClusterRole":
			object.Object["rules"] = roleContent["rules"]
		case "ClusterRoleBinding":
		case "ConfigMap":
			object.SetNamespace(namespace)
		default:
			object.SetNamespace(namespace)
			object.SetOwnerReferences([]metav1.OwnerReference{
				*metav1.NewControllerRef(owner, v1alpha1.GroupVersion.WithKind("RolloutManager")),
			})
		}
		Expect(cluster.Create(ctx, object, client.FieldOwner("manager"))).To(Succeed())
	}
}

var _ = Describe("An install that a v0.0.x operator made", func() {
	It("is taken over with a ready pod at every moment, and is then fully ours", func(ctx SpecContext) {
		By("borrowing the CRDs and the base role from an install of our own")
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		donor := cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{})
		role := framework.Current(ctx, cluster, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "argo-rollouts"}})
		donor.Delete(ctx)
		cluster.AwaitGone(ctx, donor.Objects()...)
		donor.AwaitNoPod(ctx)

		cluster.Operator.Stop(ctx)
		manager := cluster.CreateManager(ctx, cluster.NewNamespace(ctx), "argo-rollouts", v1alpha1.RolloutManagerSpec{
			Env:                []corev1.EnvVar{{Name: "LEGACY", Value: "1"}},
			AdditionalMetadata: &v1alpha1.ResourceMetadata{Labels: map[string]string{"team": "platform"}},
		})
		installAsV0(ctx, manager.Namespace, role)
		rollout := cluster.CreateRollout(ctx, manager.Namespace)
		rollout.AwaitHealthy(ctx)
		rollout.StartCanary(ctx)
		cluster.AwaitOnlyPod(ctx, manager.Deployment())
		before, revision := framework.Current(ctx, cluster, manager.Deployment()), rollout.Live(ctx).GetAnnotations()
		fewestReady := cluster.WatchReadyPods(ctx, before)

		cluster.Operator.Start(ctx)
		manager.AwaitAvailable(ctx)
		manager.AwaitLeader(ctx)
		Expect(framework.Current(ctx, cluster, manager.Deployment())).To(And(
			HaveField("UID", before.UID), HaveField("Spec.Selector", before.Spec.Selector),
			HaveField("Spec.Template.Spec.Containers", HaveExactElements(HaveField("ReadinessProbe", BeNil())))))
		Expect(manager.Status(ctx)).To(And(HaveField("Version", "v1.9.0"), HaveField("AvailableVersion", "v1.10.2")))
		Expect(framework.Current(ctx, cluster, manager.ConfigMap()).Data).To(BeEmpty())
		Expect(rollout.Live(ctx).GetAnnotations()).To(Equal(revision))
		Expect(rollout.Live(ctx).Object["status"]).To(HaveKeyWithValue("phase", "Paused"))
		rollout.Promote(ctx)

		By("removing fields that the old operator had written")
		manager.Edit(ctx, `{"spec": {"env": null, "additionalMetadata": null}}`)
		manager.AwaitAvailable(ctx)
		Expect(cluster.AwaitOnlyPod(ctx, manager.Deployment()).Spec.Containers[0].Env).To(BeEmpty())
		for _, object := range manager.Objects() {
			if _, isTheUsers := object.(*corev1.Secret); !isTheUsers {
				Expect(framework.Current(ctx, cluster, object).GetLabels()).NotTo(HaveKey("team"), "%T", object)
			}
		}
		Expect(fewestReady()).To(Equal(1))
		Expect(framework.Current(ctx, cluster, manager.Secret())).To(And(
			HaveField("Data", HaveKeyWithValue("slack-token", []byte("kept"))), HaveField("OwnerReferences", BeEmpty())))
	})
})
