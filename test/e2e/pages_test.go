//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// Each spec starts on a cluster that has never had the operator, and runs the commands as the page has them.
var _ = Describe("The install pages", Ordered, ContinueOnFailure, framework.Local, func() {
	BeforeAll(func() {
		DeferCleanup(cluster.Operator.Deploy)
		DeferCleanup(cluster.Operator.Purge)
	})

	BeforeEach(func(ctx SpecContext) { cluster.Operator.Purge(ctx) })

	It("install, configure, upgrade and uninstall with kubectl", func(ctx SpecContext) {
		page := framework.OpenPage("install.md")
		page.SkipDocker()
		page.Run(ctx, "make installer")
		DeferCleanup(cluster.Kubectl, "delete", "namespace", "argo-rollouts", "--ignore-not-found")
		page.Run(ctx, "kubectl create namespace argo-rollouts")
		rollout := cluster.CreateRollout(ctx, cluster.NewNamespace(ctx))
		rollout.AwaitHealthy(ctx)

		cluster.CreateNamespace(ctx, "platform")
		second := createRefused(ctx, "platform", v1alpha1.RolloutManagerSpec{InstanceID: "platform"},
			"the ConfigMap argo-rollouts-manager-system/argo-rollouts-manager-settings")
		page.Run(ctx, "kind: ConfigMap")
		second.AwaitAvailable(ctx)

		By("applying the installer again, and having a new pod read the settings")
		page.Run(ctx, "make installer")
		cluster.Operator.Kill(ctx)
		cluster.Operator.AwaitLeader(ctx)
		second.Edit(ctx, `{"spec": {"networkPolicy": {"enabled": false}}}`)
		second.AwaitAvailable(ctx)

		Expect(page.Run(ctx, "port-forward")).To(ContainSubstring("rolloutmanager_phase{"))
		cluster.Kubectl(ctx, "delete", "clusterrolebinding", "rollouts-manager-reader")

		page.Run(ctx, "kubectl delete rolloutmanagers")
		page.Run(ctx, "kubectl delete -f")
		expectNothingButCRDs(ctx, framework.Install{Namespace: "argo-rollouts"}, rollout)
		Expect(page.Unused).To(BeEmpty())
	})

	It("release a pinned canary from the chart alone, and neither an upgrade nor an uninstall loses anything",
		func(ctx SpecContext) {
			page := framework.OpenPage("chart.md")
			page.Run(ctx, "helm upgrade --install")
			page.Run(ctx, "kind: RolloutManager")
			manager := cluster.ExpectManager(testenv.OperatorNamespace, "argo-rollouts")
			app := releasePinned(ctx, manager)

			team := createTenant(ctx, "change tenantNamespaces in the values of the operator's Helm release")
			before := identitiesOf(ctx, manager, app.Rollout)
			page.Run(ctx, "tenantNamespaces=")
			team.AwaitAvailable(ctx)

			By("upgrading, which keeps the values")
			page.Run(ctx, "helm upgrade --install")
			Expect(framework.Current(ctx, cluster, cluster.Operator.Deployment()).Spec.Template.Spec.Containers[0].Env).
				To(ContainElement(HaveField("Value", "team-a,team-b")))
			team.Delete(ctx)

			By("uninstalling and installing again")
			page.Run(ctx, "helm uninstall")
			cluster.AwaitGone(ctx, cluster.Operator.Deployment())
			Consistently(ctx, identitiesOf).WithArguments(manager, app.Rollout).Should(Equal(before))
			app.Release(ctx)

			page.Run(ctx, "helm upgrade --install")
			app.setColour(ctx, "blue")
			app.awaitCanary(ctx, "good", "blue")
			Expect(page.Unused).To(BeEmpty())
		})

	It("release a pinned canary from the bundle alone, and deleting all operands costs no Rollout",
		func(ctx SpecContext) {
			olm := cluster.PlayOLM(ctx)
			cluster.Kubectl(ctx, "apply", "--kustomize", framework.Root+"/config/olm")
			By("subscribing with no settings, and creating the first example, as a console does")
			cluster.MergePatch(ctx, olm.AwaitSubscription(ctx), `{"spec": {"config": null}}`)
			olm.Install(ctx, framework.Root, os.Getenv("IMG"))
			example := olm.FirstExample()
			manager := cluster.ExpectManager(example.GetNamespace(), example.GetName())
			Expect(cluster.Create(ctx, example)).To(Succeed())
			manager.AwaitAvailable(ctx)

			app := releasePinned(ctx, manager)
			Expect(crdsWithLabel(ctx, plan.LabelManaged)).To(ConsistOf(crds.Names))
			deleteOperands(ctx, olm, manager, app.Rollout)
		})

	It("subscribe, move from the last release's bundle in the middle of a canary, configure and uninstall",
		func(ctx SpecContext) {
			page, olm := framework.OpenPage("operatorhub.md"), cluster.PlayOLM(ctx)
			page.SkipDocker()
			subscribed := page.Start(ctx, "kubectl apply -k config/olm")
			cluster.MergePatch(ctx, olm.AwaitSubscription(ctx), "spec: {source: earlier, sourceNamespace: olm}")
			olm.Install(ctx, os.Getenv("E2E_RELEASED"), os.Getenv("RELEASED_IMG"), func() {
				Consistently(subscribed).ShouldNot(BeClosed(), "the commands should wait for the operator")
			})
			Eventually(subscribed).Should(BeClosed())

			DeferCleanup(cluster.Kubectl, "delete", "namespace", "argo-rollouts", "--ignore-not-found")
			manager, team := cluster.ExpectManager("argo-rollouts", "argo-rollouts"), newStake(ctx)
			page.Run(ctx, "kubectl create namespace argo-rollouts")
			spec, err := json.Marshal(map[string]any{"spec": team.spec()})
			Expect(err).NotTo(HaveOccurred())
			manager.Edit(ctx, string(spec))
			manager.AwaitAvailable(ctx)
			addToken(ctx, cluster, manager.Install)
			team.deploy(ctx)
			team.StartCanary(ctx)
			const ofPackage, newField = plan.LabelPrefixOurPackage + testenv.OperatorNamespace, "basicAuth"
			templates := func() string { return cluster.Kubectl(ctx, "get", "crd/analysistemplates.argoproj.io", "-ojson") }
			Expect(crdsWithLabel(ctx, ofPackage)).To(ContainElements(crds.Names))
			Expect(templates()).NotTo(ContainSubstring(newField))
			before := identitiesOf(ctx, manager, team.Rollout)

			page.Run(ctx, "sourceNamespace")
			Expect(olm.AwaitSubscription(ctx).Spec).To(And(HaveField("CatalogSource", "argo-rollouts-manager"),
				HaveField("CatalogSourceNamespace", testenv.OperatorNamespace), HaveField("Config.Env", Not(BeEmpty()))))
			olm.Install(ctx, framework.Root, os.Getenv("IMG"))
			Eventually(ctx, crdsWithLabel).WithArguments(plan.LabelManaged).Should(ConsistOf(crds.Names))
			Expect(crdsWithLabel(ctx, ofPackage)).To(ConsistOf(olm.OwnedKinds()))
			Eventually(templates).Should(ContainSubstring(newField))
			Eventually(ctx, manager.Status).Should(And(haveTrueCondition(v1alpha1.ConditionReady),
				haveTrueCondition(v1alpha1.ConditionCRDsCurrent), haveTrueCondition(v1alpha1.ConditionProtected)))
			Expect(identitiesOf(ctx, manager, team.Rollout)).To(Equal(before))
			team.expectPromoted(ctx)

			tenant := createTenant(ctx, "spec.config.env of the operator's Subscription")
			page.Run(ctx, "TENANT_NAMESPACES")
			olm.Reconfigure(ctx)
			tenant.AwaitAvailable(ctx)

			deleteOperands(ctx, olm, manager, team.Rollout)
			page.Run(ctx, "delete $subscription")
			cluster.AwaitGone(ctx, cluster.Operator.Deployment())
			Expect(team.ServingImages(ctx)).To(HaveLen(2))
			Expect(page.Unused).To(BeEmpty())
		})
})

