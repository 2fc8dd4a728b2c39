//go:build e2e

package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/foreign"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// installForeign makes an install as another tool would, and returns its Deployment once all its pods are ready.
func installForeign(
	ctx context.Context, namespace string, theirs foreign.Install, tool client.FieldOwner,
) *appsv1.Deployment {
	GinkgoHelper()
	for _, name := range crds.Names {
		crd, err := crds.Load(name)
		Expect(err).NotTo(HaveOccurred())
		crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
		content, err := plan.Content(crd)
		Expect(err).NotTo(HaveOccurred())
		// CRDs outlive the specs, so an earlier one may have brought them.
		Expect(client.IgnoreAlreadyExists(cluster.Create(ctx, &unstructured.Unstructured{Object: content}, tool))).
			To(Succeed())
		cluster.AwaitEstablished(ctx, name)
	}

	objects, err := theirs.Objects(namespace)
	Expect(err).NotTo(HaveOccurred())
	for _, object := range objects {
		// The last spec's cluster roles may still be on their way out.
		Eventually(ctx, func() error { return cluster.Create(ctx, object, tool) }).Should(Succeed())
		if object.GetNamespace() == "" {
			DeferCleanup(func(ctx context.Context) error { return client.IgnoreNotFound(cluster.Delete(ctx, object)) })
		}
	}
	deployment := framework.Current(ctx, cluster, &appsv1.Deployment{ObjectMeta: testenv.Named(namespace, theirs.Name())})
	Eventually(ctx, framework.Fetch(ctx, cluster, deployment)).
		Should(HaveField("Status.ReadyReplicas", *deployment.Spec.Replicas))
	return deployment
}

func podsOf(ctx context.Context, deployment *appsv1.Deployment) []corev1.Pod {
	GinkgoHelper()
	var pods corev1.PodList
	Expect(cluster.List(ctx, &pods, client.InNamespace(deployment.Namespace),
		client.MatchingLabels(deployment.Spec.Selector.MatchLabels))).To(Succeed())
	return pods.Items
}

var _ = DescribeTable("Adoption ends a Conflict with a ready pod at every moment, one leader and no new revision",
	func(ctx SpecContext, theirs foreign.Install, tool string) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		namespace := cluster.NewNamespace(ctx)
		old := installForeign(ctx, namespace, theirs, client.FieldOwner(tool))
		untouched := cluster.Versions(ctx, old)
		manager := cluster.CreateManager(ctx, namespace, "argo-rollouts", v1alpha1.RolloutManagerSpec{})
		manager.AwaitFailure(ctx, v1alpha1.RolloutManagerReasonConflict)

		By("having their controller take a release as far as its pause")
		rollout := cluster.CreateRollout(ctx, namespace)
		rollout.AwaitHealthy(ctx)
		rollout.StartCanary(ctx)
		paused, oldPods := rollout.Live(ctx), podsOf(ctx, old)
		Expect(cluster.Versions(ctx, old)).To(Equal(untouched))

		By("adopting")
		// Their pods and ours have only this label in common.
		anyController := old.DeepCopy()
		anyController.Spec.Selector.MatchLabels = map[string]string{"app.kubernetes.io/name": "argo-rollouts"}
		fewestReady := cluster.WatchReadyPods(ctx, anyController)
		seen := manager.Observe(ctx)
		manager.Edit(ctx, `{"spec": {"adopt": true}}`)
		for _, pod := range oldPods {
			cluster.AwaitGone(ctx, &pod)
		}
		manager.AwaitAvailable(ctx)
		manager.AwaitLeader(ctx)
		seen.ExpectRight()

		if theirs.Name() == manager.Deployment().Name {
			Expect(framework.Current(ctx, cluster, manager.Deployment())).
				To(And(HaveField("UID", old.UID), HaveField("Spec.Selector", old.Spec.Selector)))
		} else {
			cluster.AwaitGone(ctx, old)
		}
		Expect(manager.Status(ctx)).To(HaveField("Version", theirs.Version))
		Consistently(ctx, rollout.Live).Should(And(
			HaveField("GetAnnotations()",
				And(Equal(paused.GetAnnotations()), HaveKeyWithValue("rollout.argoproj.io/revision", "2"))),
			HaveField("Object", HaveKeyWithValue("status", HaveKeyWithValue("phase", "Paused")))))
		rollout.Promote(ctx)
		Expect(rollout.Live(ctx).GetAnnotations()).To(Equal(paused.GetAnnotations()))
		Expect(fewestReady()).To(BeNumerically(">=", 1))
	},
	Entry("for the Helm chart", foreign.Install{Release: "argo-rollouts", Version: "v1.9.1"}, "helm"),
	Entry("for install.yaml", foreign.Install{Version: "v1.9.0"}, "kubectl-client-side-apply"),
	Entry("for a release under another name", foreign.Install{Release: "delivery", Version: "v1.10.2"}, "helm"),
)
