//go:build e2e

package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func beServing() OmegaMatcher {
	return testenv.HaveCondition(v1alpha1.ConditionServing, metav1.ConditionTrue, v1alpha1.RolloutManagerReasonSuccess)
}

func haveNoLeader() OmegaMatcher {
	return testenv.HaveCondition(v1alpha1.ConditionServing, metav1.ConditionFalse, v1alpha1.RolloutManagerReasonNoLeader)
}

var _ = Describe("The status follows the real leader", Ordered, ContinueOnFailure, func() {
	var (
		manager *framework.Manager
		seen    framework.Observation
	)

	BeforeAll(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager = cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{})
		seen = manager.Observe(ctx)
	})

	AfterEach(func() { seen.ExpectRight() })

	It("when it is deleted by force, and its Lease is left to expire", func(ctx SpecContext) {
		old := manager.AwaitLeader(ctx)
		Expect(cluster.Delete(ctx, old, client.GracePeriodSeconds(0))).To(Succeed())
		Expect(manager.AwaitLeader(ctx).UID).NotTo(Equal(old.UID))
		manager.AwaitAvailable(ctx)
		Expect(seen.Leases.All()).NotTo(ContainElement(HaveField("Holder", "")), "nobody can know that the old pod ended")
	})

	It("within a minute when it freezes", framework.Local, func(ctx SpecContext) {
		leader := manager.AwaitLeader(ctx)
		cluster.Signal(ctx, leader, "STOP")
		frozenAt := time.Now()
		Eventually(ctx, manager.Status).Within(time.Minute).Should(And(
			haveNoLeader(),
			Not(haveTrueCondition(v1alpha1.ConditionReady)),
			HaveField("RolloutController", Not(Equal(v1alpha1.PhaseAvailable)))))
		AddReportEntry("reported after", time.Since(frozenAt).Round(time.Second))

		cluster.Signal(ctx, leader, "CONT")
		manager.AwaitAvailable(ctx)
		Expect(manager.Status(ctx)).To(beServing())
	})

	It("when its image is set by hand while the install is suspended", framework.Local, func(ctx SpecContext) {
		const image = rolloutsRepository + ":v1.9.1"
		manager.Edit(ctx, `{"spec": {"suspend": true}}`)
		DeferCleanup(func(ctx SpecContext) { manager.Edit(ctx, `{"spec": {"suspend": false}}`) })
		Eventually(ctx, manager.Status).Should(And(haveTrueCondition(v1alpha1.ConditionSuspended),
			HaveField("Version", Not(Equal("v1.9.1")))))

		cluster.Kubectl(ctx, "set", "image", "deployment/argo-rollouts", "argo-rollouts="+image,
			"--namespace", manager.Namespace)
		Expect(manager.AwaitLeader(ctx).Spec.Containers).To(HaveExactElements(HaveField("Image", image)))
		Eventually(ctx, manager.Status).Should(And(HaveField("Image", image), HaveField("Version", "v1.9.1")))
	})

	It("and a warning names the Rollouts that a new instanceID abandons", func(ctx SpecContext) {
		// An earlier spec's Rollouts would be counted too, until their namespace is gone.
		Eventually(ctx, cluster.Kubectl).WithArguments("get", "rollouts", "--all-namespaces", "--output", "name").
			Should(BeEmpty())
		team := cluster.NewNamespace(ctx)
		cluster.CreateNamedRollout(ctx, team, "shop")
		cluster.CreateNamedRollout(ctx, team, "till")
		manager.Edit(ctx, `{"spec": {"instanceID": "blue"}}`)

		Eventually(ctx, func() ([]corev1.Event, error) {
			var events corev1.EventList
			err := cluster.List(ctx, &events, client.InNamespace(manager.Namespace),
				client.MatchingFields{"reason": "RolloutsAbandoned"})
			return events.Items, err
		}).Should(ContainElement(And(HaveField("Type", corev1.EventTypeWarning), HaveField("Message", And(
			MatchRegexp(`\b2 Rollout`), ContainSubstring(team+"/shop"), ContainSubstring(team+"/till"))))))
	})
})
