package render_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

func TestAnUpdateSurgesUnlessPodsNeedANodeEach(t *testing.T) {
	const (
		preferred = "{preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: a}}]}"
		required  = "{requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: a}]}"
	)
	own := func(rules string) string {
		return ", podTemplate: {spec: {affinity: {podAntiAffinity: " + rules + "}}}"
	}
	for _, c := range []struct {
		spec                       string
		oldPodsRepel               bool
		required, preferred, surge int
	}{
		{"ha: {enabled: true}", false, 1, 1, 0},
		{"ha: {enabled: true, antiAffinity: Preferred}", false, 0, 2, 1},
		{"ha: {enabled: true, antiAffinity: Preferred}", true, 0, 2, 0},
		{"ha: {enabled: true}, podTemplate: {spec: {affinity: {nodeAffinity: {}}}}", false, 1, 1, 0},
		{"ha: {enabled: true}" + own(preferred), false, 0, 1, 1},
		{"ha: {enabled: true}" + own("{}"), false, 0, 0, 1},
		{"ha: {enabled: true, antiAffinity: Preferred}" + own(required), false, 1, 0, 0},
		{"ha: {enabled: false}" + own(required), true, 1, 0, 1},
	} {
		g, facts := NewWithT(t), render.Facts{PodsRepel: c.oldPodsRepel}
		got := deploymentIn(renderAll(t, managerFrom(t, "{"+c.spec+"}"), nil, facts)).Spec
		rules := got.Template.Spec.Affinity.PodAntiAffinity
		g.Expect(rules.RequiredDuringSchedulingIgnoredDuringExecution).To(HaveLen(c.required), c.spec)
		g.Expect(rules.PreferredDuringSchedulingIgnoredDuringExecution).To(HaveLen(c.preferred), c.spec)
		g.Expect(got.Strategy.RollingUpdate.MaxSurge.IntValue()).To(Equal(c.surge), c.spec)
	}
}

func TestTheBudgetFollowsHAUnlessItIsSwitchedItself(t *testing.T) {
	for ha, want := range map[string]string{
		"{enabled: true}":  "maxUnavailable: 1",
		"{enabled: false}": "^$",
		"{enabled: true, disruptionBudget: {enabled: false}}":    "^$",
		"{enabled: false, disruptionBudget: {minAvailable: 1}}":  "^$",
		"{enabled: true, disruptionBudget: {maxUnavailable: 0}}": "maxUnavailable: 0",
		"{disruptionBudget: {enabled: true, minAvailable: 0}}":   "spec:\n  minAvailable: 0\n  selector",
	} {
		rendered := renderAll(t, managerFrom(t, "ha: "+ha), nil, render.Facts{})
		got := asYAML(t, *rendered.Find(plan.Ref{Kind: plan.PodDisruptionBudget, Namespace: namespace, Name: render.Name}))
		NewWithT(t).Expect(got).To(MatchRegexp(want), ha)
	}
}
