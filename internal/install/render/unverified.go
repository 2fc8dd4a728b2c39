package render

import (
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// UnverifiedPlugins names the plugins that are downloaded with no checksum, the operator's own included. It goes by
// the spec even during a rollback, so that its answer does not change between tries.
func UnverifiedPlugins(manager *v1alpha1.RolloutManager, operator settings.Settings, facts Facts) []string {
	in := install{manager: manager, spec: &manager.Spec, settings: operator, facts: facts}
	var names []string
	for _, list := range pluginLists(in.spec) {
		for _, plugin := range in.loadedPlugins(list) {
			location, err := settings.ParsePluginLocation(plugin.Location)
			downloaded := err == nil && location.Scheme != "file"
			if downloaded && plugin.SHA256 == "" && !slices.Contains(names, plugin.Name) {
				names = append(names, plugin.Name)
			}
		}
	}
	return names
}
