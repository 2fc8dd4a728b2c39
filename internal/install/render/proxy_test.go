package render_test

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// withSingleSignOn is the part of a spec that gives it a second container which uses the proxy.
const withSingleSignOn = `dashboard: {enabled: true, service: {},
	login: {image: 'login:1', mode: OIDC, oidc: {issuer: 'https://issuer.test', clientID: a}}}`

func TestTheLoginTakesOnlyTheProxyFromTheSpecsVariables(t *testing.T) {
	manager := managerFrom(t, `{namespaceScoped: true, env: [{name: TOKEN, value: a},
		{name: https_proxy, valueFrom: {secretKeyRef: {name: proxy, key: url}}}], `+withSingleSignOn+"}")
	rendered := renderAll(t, manager, map[string]string{"HTTPS_PROXY": "http://a", "NO_PROXY": ".svc"}, render.Facts{})
	dashboard := rendered.Find(plan.Ref{Kind: plan.Deployment, Namespace: namespace, Name: plan.DashboardName})
	NewWithT(t).Expect(dashboard.Body.(*appsv1.Deployment).Spec.Template.Spec.Containers).To(ContainElement(And(
		HaveField("Name", "login"),
		HaveField("Env", ConsistOf(HaveField("Name", "https_proxy"), corev1.EnvVar{Name: "NO_PROXY", Value: ".svc"})),
	)))
}

func TestATenantGetsTheProxyWithoutItsCredentials(t *testing.T) {
	const spec = "{namespaceScoped: true, " + withSingleSignOn + "}"
	for proxy, wanted := range map[string]string{
		"http://proxy.test:3128":                       "http://proxy.test:3128",
		"http://alice:hunter2@proxy.test:3128/":        "http://proxy.test:3128/",
		"alice:hunter2@proxy.test:3128":                "proxy.test:3128",
		"HTTPS://alice@proxy.test":                     "HTTPS://proxy.test",
		"socks5h://alice:hunter2@[::1]:1080":           "socks5h://[::1]:1080",
		`http://CORP\alice:a@b/c#d?hunter2@proxy.test`: "http://proxy.test",
		"alice:hunter2://x@proxy.test":                 "proxy.test",
		"http://alice:hunter2\n@proxy.test":            "http://proxy.test",
	} {
		g := NewWithT(t)
		environment := map[string]string{"HTTPS_PROXY": proxy, "http_proxy": proxy}
		rendered := renderAll(t, managerFrom(t, spec), environment, render.Facts{})
		g.Expect(deploymentIn(rendered).Spec.Template.Spec.Containers[0].Env).To(ConsistOf(
			corev1.EnvVar{Name: "HTTPS_PROXY", Value: wanted}, corev1.EnvVar{Name: "http_proxy", Value: wanted}))
		for _, step := range rendered.Steps {
			for _, object := range step.Objects {
				if object.Namespace != "" {
					g.Expect(asYAML(t, object)).NotTo(MatchRegexp("alice|hunter2"), "%s with %s", object.Ref, proxy)
				}
			}
		}
	}
}
