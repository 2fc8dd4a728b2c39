package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

var pluginFields = map[string]string{
	plan.KeyTrafficPlugins: "spec.plugins.trafficManagement",
	plan.KeyMetricPlugins:  "spec.plugins.metric",
	plan.KeyStepPlugins:    "spec.plugins.step",
}

// CheckUserPlugins returns an obstacle if writing the spec's plugin lists would erase a plugin that a user listed.
func CheckUserPlugins(manager *v1alpha1.RolloutManager, operator settings.Settings, facts Facts) error {
	in := install{manager: manager, spec: &manager.Spec, settings: operator, facts: facts}
	wanted := in.pluginsByKey()
	var problems []string
	for _, key := range plan.PluginKeys {
		if key == plan.KeyStepPlugins && len(wanted[key]) == 0 {
			// This key is not written while the spec has no step plugins.
			continue
		}
		switch unlisted, err := unlistedPlugins(facts.UserPlugins[key], wanted[key], in.routePlugin()); {
		case err != nil:
			problems = append(problems, fmt.Sprintf("its key %s is not a list of plugins", key))
		case len(unlisted) > 0:
			problems = append(problems, fmt.Sprintf("its key %s lists %s, which %s lacks", key, strings.Join(unlisted, ", "), pluginFields[key]))
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return &plan.Obstacle{Kind: plan.Foreign, Message: fmt.Sprintf(
		"writing the ConfigMap %s would erase what a user put there: %s; list those plugins in the spec, or remove them from the ConfigMap",
		PluginConfigMapName, strings.Join(problems, "; "))}
}

// unlistedPlugins returns the quoted names in a ConfigMap's list that the spec lacks. A plugin that the operator
// adds by itself stands in only for one from the same location.
func unlistedPlugins(list string, inSpec, added []v1alpha1.Plugin) ([]string, error) {
	var items []struct {
		Name     string `json:"name"`
		Location string `json:"location"`
	}
	if err := yaml.Unmarshal([]byte(list), &items); err != nil {
		return nil, err
	}
	var unlisted []string
	for _, item := range items {
		named := func(plugin v1alpha1.Plugin) bool { return plugin.Name == item.Name }
		same := func(plugin v1alpha1.Plugin) bool { return named(plugin) && plugin.Location == item.Location }
		if !slices.ContainsFunc(inSpec, named) && !slices.ContainsFunc(added, same) {
			unlisted = append(unlisted, strconv.Quote(shortened(item.Name)))
		}
	}
	return unlisted, nil
}
