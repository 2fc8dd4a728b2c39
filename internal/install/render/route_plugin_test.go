package render_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

func TestTheDefaultRoutePluginRunsOnlyOnAMD64(t *testing.T) {
	const (
		standard = render.DefaultRoutePluginLocation
		mirror   = "https://example.com/plugin"
		onARM    = "nodePlacement: {nodeSelector: {kubernetes.io/arch: arm64}}\n"
		own      = "[{name: argoproj-labs/openshift, location: '" + mirror + "'}]"
	)
	patch := func(selector string) string { return "podTemplate: {spec: {nodeSelector: " + selector + "}}" }
	for name, c := range map[string]struct {
		spec, setting  string
		noRoutes       bool
		location, arch string
	}{
		"by default":              {location: standard, arch: "amd64"},
		"without Routes":          {noRoutes: true},
		"named by the setting":    {setting: standard, noRoutes: true, location: standard, arch: "amd64"},
		"turned off":              {setting: "none"},
		"from a mirror":           {setting: mirror, location: mirror},
		"from a mirror, on arm64": {spec: onARM, setting: mirror, location: mirror, arch: "arm64"},
		"placed on arm64":         {spec: onARM, arch: "arm64"},
		"named, but on arm64":     {spec: onARM, setting: standard, arch: "arm64"},
		"patched to s390x":        {spec: patch("{kubernetes.io/arch: s390x}"), arch: "s390x"},
		"patched otherwise":       {spec: onARM + patch("{pool: a}"), arch: "arm64"},
		"patched back":            {spec: onARM + patch("{kubernetes.io/arch: amd64}"), location: standard, arch: "amd64"},
		"patched to no choice":    {spec: onARM + patch("{kubernetes.io/arch: null}"), location: standard, arch: "amd64"},
		"patched to no selector":  {spec: patch("null"), location: standard, arch: "amd64"},
		"listed by the spec":      {spec: "plugins: {trafficManagement: " + own + "}", location: mirror},
		"listed as another type":  {spec: "plugins: {metric: " + own + "}", location: standard, arch: "amd64"},
		"listed from the same URL": {
			spec: "plugins: {trafficManagement: " + strings.Replace(own, mirror, standard, 1) + "}", location: standard,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, env := NewWithT(t), map[string]string{settings.EnvRoutePluginLocation: c.setting}
			rendered := renderAll(t, managerFrom(t, c.spec), env, render.Facts{Routes: !c.noRoutes})

			g.Expect(deploymentIn(rendered).Spec.Template.Spec.NodeSelector[corev1.LabelArchStable]).To(Equal(c.arch))
			config := rendered.Find(plan.Ref{Kind: plan.ConfigMap, Namespace: namespace, Name: render.PluginConfigMapName})
			list := config.Body.(*corev1.ConfigMap).Data[plan.KeyTrafficPlugins]
			if c.location == "" {
				g.Expect(list).To(BeEmpty())
			} else {
				g.Expect(list).To(MatchYAML("[{name: argoproj-labs/openshift, location: '" + c.location + "'}]"))
			}
		})
	}
}

func TestTheRoutePluginDoesNotPinTheDashboard(t *testing.T) {
	manager := managerFrom(t, "{dashboard: {enabled: true}, nodePlacement: {nodeSelector: {pool: a}}}")
	rendered := renderAll(t, manager, nil, render.Facts{Routes: true})
	dashboard := rendered.Find(plan.Ref{Kind: plan.Deployment, Namespace: namespace, Name: render.DashboardName})
	NewWithT(t).Expect(dashboard.Body.(*appsv1.Deployment).Spec.Template.Spec.NodeSelector).
		To(Equal(map[string]string{corev1.LabelOSStable: "linux", "pool": "a"}))
}
