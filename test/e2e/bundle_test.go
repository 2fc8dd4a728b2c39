//go:build e2e

package e2e

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("The OLM bundle", func() {
	It("holds all that the operator needs to release a canary and to pin its config, "+
		"and owns no kind whose deletion costs a Rollout", func(ctx SpecContext) {
		owned := cluster.InstallBundle(ctx, "../../bundle", cluster.ClusterScoped())

		manager := installPinning(ctx)
		rollout := createPinnedApp(ctx, shape{}, "", "")
		rollout.Release(ctx)
		Expect(rollout.mounted(ctx)).To(HaveEach(HavePrefix("settings-pin-")))

		By("checking that the operator made Argo Rollouts' CRDs")
		made := cluster.Kubectl(ctx, "get", "crd", "--selector", plan.LabelManaged+"=true", "--output",
			"jsonpath={.items[*].metadata.name}")
		Expect(strings.Fields(made)).To(ConsistOf(crds.Names))

		By("deleting every operand, as a console does")
		cluster.Kubectl(ctx, "delete", strings.Join(owned, ","), "--all", "--all-namespaces", "--timeout",
			framework.Timeout.String())
		cluster.AwaitGone(ctx, slices.Concat(manager.Objects(), testenv.AggregateRoles(), testenv.WebhookObjects())...)
		Expect(rollout.ServingImages(ctx)).To(HaveLen(2))
	})
})
