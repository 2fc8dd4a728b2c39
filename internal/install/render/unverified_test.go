package render_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

func TestDownloadsWithoutAChecksumAreNamed(t *testing.T) {
	const route = "argoproj-labs/openshift"
	for name, c := range map[string]struct {
		spec, setting string
		routes        bool
		want          []string
	}{
		"no plugins": {},
		"each once, in order": {routes: true, want: []string{"z/router", route, "a/both", "b/step"}, spec: `
plugins:
  step: [{name: a/both, location: "https://x/a"}, {name: b/step, location: "HTTPS://x/b", disabled: true}]
  metric: [{name: a/both, location: "https://x/a"}]
  trafficManagement: [{name: z/router, location: "http://x/z"}]`},
		"checked, or not downloaded": {spec: `
plugins:
  metric:
    - {name: a/checked, location: "https://x/a", sha256: abc}
    - {name: a/checked, location: "https://x/ignored"}
    - {name: a/file, location: "file:///a"}
    - {name: a/image, image: {reference: x/a, path: /a}}`},
		"the Route plugin from a mirror": {setting: "https://x/route", want: []string{route}},
		"the Route plugin from a file":   {setting: "file:///route", routes: true},
		"the Route plugin left out":      {routes: true, spec: "nodePlacement: {nodeSelector: {kubernetes.io/arch: arm64}}"},
		"the Route plugin with a checksum": {
			routes: true, spec: "plugins: {trafficManagement: [{name: " + route + ", location: 'https://x/r', sha256: abc}]}",
		},
	} {
		operator := settings.Settings{RoutePluginLocation: c.setting}
		names := render.UnverifiedPlugins(managerFrom(t, c.spec), operator, render.Facts{Routes: c.routes})
		NewWithT(t).Expect(names).To(Equal(c.want), name)
	}
}
