//go:build e2e

package e2e

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// forgetFleet removes the hub's namespaces of a spec, with no uninstall from clusters that are about to go.
func forgetFleet(ctx context.Context) {
	framework.Shell(ctx, `kubectl -n fleet delete rolloutmanagersets --all
		kubectl -n fleet delete rolloutmanagers --all --cascade=orphan
		kubectl delete namespace fleet staging production --ignore-not-found`)
}

// The hub starts as a cluster that has never had the operator, and the commands are those of docs/sets.md.
var _ = Describe("A set of two real clusters", Ordered, framework.Local, func() {
	const soak = 10 * time.Second
	var (
		page                *framework.Page
		staging, production *framework.Cluster
		rollouts            []*framework.Rollout
		set                 = &v1alpha1.RolloutManagerSet{ObjectMeta: testenv.Named("fleet", "all")}
		controller          = framework.Install{Namespace: "argo-rollouts"}.Deployment()
	)

	awaitSet := func(ctx context.Context, phase v1alpha1.SetPhase, matchers ...OmegaMatcher) []v1alpha1.SetCluster {
		GinkgoHelper()
		var current *v1alpha1.RolloutManagerSet
		Eventually(ctx, func(g Gomega) {
			current = framework.Current(ctx, cluster, set)
			g.Expect(current.Status).To(And(HaveField("ObservedGeneration", current.Generation), HaveField("Phase", phase),
				And(matchers...)))
		}).Within(2 * framework.Timeout).Should(Succeed())
		return current.Status.Clusters
	}
	releaseOnBoth := func(ctx context.Context) {
		GinkgoHelper()
		for _, rollout := range rollouts {
			rollout.AwaitHealthy(ctx)
			rollout.StartCanary(ctx)
		}
		for _, rollout := range rollouts {
			rollout.Promote(ctx)
		}
	}

	BeforeAll(func(ctx SpecContext) {
		DeferCleanup(cluster.Operator.Deploy)
		DeferCleanup(cluster.Operator.Purge)
		cluster.Operator.Purge(ctx)
		members := cluster.StartMembers(ctx, "staging", "production")
		staging, production, page = members[0], members[1], framework.OpenPage("sets.md")
		DeferCleanup(forgetFleet)
		staging.CreateNamespace(ctx, "shop")
		production.CreateNamespace(ctx, "shop")
	})

	It("installs on both, after five commands", func(ctx SpecContext) {
		Expect(page.Run(ctx, "helm upgrade")).To(And(
			MatchRegexp("(?s)(The operator has reached the cluster.*){2}"), MatchRegexp(`fleet +all +Progressing`)))
		awaitSet(ctx, v1alpha1.SetProgressing, HaveField("Clusters",
			HaveExactElements(HaveField("State", v1alpha1.ClusterSoaking), HaveField("State", v1alpha1.ClusterWaiting))))
		Expect(production.Get(ctx, client.ObjectKeyFromObject(controller), controller)).To(testenv.BeNotFound())

		cluster.Kubectl(ctx, "patch", "rolloutmanagerset/all", "-n", "fleet", "--type", "json", "--patch",
			`[{"op": "replace", "path": "/spec/waves/0/soak", "value": "`+soak.String()+`"}]`)
		awaitSet(ctx, v1alpha1.SetAvailable)
		rollouts = []*framework.Rollout{staging.CreateRollout(ctx, "shop"), production.CreateRollout(ctx, "shop")}
	})

	It("takes a good change in order, with its soak", func(ctx SpecContext) {
		page.Run(ctx, "patch rolloutmanagerset")
		clusters := awaitSet(ctx, v1alpha1.SetAvailable, HaveField("Clusters", HaveEach(HaveField("Version", "v1.10.1"))))
		Expect(production.AwaitOnlyPod(ctx, controller).CreationTimestamp.Time).
			To(BeTemporally(">=", clusters[0].Since.Add(soak)))
		Expect(clusters[0].Since.Time).To(BeTemporally(">", staging.AwaitOnlyPod(ctx, controller).CreationTimestamp.Time))
	})

	It("undoes a change that starts but does not serve on the first, and never lets it reach the second",
		func(ctx SpecContext) {
			untouched := framework.Current(ctx, production, controller).Generation
			// A controller with this flag gets ready, takes the Lease, and then waits for ever for a kind that is gone.
			cluster.MergePatch(ctx, set,
				`spec: {template: {spec: {extraCommandArgs: ["--ingress-api-version=extensions/v1beta1"]}}}`)
			clusters := awaitSet(ctx, v1alpha1.SetHalted)
			Expect(clusters).To(HaveExactElements(
				And(HaveField("State", v1alpha1.ClusterFailed), HaveField("Message", MatchRegexp("(?i)ingress.*put back"))),
				HaveField("State", v1alpha1.ClusterWaiting)))

			releaseOnBoth(ctx)
			Expect(staging.AwaitOnlyPod(ctx, controller).Spec.Containers[0].Args).
				NotTo(ContainElement(ContainSubstring("ingress-api-version")))
			Expect(framework.Current(ctx, production, controller).Generation).To(Equal(untouched))
			cluster.MergePatch(ctx, set, "spec: {template: {spec: {extraCommandArgs: null}}}")
			awaitSet(ctx, v1alpha1.SetAvailable)
		})

	It("gains an agent by one more join, and leaves nothing when a cluster leaves", func(ctx SpecContext) {
		Expect(framework.Shell(ctx, "manager join --context staging -n fleet --agent --wait 2m")).
			To(ContainSubstring("The agent has reached the hub"))
		Eventually(ctx, func() ([]v1alpha1.WorkloadReport, error) {
			var reports v1alpha1.WorkloadReportList
			err := cluster.List(ctx, &reports, client.InNamespace("staging"))
			return reports.Items, err
		}).Should(HaveExactElements(HaveField("Report.Phase", "Healthy")))

		page.Run(ctx, "manager leave")
		staging.AwaitGone(ctx, controller.DeepCopy(),
			&appsv1.Deployment{ObjectMeta: testenv.Named(testenv.AgentNamespace, testenv.AgentAccount)})
		cluster.AwaitGone(ctx, testenv.Namespace("staging"), &corev1.Secret{ObjectMeta: testenv.Named("fleet", "staging")})
		Expect(framework.Shell(ctx, "kubectl --context staging get -A -o name serviceaccounts,roles,clusterroles")).
			NotTo(MatchRegexp("argo-rollouts-(manager|agent)"))
		awaitSet(ctx, v1alpha1.SetAvailable, HaveField("Clusters", HaveLen(1)))
		Expect(page.Unused).To(BeEmpty())
	})
})
