//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
)

func pauseTwice(rollout *unstructured.Unstructured) {
	pause := map[string]any{"pause": map[string]any{}}
	steps := []any{map[string]any{"setWeight": int64(25)}, pause, map[string]any{"setWeight": int64(50)}, pause}
	Expect(unstructured.SetNestedSlice(rollout.Object, steps, "spec", "strategy", "canary", "steps")).To(Succeed())
}

var _ = Describe("The agent", func() {
	It("shows each step of a canary on a hub", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager := cluster.CreateManager(ctx, cluster.NewNamespace(ctx), "argo-rollouts", v1alpha1.RolloutManagerSpec{})
		hub := cluster.StartHub(ctx)
		hub.DeployAgent(ctx, "east")
		manager.AwaitAvailable(ctx)

		namespace := cluster.NewNamespace(ctx)
		mine := map[string]string{"spec": namespace}
		fleet := &v1alpha1.RolloutFleet{ObjectMeta: metav1.ObjectMeta{Name: "all"}, Spec: v1alpha1.RolloutFleetSpec{
			ClusterSelector: metav1.LabelSelector{MatchLabels: map[string]string{"kubernetes.io/metadata.name": "east"}},
			Selector:        &metav1.LabelSelector{MatchLabels: mine},
		}}
		Expect(hub.Create(ctx, fleet)).To(Succeed())
		rollout := cluster.CreateRollout(ctx, namespace, pauseTwice, func(r *unstructured.Unstructured) { r.SetLabels(mine) })

		report := &v1alpha1.WorkloadReport{
			ObjectMeta: metav1.ObjectMeta{Namespace: "east", Name: "rollout." + namespace + ".app"},
		}
		awaitReport := func(phase string, revision int64, step, weight int32) {
			GinkgoHelper()
			Eventually(ctx, framework.Fetch(ctx, hub.Cluster, report)).Should(HaveField("Report", And(
				HaveField("Phase", phase), HaveField("Revision", revision), HaveField("Step", &step),
				HaveField("Weight", &weight))))
		}
		awaitSummary := func(summary v1alpha1.FleetSummary) {
			GinkgoHelper()
			Eventually(ctx, framework.Fetch(ctx, hub.Cluster, fleet)).Should(HaveField("Status.Summary", &summary))
		}
		awaitReport("Healthy", 1, 4, 100)

		rollout.ChangeImage(ctx)
		awaitReport("Paused", 2, 1, 25)
		awaitSummary(v1alpha1.FleetSummary{Clusters: 1, Total: 1, Paused: 1})
		rollout.EndPause(ctx)
		awaitReport("Paused", 2, 3, 50)
		rollout.EndPause(ctx)
		awaitReport("Healthy", 2, 4, 100)
		awaitSummary(v1alpha1.FleetSummary{Clusters: 1, Total: 1, Healthy: 1})

		Expect(cluster.Delete(ctx, rollout.Live(ctx))).To(Succeed())
		hub.AwaitGone(ctx, report)
	})
})
