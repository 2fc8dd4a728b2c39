//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("Deleting a RolloutManager", func() {
	var manager *framework.Manager

	BeforeEach(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager = cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{})
	})

	It("removes its whole install, and never a Rollout or a CRD", func(ctx SpecContext) {
		rollout := cluster.CreateRollout(ctx, manager.Namespace)
		rollout.AwaitHealthy(ctx)
		survivors := func() string {
			return cluster.Kubectl(ctx, "get", "--namespace", manager.Namespace,
				"--output", "custom-columns=NAME:.metadata.name,UID:.metadata.uid,DELETED:.metadata.deletionTimestamp",
				"rollouts.argoproj.io/app", "crd/rollouts.argoproj.io", "crd/experiments.argoproj.io",
				"crd/analysisruns.argoproj.io",
				"crd/analysistemplates.argoproj.io", "crd/clusteranalysistemplates.argoproj.io")
		}
		before := survivors()

		manager.Delete(ctx)
		cluster.AwaitGone(ctx, append(manager.Objects(), testenv.AggregateRoles()...)...)
		manager.AwaitNoPod(ctx)

		Consistently(ctx, survivors).Should(Equal(before))
		Expect(rollout.ServingImages(ctx)).To(HaveLen(2))
	})

	It("is finished later if the operator is down", func(ctx SpecContext) {
		cluster.Operator.Stop(ctx)
		manager.Delete(ctx)
		manager.AwaitNoPod(ctx)
		Expect(cluster.Kubectl(ctx, "get", "clusterrolebinding/argo-rollouts")).
			NotTo(BeEmpty(), "only the operator can remove this")

		cluster.Operator.Start(ctx)
		cluster.AwaitGone(ctx, append(manager.Objects(), testenv.AggregateRoles()...)...)
	})
})
