//go:build e2e

package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("kubectl delete -f install.yaml", func() {
	deleteOperator := func(ctx context.Context) error {
		By("deleting the operator's manifests")
		err := cluster.TryKubectl(ctx, "delete", "--filename", cluster.Operator.Installer(), "--timeout",
			framework.Timeout.String())
		cluster.AwaitGone(ctx, testenv.Namespace(testenv.OperatorNamespace))
		return err
	}

	It("leaves a hub's installs running, and applying it again picks everything up", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, hubEnv())
		hub := startBusyHub(ctx, "../..")
		before := hub.identities(ctx)
		DeferCleanup(func(ctx context.Context) { cluster.Operator.Apply(ctx, cluster.Operator.Installer(), hubEnv()) })

		Expect(deleteOperator(ctx)).To(MatchError(ContainSubstring("to uninstall delete the RolloutManagers first")))
		Expect(hub.identities(ctx)).To(Equal(before))

		cluster.Operator.Apply(ctx, cluster.Operator.Installer(), hubEnv())
		Consistently(ctx, hub.identities).Should(Equal(before))
		hub.expectToGoOn(ctx)
	})

	It("leaves nothing but Argo Rollouts' CRDs, as the last step of the documented uninstall", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager := cluster.Install(ctx, cluster.NewNamespace(ctx), newStake(ctx).spec())
		rollout := cluster.CreateRollout(ctx, cluster.NewNamespace(ctx))
		rollout.AwaitHealthy(ctx)
		DeferCleanup(func(ctx context.Context) {
			cluster.Operator.Apply(ctx, cluster.Operator.Installer(), cluster.ClusterScoped())
		})

		cluster.Kubectl(ctx, "delete", "rolloutmanagers.argoproj.io", "--all", "--all-namespaces")
		cluster.Kubectl(ctx, "wait", "--for=delete", "clusterroles,clusterrolebindings", "-l",
			"rolloutmanager.argoproj.io/managed=true", "--timeout=1m")
		Expect(deleteOperator(ctx)).To(Succeed())

		cluster.AwaitGone(ctx, append(manager.Objects(), testenv.GuardObjects()...)...)
		Expect(cluster.Kubectl(ctx, "get", "clusterroles,clusterrolebindings", "--output", "name")).
			NotTo(ContainSubstring("rollout"))
		Expect(cluster.Kubectl(ctx, "get", "--filename", cluster.Operator.Installer(), "--ignore-not-found", "--output",
			"name")).To(BeEmpty())
		Expect(rollout.ServingImages(ctx)).To(HaveLen(2))
	})
})
