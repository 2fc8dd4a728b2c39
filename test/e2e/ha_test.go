//go:build e2e

package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/simnode"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// addSimulatedNode adds a node until the spec ends. Its pods are reported as ready, but nothing runs in them.
func addSimulatedNode(ctx context.Context) string {
	GinkgoHelper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "e2e-simulated"}}
	connection, err := config.GetConfig()
	Expect(err).NotTo(HaveOccurred())
	// The node must outlast the spec's context, to see off its pods during the clean-up.
	lifetime, stop := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error, 1)
	go func() { ended <- simnode.Run(lifetime, connection, node.Name) }()
	DeferCleanup(func(ctx context.Context) {
		stop()
		err := <-ended
		Expect(cluster.Delete(ctx, node)).To(Succeed())
		Expect(cluster.Delete(ctx, &coordinationv1.Lease{
			ObjectMeta: testenv.Named(corev1.NamespaceNodeLease, node.Name),
		})).To(Succeed())
		Expect(err).NotTo(HaveOccurred())
	})
	Eventually(ctx, framework.Fetch(ctx, cluster, node)).Should(HaveField("Spec.Taints", BeEmpty()))
	return node.Name
}

// Only the second node's kubelet is simulated. The scheduler, the controller manager, the budget and
// the eviction API are real, and so is the replica on the first node.
var _ = Describe("HA on as many nodes as replicas", func() {
	It("updates one pod at a time, and lets one node be drained but not both", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		realNode := cluster.AwaitOnlyPod(ctx, cluster.Operator.Deployment()).Spec.NodeName
		simulatedNode := addSimulatedNode(ctx)
		// The label keeps the count at two on a larger cluster too.
		const eligible = "rolloutmanager.argoproj.io/e2e-ha"
		cluster.Kubectl(ctx, "label", "--overwrite", "nodes", realNode, simulatedNode, eligible+"=true")
		DeferCleanup(func(ctx context.Context) { cluster.Kubectl(ctx, "label", "nodes", realNode, eligible+"-") })

		manager := cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{
			HA:            &v1alpha1.RolloutManagerHASpec{Enabled: true},
			NodePlacement: &v1alpha1.RolloutsNodePlacementSpec{NodeSelector: map[string]string{eligible: "true"}},
		})
		deployment := framework.Current(ctx, cluster, manager.Deployment())
		pods := func() []corev1.Pod { return podsOf(ctx, deployment) }
		on := func(node string) OmegaMatcher { return HaveField("Spec.NodeName", node) }
		Expect(pods()).To(ConsistOf(on(realNode), on(simulatedNode)))
		fewestReady := cluster.WatchReadyPods(ctx, deployment)

		By("updating, with no node to spare")
		manager.Edit(ctx, `{"spec": {"logging": {"format": "json"}}}`)
		manager.AwaitAvailable(ctx)
		Eventually(ctx, pods).Should(And(ConsistOf(on(realNode), on(simulatedNode)),
			HaveEach(HaveField("Spec.Containers", HaveExactElements(HaveField("Args", ContainElement("--logformat=json")))))))

		By("draining the simulated node")
		cluster.Kubectl(ctx, "drain", simulatedNode, "--ignore-daemonsets", "--delete-emptydir-data", "--timeout",
			framework.Timeout.String())
		Eventually(ctx, pods).Should(ConsistOf(on(realNode), on("")))
		var last corev1.Pod
		Expect(pods()).To(ContainElement(on(realNode), &last))
		Expect(cluster.SubResource("eviction").Create(ctx, &last, &policyv1.Eviction{})).To(
			MatchError(apierrors.IsTooManyRequests, "IsTooManyRequests"), "the budget should keep the last pod")
		// The cordon keeps the app's pods off the simulated node.
		cluster.CreateRollout(ctx, manager.Namespace).Release(ctx)
		Eventually(ctx, manager.Status).Should(And(HaveField("Phase", v1alpha1.PhasePending),
			HaveField("RolloutController", v1alpha1.PhaseAvailable), HaveField("Leader", last.Name)))

		By("bringing the node back")
		cluster.Kubectl(ctx, "uncordon", simulatedNode)
		manager.AwaitAvailable(ctx)
		Expect(pods()).To(ConsistOf(on(realNode), on(simulatedNode)))
		Expect(fewestReady()).To(Equal(1))
	})
})

var _ = Describe("HA with the anti-affinity Preferred", func() {
	It("turns on, updates and turns off on one node", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		node := cluster.AwaitOnlyPod(ctx, cluster.Operator.Deployment()).Spec.NodeName
		hostname := framework.Current(ctx, cluster, &corev1.Node{ObjectMeta: testenv.Named("", node)}).
			Labels[corev1.LabelHostname]
		manager := cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{
			NodePlacement: &v1alpha1.RolloutsNodePlacementSpec{NodeSelector: map[string]string{corev1.LabelHostname: hostname}},
		})
		deployment := framework.Current(ctx, cluster, manager.Deployment())
		rollout := cluster.CreateRollout(ctx, manager.Namespace)

		for _, step := range []struct {
			spec         string
			pods, fewest int
		}{
			{`{"ha": {"enabled": true, "antiAffinity": "Preferred"}}`, 2, 1},
			{`{"logging": {"format": "json"}}`, 2, 2},
			{`{"ha": null}`, 1, 1},
		} {
			By(step.spec)
			fewestReady := cluster.WatchReadyPods(ctx, deployment)
			manager.Edit(ctx, `{"spec": `+step.spec+`}`)
			manager.AwaitAvailable(ctx)
			Eventually(ctx, podsOf).WithArguments(deployment).Should(HaveLen(step.pods))
			Expect(fewestReady()).To(Equal(step.fewest))
			rollout.Release(ctx)
		}
	})
})
