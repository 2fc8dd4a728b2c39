//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A controller with narrowed rights", func() {
	It("routes a canary through NGINX, and runs an analysis that reads a Secret", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager := cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{
			RBAC: &v1alpha1.RBACSpec{Providers: []v1alpha1.Provider{v1alpha1.ProviderNGINX}, ListSecrets: new(false)},
		})
		team := cluster.NewNamespace(ctx)
		for group, resource := range map[string]string{"": "secrets", "networking.istio.io": "virtualservices"} {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: "system:serviceaccount:" + manager.Namespace + ":argo-rollouts",
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Namespace: team, Verb: "list", Group: group, Resource: resource,
				},
			}}
			Expect(cluster.Create(ctx, review)).To(Succeed())
			Expect(review.Status.Allowed).To(BeFalse(), "the controller may list %s", resource)
		}

		cluster.Kubectl(ctx, "create", "--namespace", team, "--filename", "testdata/nginx-analysis.yaml")
		rollout := cluster.CreateRollout(ctx, team)
		rollout.AwaitHealthy(ctx)
		cluster.MergePatch(ctx, rollout.Live(ctx), `{"spec": {"strategy": {"canary": {
			"stableService": "stable", "canaryService": "canary", "dynamicStableScale": true,
			"trafficRouting": {"nginx": {"stableIngress": "app"}},
			"steps": [{"setWeight": 50}, {"pause": {}}, {"analysis": {"templates": [{"templateName": "probe"}]}}]}}}}`)
		rollout.AwaitHealthy(ctx)

		rollout.StartCanary(ctx)
		canary := &networkingv1.Ingress{ObjectMeta: testenv.Named(team, "app-app-canary")}
		Eventually(ctx, framework.Fetch(ctx, cluster, canary)).Should(
			HaveField("Annotations", HaveKeyWithValue("nginx.ingress.kubernetes.io/canary-weight", "50")))
		rollout.Promote(ctx)
		Expect(cluster.Kubectl(ctx, "get", "analysisruns", "--namespace", team, "--output",
			"jsonpath={.items[*].status.phase}")).
			To(Equal("Successful"))
		// An earlier spec's namespace may still be terminating, which forbids writes too.
		Expect(cluster.Kubectl(ctx, "logs", "--namespace", manager.Namespace, "deployment/argo-rollouts")).
			NotTo(ContainSubstring("forbidden: User"))
	})
})
