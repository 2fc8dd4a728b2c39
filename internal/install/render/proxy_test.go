package render_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

func TestATenantGetsTheProxyWithoutItsCredentials(t *testing.T) {
	const spec = "{namespaceScoped: true, dashboard: {enabled: true, service: {}, login: {image: 'login:1'}}}"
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
