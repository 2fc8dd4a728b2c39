package render_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

func TestTheClusterRoleStaysWhileAPodNeedsIt(t *testing.T) {
	g, tenant := NewWithT(t), managerFrom(t, `namespaceScoped: true`)
	binding := plan.Ref{Kind: plan.ClusterRoleBinding, Name: render.Name}

	g.Expect(renderAll(t, tenant, nil, render.Facts{KeepClusterRoles: true}).Find(binding)).To(BeNil())
	g.Expect(renderAll(t, tenant, nil, render.Facts{}).Find(binding).Policy).To(Equal(plan.Absent))
}

func TestAPluginKeepsItsRightsWhileItsPodServes(t *testing.T) {
	g, extra := NewWithT(t), plan.Ref{Kind: plan.ClusterRole, Name: render.ExtraRoleName}
	serving := render.Facts{ServingPlugins: map[string]string{plan.KeyTrafficPlugins: "[{name: argoproj-labs/contour}]"}}

	g.Expect(asYAML(t, *renderAll(t, managerFrom(t, "{}"), nil, serving).Find(extra))).To(ContainSubstring("httpproxies"))
	g.Expect(asYAML(t, *renderAll(t, managerFrom(t, "{}"), nil, render.Facts{}).Find(extra))).
		NotTo(ContainSubstring("httpproxies"))
}
