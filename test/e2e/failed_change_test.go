//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// deadPlugin is on the pod's own loopback, where nothing listens.
const deadPlugin = "http://127.0.0.1:1/plugin"

// awaitFailedChange returns the message of Ready, and reports how long the failure took to show.
func awaitFailedChange(ctx context.Context, manager *framework.Manager) string {
	GinkgoHelper()
	start := time.Now()
	status := manager.AwaitFailure(ctx, v1alpha1.RolloutManagerReasonChangeFailed)
	message := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady).Message
	AddReportEntry("failure shown", fmt.Sprintf("after %s: %s", time.Since(start).Round(time.Second), message))
	Expect(status.RolloutController).To(Equal(v1alpha1.PhaseAvailable))
	return message
}

// metricsURL is a download that every cluster can serve: any file will do as a plugin that is never run.
func metricsURL(ctx context.Context, namespace, service string) string {
	GinkgoHelper()
	live := framework.Current(ctx, cluster, &corev1.Service{ObjectMeta: testenv.Named(namespace, service)})
	return "http://" + net.JoinHostPort(live.Spec.ClusterIP, "8090") + "/metrics"
}

var _ = Describe("An edit whose pod cannot start", Ordered, ContinueOnFailure, func() {
	var (
		manager *framework.Manager
		rollout *framework.Rollout
		oldPod  *corev1.Pod
	)

	BeforeAll(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager = cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{})
		oldPod = manager.AwaitLeader(ctx)
		rollout = cluster.CreateRollout(ctx, manager.Namespace)

		quota := &corev1.ResourceQuota{
			ObjectMeta: testenv.Named(manager.Namespace, "scratch"),
			Spec: corev1.ResourceQuotaSpec{
				Hard: corev1.ResourceList{"requests.example.com/widget": resource.MustParse("1")},
			},
		}
		Expect(cluster.Create(ctx, quota)).To(Succeed())
	})

	DescribeTable("keeps the old pod releasing, quotes the cause, and recovers when it is undone",
		func(ctx SpecContext, field, value string, causes ...string) {
			value = strings.ReplaceAll(value, "$DOWNLOAD", metricsURL(ctx, manager.Namespace, "argo-rollouts-metrics"))
			manager.Edit(ctx, fmt.Sprintf(`{"spec": {%q: %s}}`, field, value))
			message := awaitFailedChange(ctx, manager)
			for _, cause := range causes {
				Expect(message).To(ContainSubstring(cause))
			}

			rollout.Release(ctx)
			Expect(manager.Status(ctx)).To(And(
				HaveField("Phase", v1alpha1.PhaseFailure), HaveField("Leader", oldPod.Name),
				HaveField("Image", oldPod.Spec.Containers[0].Image)))

			manager.Edit(ctx, fmt.Sprintf(`{"spec": {%q: null}}`, field))
			manager.AwaitAvailable(ctx)
			Expect(manager.AwaitLeader(ctx)).To(And(
				HaveField("UID", oldPod.UID), HaveField("Status.ContainerStatuses", HaveEach(HaveField("RestartCount", BeZero())))))
		},
		Entry("a version that does not exist", "image", `"127.0.0.1:1/argo-rollouts:v9.9.9"`, "cannot pull",
			"argo-rollouts:v9.9.9"),
		Entry("an unknown flag", "extraCommandArgs", `["--no-such-flag"]`, "--no-such-flag"),
		Entry("an unreachable plugin", "plugins", `{"metric": [{"name": "a/b", "location": "`+deadPlugin+`"}]}`, deadPlugin),
		Entry("a wrong checksum", "plugins",
			`{"metric": [{"name": "a/b", "location": "$DOWNLOAD", "sha256": "`+strings.Repeat("0", 64)+`"}]}`, "sha256",
			":8090/metrics"),
		Entry("a request that cannot be scheduled", "controllerResources", `{"requests": {"cpu": "10000"}}`,
			"Insufficient cpu"),
		Entry("a request that the quota refuses", "controllerResources", `{"limits": {"example.com/widget": "2"}}`,
			"exceeded quota: scratch"),
		Entry("env from a missing Secret", "env",
			`[{"name": "A", "valueFrom": {"secretKeyRef": {"name": "absent", "key": "a"}}}]`, `secret "absent" not found`),
		Entry("a volume from a missing Secret", "podTemplate", mountedSecret("absent"), `secret "absent" not found`),
	)
})
