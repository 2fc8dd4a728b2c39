package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ConfigMapName is the optional ConfigMap, in the operator's namespace, whose keys override its variables. No installer
// ships it, so no upgrade resets it.
const ConfigMapName = "argo-rollouts-manager-settings"

// OverridePrefix is what the operator's Deployment puts before that ConfigMap's keys. Without it Kubernetes would
// prefer the variables that the Deployment itself sets. The variables that the kubelet makes from the names of Services
// never start with an underscore.
const OverridePrefix = "_OVERRIDE_"

// WithOverrides reads the settings from entries of the form NAME=value, and lets the ConfigMap's keys among them
// replace their variables. Of repeated names the last counts.
func WithOverrides(environ []string) (Settings, error) {
	values := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	var overridden []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name, isOverride := strings.CutPrefix(key, OverridePrefix)
		if !isOverride {
			continue
		}
		if !slices.Contains(Variables, name) {
			return Settings{}, fmt.Errorf("the ConfigMap %s has the key %q, which is no setting; use one of %s",
				ConfigMapName, name, strings.Join(Variables, ", "))
		}
		if err := new(Settings).set(name, values[key]); err != nil {
			return Settings{}, fmt.Errorf("in the ConfigMap %s: %w", ConfigMapName, err)
		}
		values[name], overridden = values[key], append(overridden, name)
	}
	s, err := FromEnvironment(func(name string) string { return values[name] })
	s.Origin.Overridden = overridden
	return s, err
}
