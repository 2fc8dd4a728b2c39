//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// askVersion goes through the API server's proxy, which dials a pod's address as another pod would.
func askVersion(ctx context.Context, resource string, target metav1.ObjectMeta) error {
	return cluster.TryKubectl(ctx, "get", "--raw", fmt.Sprintf(
		"/api/v1/namespaces/%s/%s/%s:3100/proxy/rollouts/api/v1/version", target.Namespace, resource, target.Name))
}

func expectClosed(ctx context.Context, dashboard *corev1.Pod) {
	GinkgoHelper()
	Expect(askVersion(ctx, "pods", dashboard.ObjectMeta)).To(MatchError(ContainSubstring("connection refused")))
}

var _ = Describe("The dashboard", func() {
	It("is closed to other pods, and through a port-forward promotes only unless it is read-only", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager := cluster.Install(ctx, cluster.NewNamespace(ctx),
			v1alpha1.RolloutManagerSpec{Dashboard: &v1alpha1.DashboardSpec{Enabled: true}})
		dashboard := &appsv1.Deployment{ObjectMeta: testenv.Named(manager.Namespace, "argo-rollouts-dashboard")}
		expectClosed(ctx, cluster.AwaitOnlyPod(ctx, dashboard))
		team := cluster.NewNamespace(ctx)
		rollout := cluster.CreateRollout(ctx, team)
		rollout.AwaitHealthy(ctx)
		rollout.StartCanary(ctx)

		api := "http://" + cluster.Forward(dashboard.Namespace, dashboard.Name, 3100) + "/rollouts/api/v1/rollouts/" + team
		call := func(method, path string) (*http.Response, error) {
			request, err := http.NewRequestWithContext(ctx, method, api+path, strings.NewReader("{}"))
			Expect(err).NotTo(HaveOccurred())
			// A page whose rights fall short waits for its data for ever.
			return (&http.Client{Timeout: framework.Timeout}).Do(request)
		}
		for _, page := range []string{"/info", "/app/info"} {
			Expect(call(http.MethodGet, page)).
				To(And(HaveHTTPStatus(http.StatusOK), HaveHTTPBody(ContainSubstring(`"status":"Paused"`))))
		}

		Expect(call(http.MethodPut, "/app/promote")).To(HaveHTTPBody(ContainSubstring("forbidden")))
		Expect(rollout.Live(ctx).Object["status"]).To(HaveKey("pauseConditions"))

		manager.Edit(ctx, `{"spec": {"dashboard": {"readOnly": false}}}`)
		Eventually(call).WithArguments(http.MethodPut, "/app/promote").Should(HaveHTTPStatus(http.StatusOK))
		Eventually(ctx, rollout.Live).
			Should(HaveField("Object", HaveKeyWithValue("status", HaveKeyWithValue("phase", "Healthy"))))
	})
})
