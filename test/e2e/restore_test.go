//go:build e2e

package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A deleted object", func() {
	var manager *framework.Manager

	BeforeEach(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager = cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{})
	})

	It("comes back, whichever it is, and the install works afterwards", func(ctx SpecContext) {
		for _, object := range append(manager.Objects(), testenv.AggregateRoles()...) {
			By(fmt.Sprintf("deleting %T %s", object, object.GetName()))
			deleted := framework.Current(ctx, cluster, object)
			Expect(cluster.Delete(ctx, deleted)).To(Succeed())
			Eventually(ctx, framework.Fetch(ctx, cluster, object)).ShouldNot(HaveField("ObjectMeta.UID", deleted.GetUID()))
		}

		manager.AwaitLeader(ctx)
		manager.AwaitAvailable(ctx)
		cluster.CreateRollout(ctx, manager.Namespace).Release(ctx)
	})

	It("replaces the pod if it is the ServiceAccount, whose tokens died with it", func(ctx SpecContext) {
		old := manager.AwaitLeader(ctx)
		Expect(cluster.Delete(ctx, manager.ServiceAccount())).To(Succeed())

		// The API server trusts a token for some seconds more, so the old pod could pass for working.
		cluster.AwaitGone(ctx, old)
		manager.AwaitLeader(ctx)
		cluster.CreateRollout(ctx, manager.Namespace).Release(ctx)
	})
})