// releasePinned turns reload on, and takes a Rollout that mounts a ConfigMap through a canary.
func releasePinned(ctx context.Context, manager *framework.Manager) *pinnedApp {
	GinkgoHelper()
	manager.Edit(ctx, `{"spec": {"reload": {"autoReloadAll": true}}}`)
	Eventually(ctx, manager.Status).Should(haveTrueCondition(v1alpha1.ConditionConfigPinned))
	app := createPinnedApp(ctx, shape{}, "", "")
	app.Release(ctx)
	Expect(app.mounted(ctx)).To(HaveEach(HavePrefix("settings-pin-")))
	return app
}

func createRefused(
	ctx context.Context, namespace string, spec v1alpha1.RolloutManagerSpec, advice string,
) *framework.Manager {
	GinkgoHelper()
	manager := cluster.CreateManager(ctx, namespace, "argo-rollouts", spec)
	Eventually(ctx, manager.Status).Should(HaveField("Conditions", ContainElement(And(
		HaveField("Type", v1alpha1.ConditionReady), HaveField("Status", metav1.ConditionFalse),
		HaveField("Message", ContainSubstring(advice))))))
	return manager
}

// createTenant makes the RolloutManager that the pages' settings are to admit.
func createTenant(ctx context.Context, advice string) *framework.Manager {
	GinkgoHelper()
	cluster.CreateNamespace(ctx, "team-a")
	return createRefused(ctx, "team-a", v1alpha1.RolloutManagerSpec{NamespaceScoped: true, InstanceID: "a"}, advice)
}

// identitiesOf gives equal results as long as nothing is replaced.
func identitiesOf(ctx context.Context, manager *framework.Manager, rollout *framework.Rollout) []any {
	GinkgoHelper()
	return []any{
		manager.Live(ctx).UID, cluster.AwaitOnlyPod(ctx, manager.Deployment()).UID,
		rollout.Live(ctx).GetUID(), rollout.Revision(ctx), servingPods(ctx, rollout),
	}
}

func crdsWithLabel(ctx context.Context, label string) []string {
	GinkgoHelper()
	return strings.Fields(cluster.Kubectl(ctx, "get", "crd", "--selector", label, "-ojsonpath={.items[*].metadata.name}"))
}

func deleteOperands(ctx context.Context, olm *framework.OLM, manager *framework.Manager, rollout *framework.Rollout) {
	GinkgoHelper()
	By("deleting every operand, as a console does")
	pods := servingPods(ctx, rollout)
	cluster.Kubectl(ctx, "delete", strings.Join(olm.OwnedKinds(), ","), "--all", "--all-namespaces", "--timeout",
		framework.Timeout.String())
	gone := slices.Concat(testenv.AggregateRoles(), testenv.WebhookObjects(), testenv.GuardObjects())
	cluster.AwaitGone(ctx, append(gone, manager.Deployment())...)
	Expect(rollout.Live(ctx).GetDeletionTimestamp()).To(BeNil())
	Expect(servingPods(ctx, rollout)).To(ConsistOf(pods))
}
