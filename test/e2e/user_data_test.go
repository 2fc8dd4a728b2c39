//go:build e2e

package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A user's data outlives the RolloutManager", func() {
	var install framework.Install

	BeforeEach(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		install = framework.Install{Namespace: cluster.NewNamespace(ctx)}
	})

	expectDataToOutlive := func(ctx context.Context, manager *framework.Manager) {
		GinkgoHelper()
		manager.Delete(ctx)
		// With the pod gone, the garbage collector has been through all that the RolloutManager owned.
		manager.AwaitNoPod(ctx)
		Consistently(ctx, func(g Gomega) {
			g.Expect(framework.Current(ctx, cluster, install.Secret()).Data).To(HaveKeyWithValue("slack-token", []byte("mine")))
			g.Expect(framework.Current(ctx, cluster, install.ConfigMap()).Data).To(HaveKeyWithValue("note", "mine"))
		}).Should(Succeed())
	}

	It("in a Secret, a ConfigMap and a ServiceAccount that the user made", func(ctx SpecContext) {
		secret, configMap, account := install.Secret(), install.ConfigMap(), install.ServiceAccount()
		secret.StringData = map[string]string{"slack-token": "mine"}
		configMap.Data = map[string]string{"note": "mine"}
		Expect(cluster.Create(ctx, secret)).To(Succeed())
		Expect(cluster.Create(ctx, configMap)).To(Succeed())
		Expect(cluster.Create(ctx, account)).To(Succeed())
		before := cluster.Versions(ctx, secret, account)

		expectDataToOutlive(ctx, cluster.Install(ctx, install.Namespace, v1alpha1.RolloutManagerSpec{}))
		Expect(cluster.Versions(ctx, secret, account)).To(Equal(before))
	})

	It("in the Secret and the ConfigMap that the operator made", func(ctx SpecContext) {
		manager := cluster.Install(ctx, install.Namespace, v1alpha1.RolloutManagerSpec{})
		cluster.MergePatch(ctx, install.Secret(), `{"stringData": {"slack-token": "mine"}}`)
		cluster.MergePatch(ctx, install.ConfigMap(), `{"data": {"note": "mine"}}`)

		By("letting the operator notice that both are now the user's")
		Eventually(ctx, framework.Fetch(ctx, cluster, install.Secret())).Should(HaveField("OwnerReferences", BeEmpty()))
		Eventually(ctx, framework.Fetch(ctx, cluster, install.ConfigMap())).Should(HaveField("OwnerReferences", BeEmpty()))

		expectDataToOutlive(ctx, manager)
	})

	It("in a Secret that got its token while the operator was down", func(ctx SpecContext) {
		team := newStake(ctx)
		manager := cluster.Install(ctx, install.Namespace, team.spec())
		team.deploy(ctx)
		cluster.Operator.Stop(ctx)
		addToken(ctx, cluster, install)
		manager.Delete(ctx)
		manager.AwaitNoPod(ctx)
		Consistently(ctx, framework.Fetch(ctx, cluster, install.Secret())).Should(HaveField("Data", HaveKey("hook-token")))

		cluster.Operator.Start(ctx)
		cluster.AwaitUninstalled(ctx)
		cluster.Install(ctx, install.Namespace, team.spec())
		team.expectWhole(ctx)
	})

	It("but not its namespace, which can be deleted while the operator is down", func(ctx SpecContext) {
		cluster.Install(ctx, install.Namespace, v1alpha1.RolloutManagerSpec{DeletionPolicy: v1alpha1.DeletionPolicyOrphan})
		cluster.Operator.Stop(ctx)
		addToken(ctx, cluster, install)
		Expect(cluster.Delete(ctx, install.Secret())).To(MatchError(ContainSubstring("argo-rollouts-guard")))
		Eventually(ctx, framework.Fetch(ctx, cluster, testenv.GuardPolicy())).
			Should(HaveField("Status.TypeChecking.ExpressionWarnings", BeEmpty()))
		cluster.Kubectl(ctx, "delete", "namespace", install.Namespace, "--timeout", framework.Timeout.String())
	})
})
