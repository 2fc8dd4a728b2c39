//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
)

var _ = Describe("The operator as shipped", func() {
	It("turns an empty spec into an Argo Rollouts that releases a canary, "+
		"under restricted Pod Security", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, nil)
		cluster.CreateNamespace(ctx, "argo-rollouts")

		manager := cluster.CreateManager(ctx, "argo-rollouts", "first", v1alpha1.RolloutManagerSpec{})
		cluster.Kubectl(ctx, "wait", "rolloutmanager/first", "--namespace", "argo-rollouts",
			"--for", "condition=Ready", "--timeout", framework.Timeout.String())

		By("using the Rollout kind as soon as the RolloutManager is Ready")
		rollout := cluster.CreateRollout(ctx, cluster.NewNamespace(ctx))

		By("checking that the status describes the real pod")
		manager.AwaitAvailable(ctx)
		pod := manager.AwaitLeader(ctx)
		Expect(manager.Status(ctx)).To(HaveField("Image", pod.Spec.Containers[0].Image))

		rollout.Release(ctx)
	})
})
