//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
)

var _ = Describe("The OLM bundle", func() {
	It("holds all that the operator needs to release a canary, and to uninstall", func(ctx SpecContext) {
		crds := cluster.InstallBundle(ctx, "../../bundle", cluster.ClusterScoped())

		manager := cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{})
		rollout := cluster.CreateRollout(ctx, cluster.NewNamespace(ctx))
		rollout.Release(ctx)

		By("checking that the operator left the CRDs to OLM")
		for _, name := range crds {
			writers := cluster.Kubectl(ctx, "get", "crd", name, "--output", "jsonpath={.metadata.managedFields[*].manager}")
			Expect(writers).To(And(Not(BeEmpty()), Not(ContainSubstring(plan.FieldManager))), name)
		}

		manager.Delete(ctx)
		cluster.AwaitGone(ctx, append(manager.Objects(), framework.AggregateRoles()...)...)
		Expect(rollout.ServingImages(ctx)).To(HaveLen(2))
	})
})
