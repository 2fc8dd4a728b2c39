package render

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

const (
	routePluginName = "argoproj-labs/openshift"

	// DefaultRoutePluginLocation is used on clusters that serve Routes, unless the settings name another.
	DefaultRoutePluginLocation = "https://github.com/argoproj-labs/rollouts-plugin-trafficrouter-openshift/releases/" +
		"download/commit-8d0b3c6c5c18341f9f019cf1015b56b0d0c6085b/rollouts-plugin-trafficrouter-openshift-linux-amd64"
	defaultRoutePluginArch = "amd64"
)

// routePlugin returns the traffic plugin that the operator adds by itself, if there is one.
func (in install) routePlugin() []v1alpha1.Plugin {
	location := in.settings.RoutePluginLocation
	if location == "" && in.facts.Routes {
		location = DefaultRoutePluginLocation
	}
	if location == "" || location == settings.NoRoutePlugin {
		return nil
	}
	if location == DefaultRoutePluginLocation {
		if arch := in.chosenArch(); arch != "" && arch != defaultRoutePluginArch {
			return nil
		}
	}
	return []v1alpha1.Plugin{{Name: routePluginName, Location: location}}
}

// chosenArch returns the architecture that the spec selects the controller's nodes by, or nothing.
func (in install) chosenArch() string {
	var patch struct {
		Spec struct {
			NodeSelector map[string]any `json:"nodeSelector"`
		} `json:"spec"`
	}
	if in.spec.PodTemplate != nil {
		// A patch that does not decode is refused when it is applied, with a better message.
		_ = json.Unmarshal(in.spec.PodTemplate.Raw, &patch)
	}
	if value, set := patch.Spec.NodeSelector[corev1.LabelArchStable]; set {
		// A null takes nodePlacement's choice away.
		arch, _ := value.(string)
		return arch
	}
	if in.spec.NodePlacement == nil {
		return ""
	}
	return in.spec.NodePlacement.NodeSelector[corev1.LabelArchStable]
}

// pinToRoutePluginArch keeps the default plugin off nodes that cannot run it. The controller would start there, and
// fail only at the first Rollout that uses a Route. It comes after the user's patch, which could undo it.
func (in install) pinToRoutePluginArch(pod *corev1.PodSpec) {
	isDefault := func(plugin v1alpha1.Plugin) bool { return plugin.Location == DefaultRoutePluginLocation }
	overrides := func(plugin v1alpha1.Plugin) bool { return plugin.Name == routePluginName }
	if slices.ContainsFunc(in.routePlugin(), isDefault) &&
		!slices.ContainsFunc(in.spec.Plugins.TrafficManagement, overrides) {
		pod.NodeSelector = merged(pod.NodeSelector, map[string]string{corev1.LabelArchStable: defaultRoutePluginArch})
	}
}
