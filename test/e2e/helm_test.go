//go:build e2e

package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A Helm release", func() {
	var (
		namespace string
		team      *stake
	)

	BeforeEach(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		cluster.RemoveRolloutsCRDs(ctx)
		namespace, team = cluster.NewNamespace(ctx), newStake(ctx)
	})

	adopt := func(ctx context.Context, release *framework.Release) {
		GinkgoHelper()
		By("running manager adopt")
		printed := framework.ToolAt("MANAGER").Run(ctx, "adopt", release.Name, "--namespace", namespace, "--timeout",
			framework.Timeout.String())
		Expect(printed).NotTo(ContainSubstring(hookToken))
		Expect(release.Exists(ctx)).To(BeFalse())
	}

	DescribeTable("that is uninstalled after its adoption takes no token and no Rollout along",
		func(ctx SpecContext, helm, values string) {
			release := cluster.NewRelease(helm, namespace, "argo-rollouts")
			release.Install(ctx, team.values()+values)
			team.deploy(ctx)
			manager := cluster.Install(ctx, namespace, v1alpha1.RolloutManagerSpec{Adopt: true})
			deleted := framework.Current(ctx, cluster, manager.Deployment())

			Expect(release.Uninstall(ctx)).To(HaveOccurred(), "the guard should refuse a part of it")
			Eventually(ctx, framework.Fetch(ctx, cluster, deleted)).Should(HaveField("UID", Not(Equal(deleted.UID))))
			manager.AwaitLeader(ctx)
			manager.AwaitAvailable(ctx)
			team.expectWhole(ctx)

			By("doing as the refusal says")
			adopt(ctx, release)
			Expect(framework.Current(ctx, cluster, manager.Secret()).Data).To(HaveKeyWithValue("hook-token", []byte(hookToken)))
		},
		Entry("with Helm 3", "HELM3", ""),
		Entry("with Helm 4, and keepCRDs: false", "HELM4", "keepCRDs: false"),
	)

	It("keeps a plugin list that was written by hand, also under another name", func(ctx SpecContext) {
		const list = `[{name: acme/probe, location: \"file:///etc/hosts\"}]`
		release := cluster.NewRelease("HELM4", namespace, "delivery")
		release.Install(ctx, team.values())
		team.deploy(ctx)
		config := framework.Install{Namespace: namespace}.ConfigMap()
		cluster.MergePatch(ctx, config, `{"data": {"metricProviderPlugins": "`+list+`"}}`)

		manager := cluster.CreateManager(ctx, namespace, "argo-rollouts", v1alpha1.RolloutManagerSpec{Adopt: true})
		Expect(manager.AwaitFailure(ctx, v1alpha1.RolloutManagerReasonConflict).Conditions).To(
			ContainElement(HaveField("Message", ContainSubstring("acme/probe"))))
		Expect(framework.Current(ctx, cluster, config).Data).To(Equal(config.Data))
		manager.Delete(ctx)

		adopt(ctx, release)
		Expect(manager.Live(ctx).Spec.Plugins.Metric).To(ConsistOf(HaveField("Name", "acme/probe")))
		Expect(cluster.Kubectl(ctx, "logs", "deployment/argo-rollouts", "--namespace", namespace)).
			To(ContainSubstring("Copied plugin from /etc/hosts"))
		Expect(cluster.Kubectl(ctx, "get", "deployments,clusterroles,clusterrolebindings", "--namespace", namespace,
			"--output", "name")).
			NotTo(ContainSubstring("delivery"))
		team.expectWhole(ctx)
	})

	DescribeTable("can follow the operator, be adopted, and come back",
		func(ctx SpecContext, helm string, takeOver []string) {
			release := cluster.NewRelease(helm, namespace, "argo-rollouts")
			manager := cluster.Install(ctx, namespace, team.spec())
			addToken(ctx, cluster, manager.Install)
			team.deploy(ctx)
			// These are the steps of docs/helm.md.
			returnToHelm := func(values string) {
				manager.Delete(ctx)
				cluster.AwaitUninstalled(ctx)
				manager.AwaitNoPod(ctx)
				release.Install(ctx, values, takeOver...)
				team.expectWhole(ctx)
			}
			returnToHelm(team.values() + "keepCRDs: false")

			fewestReady := cluster.WatchReadyPods(ctx, framework.Current(ctx, cluster, manager.Deployment()))
			adopt(ctx, release)
			Expect(fewestReady()).To(Equal(2), "the chart's two replicas should both stay, on the one node")
			for _, name := range crds.Names {
				Expect(cluster.Kubectl(ctx, "get", "crd", name, "--output",
					`jsonpath={.metadata.annotations.helm\.sh/resource-policy}`)).To(Equal("keep"), name)
			}
			team.expectWhole(ctx)

			saved := &corev1.Secret{ObjectMeta: testenv.Named(namespace, "argo-rollouts-retired-values")}
			returnToHelm(string(framework.Current(ctx, cluster, saved).Data["values.yaml"]))
		},
		Entry("with Helm 3", "HELM3", []string{"--take-ownership"}),
		Entry("with Helm 4", "HELM4", []string{"--take-ownership", "--force-conflicts"}),
	)
})
