package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

var pluginFields = map[string]string{
	plan.KeyTrafficPlugins: "spec.plugins.trafficManagement",
	plan.KeyMetricPlugins:  "spec.plugins.metric",
	plan.KeyStepPlugins:    "spec.plugins.step",
}

// CheckUserPlugins returns an obstacle if writing the spec's plugin lists would erase a plugin that a user listed.
func CheckUserPlugins(manager *v1alpha1.RolloutManager, operator settings.Settings, facts Facts) error {
	wanted := install{manager: manager, spec: &manager.Spec, settings: operator, facts: facts}.pluginsByKey()
	var problems []string
	for _, key := range plan.PluginKeys {
		if key == plan.KeyStepPlugins && len(wanted[key]) == 0 {
			// This key is not written while the spec has no step plugins.
			continue
		}
		switch unlisted, err := unlistedPlugins(facts.UserPlugins[key], wanted[key]); {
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

// unlistedPlugins returns the quoted names in a ConfigMap's list that are not among the wanted plugins.
func unlistedPlugins(list string, wanted []v1alpha1.Plugin) ([]string, error) {
	var items []struct {
		Name string `json:"name"`
	}
	if err := yaml.Unmarshal([]byte(list), &items); err != nil {
		return nil, err
	}
	var unlisted []string
	for _, item := range items {
		if !slices.ContainsFunc(wanted, func(plugin v1alpha1.Plugin) bool { return plugin.Name == item.Name }) {
			unlisted = append(unlisted, strconv.Quote(shortened(item.Name)))
		}
	}
	return unlisted, nil
}
