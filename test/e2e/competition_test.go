//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A second cluster-scoped RolloutManager", func() {
	const refused = v1alpha1.RolloutManagerReasonMultipleClusterScopedRolloutManager
	var holder *framework.Manager

	BeforeEach(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		holder = cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{})
	})

	It("harms nobody, when it is made or when it is deleted", func(ctx SpecContext) {
		pod := holder.AwaitLeader(ctx)
		objects := append(holder.Objects(), testenv.AggregateRoles()...)
		before := cluster.Versions(ctx, objects...)

		for _, namespace := range []string{holder.Namespace, cluster.NewNamespace(ctx)} {
			rival := cluster.CreateManager(ctx, namespace, "rival", v1alpha1.RolloutManagerSpec{
				Version:            "v0.0.1",
				AdditionalMetadata: &v1alpha1.ResourceMetadata{Labels: map[string]string{"team": "rival"}},
			})
			Expect(rival.AwaitFailure(ctx, refused).RolloutController).To(Equal(v1alpha1.PhaseFailure))
			rival.Delete(ctx)
		}

		cluster.CreateRollout(ctx, holder.Namespace).Release(ctx)
		Expect(cluster.Versions(ctx, objects...)).To(Equal(before))
		Expect(holder.AwaitLeader(ctx).UID).To(Equal(pod.UID))
	})

	It("takes over when the holder goes, and finishes its paused canary", func(ctx SpecContext) {
		heir := cluster.CreateManager(ctx, cluster.NewNamespace(ctx), "heir", v1alpha1.RolloutManagerSpec{})
		heir.AwaitFailure(ctx, refused)
		rollout := cluster.CreateRollout(ctx, cluster.NewNamespace(ctx))
		rollout.AwaitHealthy(ctx)
		rollout.StartCanary(ctx)

		holder.Delete(ctx)
		holder.AwaitNoPod(ctx)
		heir.AwaitAvailable(ctx)

		binding := &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "argo-rollouts"}}
		Expect(framework.Current(ctx, cluster, binding).Subjects).
			To(HaveExactElements(HaveField("Namespace", heir.Namespace)))
		rollout.Promote(ctx)
	})
})
