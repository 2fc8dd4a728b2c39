package render_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

func TestTheDefaultRoutePluginReplacesOnlyItsEqual(t *testing.T) {
	g := NewWithT(t)
	check := func(location string) error {
		list := "[{name: argoproj-labs/openshift, location: '" + location + "'}]"
		facts := render.Facts{UserPlugins: map[string]string{plan.KeyTrafficPlugins: list}}
		operator := settings.Settings{RoutePluginLocation: "file:///default"}
		return render.CheckUserPlugins(managerWith(v1alpha1.RolloutManagerSpec{}), operator, facts)
	}
	g.Expect(check("file:///default")).To(Succeed())
	g.Expect(check("file:///mirror")).To(MatchError(ContainSubstring(`"argoproj-labs/openshift"`)))
}
