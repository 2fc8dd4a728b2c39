//go:build e2e

package e2e

import (
	"context"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func haveTrueCondition(kind string) OmegaMatcher {
	return HaveField("Conditions", ContainElement(And(HaveField("Type", kind), HaveField("Status", metav1.ConditionTrue))))
}

var _ = Describe("An upgrade from the last release", func() {
	It("replaces no pod but the dashboard's, and neither loses nor repeats a gated release, a reload, "+
		"a remote install or a token", func(ctx SpecContext) {
		released := os.Getenv("E2E_RELEASED")
		cluster.Operator.RunWith(ctx, hubEnv())
		cluster.RemoveRolloutsCRDs(ctx)
		upgrade := func(ctx context.Context) { cluster.Operator.Apply(ctx, cluster.Operator.Installer(), hubEnv()) }
		DeferCleanup(upgrade)
		cluster.Operator.Apply(ctx, filepath.Join(released, "dist", "install.yaml"), hubEnv())
		hub := startBusyHub(ctx, released)
		Expect(hub.local.Live(ctx).Status.Conditions).NotTo(ContainElement(HaveField("Type", v1alpha1.ConditionProtected)),
			"the release should be running")

		By("opening the dashboard to everyone, and reloading another Rollout with a variable, as that release could")
		hub.local.Edit(ctx, `{"spec": {"reload": {"strategy": "EnvVars"},
			"dashboard": {"enabled": true, "ingress": {"hosts": ["rollouts.test"]}}}}`)
		hub.local.AwaitAvailable(ctx)
		dashboard := testenv.Named(hub.local.Namespace, "argo-rollouts-dashboard")
		Eventually(ctx, askVersion).WithArguments("services", dashboard).Should(Succeed())
		withVariable := createConfiguredApp(ctx, func(*unstructured.Unstructured, map[string]any) {})
		withVariable.startReload(ctx)
		Expect(cluster.Kubectl(ctx, "get", "rollouts", "--namespace", withVariable.settings.Namespace, "--output", "json")).
			To(ContainSubstring("STAKATER_SETTINGS_CONFIGMAP"))
		before := hub.identities(ctx)

		upgrade(ctx)
		ready := And(haveTrueCondition(v1alpha1.ConditionReady), haveTrueCondition(v1alpha1.ConditionCRDsCurrent))
		Eventually(ctx, hub.local.Status).Should(And(ready, haveTrueCondition(v1alpha1.ConditionProtected)))
		Eventually(ctx, hub.remote.Status).
			Should(And(ready, HaveField("Conditions", ContainElement(HaveField("Type", v1alpha1.ConditionProtected)))))
		Expect(cluster.Kubectl(ctx, "get", "crd/analysistemplates.argoproj.io", "--output", "json")).
			To(ContainSubstring("basicAuth"))
		Eventually(ctx, hub.local.Status).Should(haveTrueCondition(v1alpha1.ConditionConfigPinned))
		for _, app := range []*configuredApp{hub.reloaded, withVariable} {
			// The stable pods are from before the change, so only the canary's ReplicaSet can be pinned.
			Eventually(ctx, app.configNames).Should(ConsistOf("settings", HavePrefix("settings-pin-")))
		}
		Eventually(ctx, askVersion).WithArguments("services", dashboard).Should(MatchError(ContainSubstring("logged in")))
		expectClosed(ctx, cluster.AwaitOnlyPod(ctx, &appsv1.Deployment{ObjectMeta: dashboard}))
		Consistently(ctx, hub.identities).Should(Equal(before))
		Expect(withVariable.Revision(ctx)).To(Equal("2"))
		hub.expectToGoOn(ctx)
	})
})
