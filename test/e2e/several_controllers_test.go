//go:build e2e

package e2e

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// An albCanary is a controller, and a Rollout of its own whose weights are on an Ingress of the class alb. No load
// balancer reads those here.
type albCanary struct {
	name, home string
	spec       v1alpha1.RolloutManagerSpec
	manager    *framework.Manager
	rollout    *framework.Rollout
	ingress    *networkingv1.Ingress
}

func (a *albCanary) install(ctx context.Context) {
	GinkgoHelper()
	a.manager = cluster.CreateManager(ctx, a.home, "argo-rollouts", a.spec)
}

func (a *albCanary) deploy(ctx context.Context, namespace string) {
	GinkgoHelper()
	for _, role := range []string{"stable", "canary"} {
		Expect(cluster.Create(ctx, testenv.Manifest(`{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: %s-%s},
			spec: {selector: {app: %[2]s}, ports: [{port: 80}]}}`, namespace, a.name, role))).To(Succeed())
	}
	a.ingress = &networkingv1.Ingress{ObjectMeta: testenv.Named(namespace, a.name)}
	Expect(cluster.Create(ctx, testenv.Manifest(`{apiVersion: networking.k8s.io/v1, kind: Ingress,
		metadata: {namespace: %s, name: %s}, spec: {ingressClassName: alb, rules: [{http: {paths: [{path: /,
		pathType: Prefix, backend: {service: {name: %[2]s-stable, port: {name: use-annotation}}}}]}}]}}`,
		namespace, a.name))).To(Succeed())
	strategy := testenv.Manifest(`{kind: Strategy, canary: {stableService: %s-stable, canaryService: %[1]s-canary,
		trafficRouting: {alb: {ingress: %[1]s, servicePort: 80}}, scaleDownDelaySeconds: 1,
		steps: [{setWeight: 30}, {pause: {}}]}}`, a.name).Object["canary"]
	a.rollout = cluster.CreateNamedRollout(ctx, namespace, a.name, a.manager.Label, func(r *unstructured.Unstructured) {
		Expect(unstructured.SetNestedField(r.Object, strategy, "spec", "strategy", "canary")).To(Succeed())
	})
}

// releaseTogether holds all canaries at their pause at once, where each must keep its share of the traffic.
func releaseTogether(ctx context.Context, all []*albCanary) {
	GinkgoHelper()
	for _, a := range all {
		a.rollout.AwaitHealthy(ctx)
		a.rollout.ChangeImage(ctx)
	}
	for _, a := range all {
		a.rollout.AwaitPause(ctx)
	}
	// A controller that is not woken by a reset would leave it, and one that is would write the Ingress again.
	ingresses := func() (versions []string) {
		for _, a := range all {
			ingress := framework.Current(ctx, cluster, a.ingress)
			Expect(ingress.Annotations).To(ContainElement(ContainSubstring(`"Weight":30`)), a.name)
			versions = append(versions, ingress.ResourceVersion)
		}
		return versions
	}
	Consistently(ctx, ingresses).Should(Equal(ingresses()))
	for _, a := range all {
		a.rollout.EndPause(ctx)
	}
	for _, a := range all {
		a.rollout.AwaitPromoted(ctx)
	}
}

var _ = Describe("A main controller, a tenant's and one of another version", func() {
	It("run canaries side by side, and outlast one another", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, tenantsAndHosts())
		team := cluster.NewNamespace(ctx)
		all := []*albCanary{
			{name: "of-main", home: cluster.NewNamespace(ctx)},
			{name: "of-team", home: team, spec: v1alpha1.RolloutManagerSpec{NamespaceScoped: true, InstanceID: "team"}},
			{name: "of-trial", home: cluster.NewNamespace(ctx),
				spec: v1alpha1.RolloutManagerSpec{InstanceID: "trial", Version: "v1.10.1"}},
		}
		for _, a := range all {
			a.install(ctx)
		}
		for _, a := range all {
			a.manager.AwaitAvailable(ctx)
			// All three controllers see this namespace.
			a.deploy(ctx, team)
		}
		Expect(all[2].manager.Status(ctx)).To(HaveField("Version", "v1.10.1"))
		releaseTogether(ctx, all)

		By("reading in each controller's log whose Rollouts it has reconciled")
		for _, a := range all {
			log := cluster.Kubectl(ctx, "logs", "deployment/argo-rollouts", "--namespace", a.home)
			for _, other := range all {
				reconciles := slices.ContainsFunc(strings.Split(log, "\n"), func(line string) bool {
					return strings.Contains(line, "Reconciliation completed") && strings.Contains(line, "rollout="+other.name)
				})
				Expect(reconciles).To(Equal(other == a), "%s in the log of %s", other.name, a.home)
			}
		}

		for i, deleted := range all {
			By("deleting the controller " + deleted.name)
			others := slices.Delete(slices.Clone(all), i, i+1)
			pods := func() (names []string) {
				for _, other := range others {
					names = append(names, cluster.AwaitOnlyPod(ctx, other.manager.Deployment()).Name)
				}
				return names
			}
			before := pods()
			deleted.manager.Delete(ctx)
			deleted.manager.AwaitNoPod(ctx)
			releaseTogether(ctx, others)
			Expect(pods()).To(Equal(before))
			if i < len(all)-1 {
				deleted.install(ctx)
				deleted.manager.AwaitAvailable(ctx)
			}
		}
	})
})
