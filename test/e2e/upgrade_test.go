//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
)

const rolloutsRepository = "quay.io/argoproj/argo-rollouts"

func withDefaultVersion(version string) framework.Env {
	env := cluster.ClusterScoped()
	env["ARGO_ROLLOUTS_IMAGE"] = rolloutsRepository + ":" + version
	return env
}

var _ = Describe("A newer default image", func() {
	It("is applied if it is a patch, and held and announced if it is a minor release", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, withDefaultVersion("v1.9.0"))
		manager := cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{})
		runs := func(version, available string) OmegaMatcher {
			return And(HaveField("Phase", v1alpha1.PhaseAvailable), HaveField("Version", version),
				HaveField("AvailableVersion", available))
		}

		cluster.Operator.Restart(ctx, withDefaultVersion("v1.9.1"))
		Eventually(ctx, manager.Status).Should(runs("v1.9.1", ""))
		pod := cluster.AwaitOnlyPod(ctx, manager.Deployment())

		cluster.Operator.Restart(ctx, withDefaultVersion("v1.10.2"))
		Eventually(ctx, manager.Status).Should(runs("v1.9.1", "v1.10.2"))
		Expect(cluster.AwaitOnlyPod(ctx, manager.Deployment()).UID).To(Equal(pod.UID))

		manager.Edit(ctx, `{"spec": {"autoUpgrade": "Minor"}}`)
		Eventually(ctx, manager.Status).Should(runs("v1.10.2", ""))
	})
})
