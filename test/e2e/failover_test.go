//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("With two replicas of the operator", func() {
	It("the second takes over when the leader is deleted, and repairs", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager := cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{})
		controller := manager.AwaitLeader(ctx)
		leader, standby := cluster.Operator.AddStandby(ctx)
		Consistently(ctx, cluster.Operator.Leader).Should(Equal(leader.Name))

		By("keeping the leader's replacement out, which could otherwise win the Lease")
		quota := &corev1.ResourceQuota{ObjectMeta: testenv.Named(leader.Namespace, "no-new-pods")}
		cluster.Kubectl(ctx, "create", "quota", quota.Name, "--namespace", quota.Namespace, "--hard", "pods=0")
		DeferCleanup(func(ctx SpecContext) error { return cluster.Delete(ctx, quota) })
		Eventually(ctx, framework.Fetch(ctx, cluster, quota)).Should(HaveField("Status.Hard", Not(BeEmpty())))

		Expect(cluster.Delete(ctx, leader)).To(Succeed())
		Eventually(ctx, cluster.Operator.Leader).Should(Equal(standby.Name))
		cluster.AwaitGone(ctx, leader)

		By("deleting an object of the install")
		deleted := framework.Current(ctx, cluster, manager.ConfigMap())
		Expect(cluster.Delete(ctx, deleted)).To(Succeed())
		Eventually(ctx, framework.Fetch(ctx, cluster, deleted)).Should(HaveField("UID", Not(Equal(deleted.UID))))
		manager.AwaitAvailable(ctx)
		Expect(manager.AwaitLeader(ctx).UID).To(Equal(controller.UID), "a new leader has no reason to restart Argo Rollouts")
	})
})
