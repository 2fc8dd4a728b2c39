//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A failed plugin change", func() {
	var (
		manager  *framework.Manager
		goodList map[string]string
	)

	BeforeEach(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager = cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{
			Plugins: v1alpha1.Plugins{Metric: []v1alpha1.Plugin{{Name: "a/good", Location: "file:///etc/hosts"}}},
		})
		goodList = framework.Current(ctx, cluster, manager.ConfigMap()).Data
	})

	It("is rolled back, also across a restart of the operator, "+
		"so that the old pod's replacement works", func(ctx SpecContext) {
		oldPod := cluster.AwaitOnlyPod(ctx, manager.Deployment())
		manager.Edit(ctx, `{"spec": {"plugins": {"metric": [{"name": "a/bad", "location": "`+deadPlugin+`"}]}}}`)
		Eventually(ctx, framework.Fetch(ctx, cluster, manager.ConfigMap())).ShouldNot(HaveField("Data", goodList))
		cluster.Operator.Restart(ctx, cluster.ClusterScoped())
		Expect(awaitFailedChange(ctx, manager)).To(ContainSubstring(deadPlugin))
		Eventually(ctx, framework.Fetch(ctx, cluster, manager.ConfigMap())).Should(HaveField("Data", goodList))

		Expect(cluster.Delete(ctx, oldPod)).To(Succeed())
		cluster.AwaitGone(ctx, oldPod.DeepCopy())
		Expect(manager.AwaitLeader(ctx).OwnerReferences).To(Equal(oldPod.OwnerReferences))
		cluster.CreateRollout(ctx, manager.Namespace).Release(ctx)
		Expect(manager.Status(ctx)).To(HaveField("Phase", v1alpha1.PhaseFailure))
	})

	It("is tried again, and succeeds once the download does", func(ctx SpecContext) {
		server := &corev1.Service{
			ObjectMeta: testenv.Named(manager.Namespace, "downloads"),
			Spec: corev1.ServiceSpec{
				Selector: map[string]string{"app.kubernetes.io/name": "nobody"}, Ports: []corev1.ServicePort{{Port: 8090}},
			},
		}
		Expect(cluster.Create(ctx, server)).To(Succeed())
		location := metricsURL(ctx, manager.Namespace, server.Name)
		manager.Edit(ctx, `{"spec": {"plugins": {"metric": [{"name": "a/late", "location": "`+location+`"}]}}}`)
		Expect(awaitFailedChange(ctx, manager)).To(ContainSubstring(location))

		cluster.MergePatch(ctx, server, `{"spec": {"selector": {"app.kubernetes.io/name": "argo-rollouts"}}}`)
		manager.AwaitAvailable(ctx)
		Expect(framework.Current(ctx, cluster, manager.ConfigMap()).Data).To(ContainElement(ContainSubstring(location)))
		Expect(manager.Status(ctx)).To(HaveField("Rollback", BeNil()))
	})
})
