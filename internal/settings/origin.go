package settings

import (
	"fmt"
	"slices"
	"strings"
)

// EnvInstalledBy holds an Installer. Our manifests set it, so that a refusal can say where a setting is changed.
const EnvInstalledBy = "INSTALLED_BY"

// envOperatorCondition is set by OLM v0 on every operator that it runs. OLM v1, which has no Subscriptions, omits it.
const envOperatorCondition = "OPERATOR_CONDITION_NAME"

// Installer is a way in which the operator is installed.
type Installer string

// The installers. The zero value stands for a process that someone else has set up.
const (
	Manifests Installer = "manifests"
	Chart     Installer = "chart"
	Bundle    Installer = "bundle"
)

// ChartValues names the value of the Helm chart that sets each variable.
var ChartValues = map[string]string{
	EnvNamespaceScoped:         "namespaceScoped",
	EnvClusterScopedNamespaces: "clusterScopedNamespaces",
	EnvTenantNamespaces:        "tenantNamespaces",
	EnvRemoteNamespaces:        "remoteClusterNamespaces",
}

// Origin says where the settings came from.
type Origin struct {
	Installer Installer
	// Subscribed says that an OLM Subscription runs the operator, or the program that embeds it.
	Subscribed bool
	// Overridden lists the variables that the ConfigMap sets.
	Overridden []string
}

// WhereToSet tells a user how to change variables that are keys of ChartValues.
func (s Settings) WhereToSet(variables ...string) string {
	configMap := fmt.Sprintf("put the whole value into the ConfigMap %s/%s and restart the operator",
		s.PodNamespace, ConfigMapName)
	subscription := "edit spec.config.env of the operator's Subscription in the namespace " + s.PodNamespace
	isOverridden := func(variable string) bool { return slices.Contains(s.Origin.Overridden, variable) }

	how := "edit the environment of the operator's process"
	switch {
	case slices.ContainsFunc(variables, isOverridden), s.Origin.Installer == Manifests:
		how = configMap
	case s.Origin.Subscribed:
		how = subscription
	case s.Origin.Installer == Bundle:
		how = subscription + ", or if it has none, " + configMap
	case s.Origin.Installer == Chart:
		values := make([]string, len(variables))
		for i, variable := range variables {
			values[i] = ChartValues[variable]
		}
		how = fmt.Sprintf("change %s in the values of the operator's Helm release in the namespace %s",
			strings.Join(values, ", "), s.PodNamespace)
	}
	return "to set a variable, " + how
}
