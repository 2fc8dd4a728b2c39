//go:build e2e

package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// expectNothingButCRDs checks a cluster from which the operator and its last install have been removed.
func expectNothingButCRDs(ctx context.Context, install framework.Install, rollout *framework.Rollout) {
	GinkgoHelper()
	cluster.AwaitGone(ctx, append(install.Objects(), testenv.GuardObjects()...)...)
	Expect(cluster.Kubectl(ctx, "get", "clusterroles,clusterrolebindings", "--output", "name")).
		NotTo(ContainSubstring("rollout"))
	Expect(cluster.Kubectl(ctx, "get", "--filename", cluster.Operator.Installer(), "--ignore-not-found", "--output",
		"name")).To(BeEmpty())
	Expect(rollout.ServingImages(ctx)).To(HaveLen(2))
}

var _ = Describe("Removing the operator", func() {
	It("with kubectl alone leaves a hub's installs running, and applying it again picks all up", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, hubEnv())
		hub := startBusyHub(ctx, framework.Root)
		before := hub.identities(ctx)
		DeferCleanup(func(ctx context.Context) { cluster.Operator.Apply(ctx, cluster.Operator.Installer(), hubEnv()) })

		Expect(cluster.TryKubectl(ctx, "delete", "--filename", cluster.Operator.Installer(), "--timeout",
			framework.Timeout.String())).To(MatchError(ContainSubstring("to uninstall delete the RolloutManagers first")))
		cluster.AwaitGone(ctx, testenv.Namespace(testenv.OperatorNamespace))
		Expect(hub.identities(ctx)).To(Equal(before))

		cluster.Operator.Apply(ctx, cluster.Operator.Installer(), hubEnv())
		Consistently(ctx, hub.identities).Should(Equal(before))
		hub.expectToGoOn(ctx)
	})

	It("with make undeploy leaves nothing but Argo Rollouts' CRDs", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager := cluster.Install(ctx, cluster.NewNamespace(ctx), newStake(ctx).spec())
		rollout := cluster.CreateRollout(ctx, cluster.NewNamespace(ctx))
		rollout.AwaitHealthy(ctx)
		DeferCleanup(func(ctx context.Context) {
			cluster.Operator.Apply(ctx, cluster.Operator.Installer(), cluster.ClusterScoped())
		})

		framework.Shell(ctx, "make undeploy")
		expectNothingButCRDs(ctx, manager.Install, rollout)
	})
})
