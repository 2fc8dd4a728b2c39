//go:build e2e

package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
)

var _ = Describe("A changed Deployment", Ordered, ContinueOnFailure, func() {
	var manager *framework.Manager

	BeforeAll(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager = cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{})
	})

	expectUndone := func(ctx context.Context, patch string) {
		GinkgoHelper()
		before := framework.Current(ctx, cluster, manager.Deployment())
		changed := manager.Deployment()
		Expect(cluster.Patch(ctx, changed, client.RawPatch(types.StrategicMergePatchType, []byte(patch)))).To(Succeed())
		Expect(changed.Spec.Template).NotTo(Equal(before.Spec.Template))

		Eventually(ctx, framework.Fetch(ctx, cluster, before)).Should(And(
			HaveField("UID", before.UID),
			HaveField("Spec.Template", BeComparableTo(before.Spec.Template)),
		))
		Expect(cluster.AwaitOnlyPod(ctx, before).Spec).To(And(
			HaveField("HostNetwork", BeFalse()),
			HaveField("Containers", HaveExactElements(HaveField("Command", BeEmpty()))),
		))
		manager.AwaitAvailable(ctx)
	}

	const addCommand = `{"spec": {"template": {"spec": {"containers": [{"name": "argo-rollouts",
		"command": ["/absent"]}]}}}}`

	DescribeTable("is put back in place",
		func(ctx SpecContext, patch string) { expectUndone(ctx, patch) },
		Entry("after a container is added",
			`{"spec": {"template": {"spec": {"containers": [{"name": "added", "image": "added.test/added:1"}]}}}}`),
		Entry("after a command is added", addCommand),
		Entry("after hostNetwork is set", `{"spec": {"template": {"spec": {"hostNetwork": true}}}}`),
	)

	It("keeps a kubectl rollout restart, also through a later repair", func(ctx SpecContext) {
		old := manager.AwaitLeader(ctx)
		cluster.Kubectl(ctx, "rollout", "restart", "deployment/argo-rollouts", "--namespace", manager.Namespace)

		restarted := manager.AwaitLeader(ctx)
		Expect(restarted.UID).NotTo(Equal(old.UID))
		Expect(restarted.Annotations).To(HaveKey("kubectl.kubernetes.io/restartedAt"))

		expectUndone(ctx, addCommand)
		Expect(manager.AwaitLeader(ctx).UID).To(Equal(restarted.UID))
	})
})
