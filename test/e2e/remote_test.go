//go:build e2e

package e2e

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A RolloutManager on another cluster", func() {
	It("installs here, repairs, and uninstalls after its operator was down", func(ctx SpecContext) {
		cluster.Operator.Stop(ctx)
		install := framework.Install{Namespace: cluster.NewNamespace(ctx)}
		hub := cluster.StartHub(ctx)
		hub.RegisterTarget(ctx, "target")

		manager := hub.Install(ctx, framework.HubNamespace, v1alpha1.RolloutManagerSpec{
			HostCluster: &v1alpha1.HostClusterSpec{
				SecretRef: v1alpha1.KubeconfigReference{Name: "target"}, Namespace: install.Namespace,
			},
		})
		Expect(manager.Status(ctx)).To(HaveField("ClusterID",
			cluster.Kubectl(ctx, "get", "namespace/kube-system", "--output", "jsonpath={.metadata.uid}")))
		rollout := cluster.CreateRollout(ctx, cluster.NewNamespace(ctx))
		rollout.Release(ctx)

		By("deleting the controller's Deployment")
		deleted := framework.Current(ctx, cluster, install.Deployment())
		Expect(cluster.Delete(ctx, deleted)).To(Succeed())
		Eventually(ctx, framework.Fetch(ctx, cluster, deleted)).Should(HaveField("UID", Not(Equal(deleted.UID))))
		cluster.AwaitOnlyPod(ctx, install.Deployment())
		manager.AwaitAvailable(ctx)

		By("deleting the RolloutManager while nothing can act on that")
		hub.StopOperator()
		objects := slices.Concat(install.Objects(), testenv.AggregateRoles(), testenv.GuardObjects())
		before := cluster.Versions(ctx, objects...)
		resource := &v1alpha1.RolloutManager{ObjectMeta: testenv.Named(framework.HubNamespace, "argo-rollouts")}
		Expect(hub.Delete(ctx, resource)).To(Succeed())
		Consistently(ctx, func() []string { return cluster.Versions(ctx, objects...) }).Should(Equal(before))
		Expect(framework.Current(ctx, hub.Cluster, resource).DeletionTimestamp).NotTo(BeNil())

		hub.StartOperator(ctx)
		hub.AwaitGone(ctx, resource)
		cluster.AwaitGone(ctx, objects...)
		Expect(rollout.Live(ctx).GetDeletionTimestamp()).To(BeNil())
		Consistently(ctx, rollout.ServingImages).Should(HaveLen(2))
	})
})
