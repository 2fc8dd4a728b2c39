package render

import (
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

const gatewayPluginName = "argoproj-labs/gatewayAPI"

// providerOf tells which provider a rule serves, by its first API group.
var providerOf = map[string]v1alpha1.Provider{
	"networking.istio.io": v1alpha1.ProviderIstio,
	"split.smi-spec.io":   v1alpha1.ProviderSMI,
	"getambassador.io":    v1alpha1.ProviderAmbassador,
	"elbv2.k8s.aws":       v1alpha1.ProviderALB,
	"appmesh.k8s.aws":     v1alpha1.ProviderAppMesh,
	"traefik.containo.us": v1alpha1.ProviderTraefik,
	"apisix.apache.org":   v1alpha1.ProviderAPISIX,
	"route.openshift.io":  v1alpha1.ProviderOpenShift,
}

func knownProviders() []v1alpha1.Provider {
	return append(slices.Sorted(maps.Values(providerOf)), v1alpha1.ProviderNGINX)
}

func (in install) uses(provider v1alpha1.Provider) bool {
	return in.spec.RBAC == nil || in.spec.RBAC.Providers == nil || slices.Contains(in.spec.RBAC.Providers, provider) ||
		(provider == v1alpha1.ProviderOpenShift && in.lists(routePluginName))
}

// narrowed drops from rules what spec.rbac does without.
func (in install) narrowed(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	var kept []rbacv1.PolicyRule
	for _, r := range rules {
		provider, forProvider := providerOf[r.APIGroups[0]]
		switch resource := r.Resources[0]; {
		case forProvider && !in.uses(provider), resource == "endpoints" && !in.uses(v1alpha1.ProviderALB):
		case resource == "ingresses" && !in.uses(v1alpha1.ProviderNGINX) && !in.uses(v1alpha1.ProviderALB):
			// The controller does not start to work until it has listed Ingresses, whatever it routes with.
			if slices.Contains(r.Verbs, "list") {
				kept = append(kept, rule("networking.k8s.io,extensions", "ingresses", "get,list,watch"))
			}
		case resource == "secrets" && in.confinesSecrets():
			kept = append(kept, rule("", "secrets", "get"), rule("", "configmaps", "get,list,watch"))
		default:
			kept = append(kept, r)
		}
	}
	return kept
}

// confinesSecrets is never true for a tenant, whose Role reaches no further anyway.
func (in install) confinesSecrets() bool {
	return !in.spec.NamespaceScoped && !in.spec.RBAC.ListsSecrets()
}

// loads reports whether a pod has the plugin: one of this spec, or the one that is serving.
func (in install) loads(name string) bool {
	for _, list := range in.facts.ServingPlugins {
		var items []pluginItem
		if strings.Contains(list, name) && yaml.Unmarshal([]byte(list), &items) == nil &&
			slices.ContainsFunc(items, func(item pluginItem) bool { return item.Name == name }) {
			return true
		}
	}
	return in.lists(name)
}

// pluginRules are what the listed plugins need, wherever their Rollouts are.
func (in install) pluginRules() []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	if in.loads(gatewayPluginName) {
		rules = append(rules, rule("gateway.networking.k8s.io", "httproutes,grpcroutes,tcproutes,tlsroutes", "get,list,update,patch"))
	}
	if in.loads("argoproj-labs/contour") {
		rules = append(rules, rule("projectcontour.io", "httpproxies", "get,patch"))
	}
	if in.loads("solo-io/glooplatform") {
		rules = append(rules, rule("networking.gloo.solo.io", "routetables", "get,list,patch"))
	}
	return rules
}

// homeRules are needed in the controller's own namespace alone.
func (in install) homeRules() []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	if in.confinesSecrets() {
		// Without these the leader waits for its notification Secret for ever.
		rules = append(rules, rule("", "secrets", "list,watch"))
	}
	if in.loads(gatewayPluginName) {
		// Before v0.13 the plugin keeps its header routes in a ConfigMap. A create cannot be limited by name.
		own := rule("", "configmaps", "update")
		own.ResourceNames = []string{"argo-gatewayapi-configmap"}
		rules = append(rules, rule("", "configmaps", "create"), own)
	}
	return rules
}
