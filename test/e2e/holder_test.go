//go:build e2e

package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
)

var _ = Describe("A holder keeps its install releasing, as it is,", func() {
	var (
		holder   *framework.Manager
		versions []string
	)

	BeforeEach(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		holder = cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{})
		versions = cluster.Versions(ctx, holder.Objects()...)
	})

	expectToServeDespite := func(ctx context.Context, reason string) {
		GinkgoHelper()
		Expect(holder.AwaitFailure(ctx, reason).RolloutController).To(Equal(v1alpha1.PhaseAvailable))
		cluster.CreateRollout(ctx, holder.Namespace).Release(ctx)
		Expect(cluster.Versions(ctx, holder.Objects()...)).To(Equal(versions))
	}

	It("when its spec becomes invalid", func(ctx SpecContext) {
		holder.Edit(ctx, `{"spec": {"image": "Not An Image"}}`)
		expectToServeDespite(ctx, v1alpha1.RolloutManagerReasonInvalidSpec)

		holder.Edit(ctx, `{"spec": {"image": null}}`)
		holder.AwaitAvailable(ctx)
	})

	It("when its namespace is no longer allowed", func(ctx SpecContext) {
		cluster.Operator.Restart(ctx, nil)
		expectToServeDespite(ctx, v1alpha1.RolloutManagerReasonInvalidNamespace)
	})
})
