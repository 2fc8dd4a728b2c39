//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("Namespace-scoped tenants", func() {
	It("release side by side, each in its own namespace alone, and outlast one another", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, framework.NamespaceScoped())
		spec := v1alpha1.RolloutManagerSpec{NamespaceScoped: true}
		first := cluster.CreateManager(ctx, cluster.NewNamespace(ctx), "tenant", spec)
		second := cluster.CreateManager(ctx, cluster.NewNamespace(ctx), "tenant", spec)
		first.AwaitAvailable(ctx)
		second.AwaitAvailable(ctx)

		unserved := cluster.CreateRollout(ctx, cluster.NewNamespace(ctx))
		firstApp := cluster.CreateRollout(ctx, first.Namespace)
		secondApp := cluster.CreateRollout(ctx, second.Namespace)
		firstApp.Release(ctx)
		secondApp.Release(ctx)
		Expect(unserved.Live(ctx).Object).NotTo(HaveKey("status"), "no tenant's controller serves a third namespace")

		By("deleting the first tenant")
		kept := append(second.Objects(), testenv.AggregateRoles()...)
		before := cluster.Versions(ctx, kept...)
		first.Delete(ctx)
		cluster.AwaitGone(ctx, first.Objects()...)
		secondApp.Release(ctx)
		Expect(cluster.Versions(ctx, kept...)).To(Equal(before))
	})
})
