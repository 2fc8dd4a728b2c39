//go:build e2e

package e2e

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// A configuredApp is a Rollout whose pods take their environment from a ConfigMap.
type configuredApp struct {
	*framework.Rollout
	settings *corev1.ConfigMap
	// firstPods were started before the ConfigMap changed.
	firstPods []string
}

func createConfiguredApp(
	ctx context.Context, change func(rollout *unstructured.Unstructured, spec map[string]any),
) *configuredApp {
	GinkgoHelper()
	settings := &corev1.ConfigMap{ObjectMeta: testenv.Named(cluster.NewNamespace(ctx), "settings")}
	Expect(cluster.Create(ctx, settings)).To(Succeed())
	return &configuredApp{settings: settings, Rollout: cluster.CreateRollout(ctx, settings.Namespace,
		func(rollout *unstructured.Unstructured) {
			containers, _, _ := unstructured.NestedFieldNoCopy(rollout.Object, "spec", "template", "spec", "containers")
			containers.([]any)[0].(map[string]any)["envFrom"] = []any{
				map[string]any{"configMapRef": map[string]any{"name": settings.Name}},
			}
			change(rollout, rollout.Object["spec"].(map[string]any))
		})}
}

func (a *configuredApp) record(ctx context.Context) string {
	return a.Live(ctx).GetAnnotations()["rolloutmanager.argoproj.io/reload-record"]
}

// startReload changes the ConfigMap of a canary, and waits for its pause.
func (a *configuredApp) startReload(ctx context.Context) {
	GinkgoHelper()
	a.AwaitHealthy(ctx)
	Eventually(ctx, a.record).ShouldNot(BeEmpty())
	a.firstPods = servingPods(ctx, a.Rollout)
	cluster.MergePatch(ctx, a.settings, `{"data": {"COLOUR": "green"}}`)
	a.AwaitPause(ctx)
	a.awaitPods(ctx, 1, 1)
}

// configNames lists the ConfigMap that each ReplicaSet refers to.
func (a *configuredApp) configNames(ctx context.Context) []string {
	GinkgoHelper()
	return strings.Fields(cluster.Kubectl(ctx, "get", "replicasets", "--namespace", a.settings.Namespace, "--output",
		"jsonpath={.items[*].spec.template.spec.containers[0].envFrom[0].configMapRef.name}"))
}

// awaitPods waits until exactly this many of the first pods serve, and this many later ones.
func (a *configuredApp) awaitPods(ctx context.Context, first, later int) {
	GinkgoHelper()
	var wanted []any
	for range first {
		wanted = append(wanted, BeElementOf(a.firstPods))
	}
	for range later {
		wanted = append(wanted, Not(BeElementOf(a.firstPods)))
	}
	Eventually(ctx, a.ServingPods).Should(ConsistOf(wanted...), a.settings.Namespace)
}

var _ = Describe("A config change that is not pinned", func() {
	It("goes through a canary, a blue-green switch, a restart and a workloadRef, "+
		"or along with an image", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		cluster.Install(ctx, cluster.NewNamespace(ctx),
			v1alpha1.RolloutManagerSpec{Reload: &v1alpha1.ReloadSpec{AutoReloadAll: true, Pin: new(false)}})

		canary := createConfiguredApp(ctx, func(*unstructured.Unstructured, map[string]any) {})
		active := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "active"}, Spec: corev1.ServiceSpec{
			Selector: map[string]string{"app": "app"}, Ports: []corev1.ServicePort{{Port: 80}},
		}}
		blueGreen := createConfiguredApp(ctx, func(rollout *unstructured.Unstructured, spec map[string]any) {
			active.Namespace = rollout.GetNamespace()
			Expect(cluster.Create(ctx, active)).To(Succeed())
			spec["strategy"] = map[string]any{"blueGreen": map[string]any{
				"activeService": active.Name, "autoPromotionEnabled": false, "scaleDownDelaySeconds": int64(1),
			}}
		})
		restarted := createConfiguredApp(ctx, func(rollout *unstructured.Unstructured, _ map[string]any) {
			rollout.SetAnnotations(map[string]string{"reloader.stakater.com/rollout-strategy": "restart"})
		})
		referring := createConfiguredApp(ctx, func(rollout *unstructured.Unstructured, spec map[string]any) {
			Expect(cluster.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "apps/v1", "kind": "Deployment",
				"metadata": map[string]any{"namespace": rollout.GetNamespace(), "name": "pods"},
				"spec":     map[string]any{"replicas": int64(0), "selector": spec["selector"], "template": spec["template"]},
			}})).To(Succeed())
			delete(spec, "template")
			spec["workloadRef"] = map[string]any{"apiVersion": "apps/v1", "kind": "Deployment", "name": "pods"}
		})
		withImage := createConfiguredApp(ctx, func(rollout *unstructured.Unstructured, _ map[string]any) {
			rollout.SetAnnotations(map[string]string{"deployment.reloader.stakater.com/pause-period": "1h"})
		})

		var baseline string
		for _, app := range []*configuredApp{canary, blueGreen, restarted, referring, withImage} {
			app.AwaitHealthy(ctx)
			Eventually(ctx, app.record).ShouldNot(BeEmpty())
			var err error
			app.firstPods, err = app.ServingPods(ctx)
			Expect(err).NotTo(HaveOccurred())
			baseline = app.record(ctx)
			cluster.MergePatch(ctx, app.settings, `{"data": {"COLOUR": "green"}}`)
		}
		withImage.StartCanary(ctx)
		Eventually(ctx, withImage.record).ShouldNot(Equal(baseline), "the new image's pods have the change")

		By("waiting at each pause, with the first pods still serving")
		for _, app := range []*configuredApp{canary, referring} {
			app.AwaitPause(ctx)
			app.awaitPods(ctx, 1, 1)
			app.EndPause(ctx)
		}
		blueGreen.AwaitPause(ctx)
		blueGreen.awaitPods(ctx, 2, 2)
		activeHash := func() string {
			return framework.Current(ctx, cluster, active).Spec.Selector["rollouts-pod-template-hash"]
		}
		Expect(blueGreen.firstPods).To(HaveEach(HavePrefix("app-" + activeHash() + "-")))
		blueGreen.EndPause(ctx)

		By("replacing every pod, in one revision or none")
		for app, revision := range map[*configuredApp]string{canary: "2", blueGreen: "2", referring: "2", restarted: "1"} {
			app.awaitPods(ctx, 0, 2)
			app.AwaitHealthy(ctx)
			Expect(app.Revision(ctx)).To(Equal(revision))
		}
		Expect(blueGreen.ServingPods(ctx)).To(HaveEach(HavePrefix("app-" + activeHash() + "-")))
		Expect(withImage.Revision(ctx)).To(Equal("2"))
	})
})
