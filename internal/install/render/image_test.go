package render_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

func TestImage(t *testing.T) {
	digest := "sha256:" + strings.Repeat("ab", 32)
	for _, c := range []struct{ fromEnvironment, image, version, want string }{
		{"", "", "", "quay.io/argoproj/argo-rollouts:v1.10.2"},
		{"", "", "v1.9.1", "quay.io/argoproj/argo-rollouts:v1.9.1"},
		{"", "", digest, "quay.io/argoproj/argo-rollouts@" + digest},
		{"", "", "v1.9.1@" + digest, "quay.io/argoproj/argo-rollouts:v1.9.1@" + digest},
		{"", "mirror:5000/argo", "", "mirror:5000/argo:v1.10.2"},
		{"", "mirror:5000/argo:own", "", "mirror:5000/argo:own"},
		{"", "argo@" + digest, "", "argo@" + digest},
		{"", "argo:own@" + digest, "v2", "argo:v2"},
		{"example.com/default:v1", "", "", "example.com/default:v1"},
		{"example.com/default", "", "", "example.com/default"},
		{"example.com/default@" + digest, "", "v2", "example.com/default:v2"},
		{"example.com/default:v1", "argo:own", "", "argo:own"},
	} {
		manager := managerWith(v1alpha1.RolloutManagerSpec{Image: c.image, Version: c.version})
		rendered := renderAll(t, manager, map[string]string{settings.EnvImage: c.fromEnvironment}, render.Facts{})
		NewWithT(t).Expect(deploymentIn(rendered).Spec.Template.Spec.Containers[0].Image).To(Equal(c.want), "%+v", c)
	}
}

func TestTheDashboardsImage(t *testing.T) {
	const standard = "quay.io/argoproj/kubectl-argo-rollouts"
	for _, c := range []struct{ fromEnvironment, image, version, want string }{
		{"", "", "", standard + ":v1.10.2"},
		{"", "", "v1.9.1", standard + ":v1.9.1"},
		{"", "", "sha256:" + strings.Repeat("ab", 32), standard + ":v1.10.2"},
		{"mirror/ui:v1.8.4", "", "", "mirror/ui:v1.8.4"},
		{"mirror/ui:v1.8.4", "", "v1.10.1", "mirror/ui:v1.10.1"},
		{"", "own/ui", "v1.9.0", "own/ui:v1.9.0"},
		{"", "own/ui:latest", "v1.9.0", "own/ui:latest"},
	} {
		spec := &v1alpha1.DashboardSpec{Enabled: true, Image: c.image}
		manager := managerWith(v1alpha1.RolloutManagerSpec{Version: c.version, Dashboard: spec})
		rendered := renderAll(t, manager, map[string]string{settings.EnvDashboardImage: c.fromEnvironment}, render.Facts{})
		NewWithT(t).Expect(dashboardPodIn(rendered).Containers[0].Image).To(Equal(c.want), "%+v", c)
	}
}
