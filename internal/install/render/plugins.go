package render

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

const (
	routePluginName = "argoproj-labs/openshift"

	// DefaultRoutePluginLocation is used on clusters that serve Routes, unless the settings name another.
	DefaultRoutePluginLocation = "https://github.com/argoproj-labs/rollouts-plugin-trafficrouter-openshift/releases/" +
		"download/commit-8d0b3c6c5c18341f9f019cf1015b56b0d0c6085b/rollouts-plugin-trafficrouter-openshift-linux-amd64"
)

// pluginItem is an entry of a plugin list, as Argo Rollouts reads it.
type pluginItem struct {
	Name        string                   `json:"name"`
	Location    string                   `json:"location"`
	SHA256      string                   `json:"sha256,omitempty"`
	Args        []string                 `json:"args,omitempty"`
	HeadersFrom []v1alpha1.PluginHeaders `json:"headersFrom,omitempty"`
	Disabled    bool                     `json:"disabled,omitempty"`
}

func (in install) pluginConfigMap(data map[string]string) plan.Object {
	return present(plan.ConfigMap, plan.Merged, &corev1.ConfigMap{ObjectMeta: in.configMeta(PluginConfigMapName), Data: data})
}

// pluginData returns our keys of the plugin ConfigMap. An empty list has no key.
func (in install) pluginData() (map[string]string, error) {
	if in.facts.Fallback != nil {
		return in.facts.Fallback.Plugins, nil
	}
	lists := in.pluginsByKey()
	// The route plugin comes last, so that one of that name in the spec wins.
	lists[plan.KeyTrafficPlugins] = slices.Concat(lists[plan.KeyTrafficPlugins], in.routePlugin())
	data := map[string]string{}
	for key, plugins := range lists {
		var items []pluginItem
		for _, plugin := range firstOfEach(plugins, pluginName) {
			items = append(items, pluginItem{
				Name: plugin.Name, Location: pluginLocation(plugin), SHA256: plugin.SHA256,
				Args: plugin.Args, HeadersFrom: plugin.HeadersFrom, Disabled: plugin.Disabled,
			})
		}
		if len(items) == 0 {
			continue
		}
		encoded, err := yaml.Marshal(items)
		if err != nil {
			return nil, fmt.Errorf("encoding %s: %w", key, err)
		}
		data[key] = string(encoded)
	}
	return data, nil
}

// pluginsByKey returns the spec's plugin lists by their key in the ConfigMap.
func (in install) pluginsByKey() map[string][]v1alpha1.Plugin {
	return map[string][]v1alpha1.Plugin{
		plan.KeyTrafficPlugins: in.spec.Plugins.TrafficManagement,
		plan.KeyMetricPlugins:  in.spec.Plugins.Metric,
		plan.KeyStepPlugins:    in.spec.Plugins.Step,
	}
}

// listedPlugins returns the spec's plugins of every type, without the repeats that do not count.
func (in install) listedPlugins() []v1alpha1.Plugin {
	var plugins []v1alpha1.Plugin
	for _, list := range pluginLists(in.spec) {
		plugins = append(plugins, firstOfEach(list.plugins, pluginName)...)
	}
	return plugins
}

func (in install) lists(name string) bool {
	return slices.ContainsFunc(in.listedPlugins(), func(plugin v1alpha1.Plugin) bool { return plugin.Name == name })
}

func pluginName(plugin v1alpha1.Plugin) string {
	return plugin.Name
}

func (in install) routePlugin() []v1alpha1.Plugin {
	location := in.settings.RoutePluginLocation
	if location == "" && in.facts.Routes {
		location = DefaultRoutePluginLocation
	}
	if location == "" || location == settings.NoRoutePlugin {
		return nil
	}
	return []v1alpha1.Plugin{{Name: routePluginName, Location: location}}
}
