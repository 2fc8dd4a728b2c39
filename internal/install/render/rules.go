package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// The operator can only grant what it holds: a rule here needs its marker in controllers/rights.

// rule takes comma-separated lists, in which "" is the core group.
func rule(groups, resources, verbs string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{
		APIGroups: strings.Split(groups, ","),
		Resources: strings.Split(resources, ","),
		Verbs:     strings.Split(verbs, ","),
	}
}

// baseRules keep the order that v0.0.x installs have, so that a takeover changes nothing.
func baseRules() []rbacv1.PolicyRule {
	const manage = "create,get,list,watch,update,patch,delete"
	return []rbacv1.PolicyRule{
		rule("argoproj.io", "rollouts,rollouts/status,rollouts/finalizers", "get,list,watch,update,patch"),
		rule("argoproj.io", "analysisruns,analysisruns/finalizers,experiments,experiments/finalizers", manage),
		rule("argoproj.io", "analysistemplates,clusteranalysistemplates", "get,list,watch"),
		rule("apps", "replicasets", manage),
		rule(",apps", "deployments,podtemplates", "get,list,watch,update,patch"),
		rule("", "services", "get,list,watch,patch,create,delete"),
		rule("coordination.k8s.io", "leases", "create,get,update"),
		rule("", "secrets,configmaps", "get,list,watch"),
		rule("", "pods", "list,update,watch"),
		rule("", "pods/eviction", "create"),
		rule("", "events", "create,update,patch"),
		rule("networking.k8s.io,extensions", "ingresses", "create,get,list,watch,patch"),
		rule("batch", "jobs", manage),
		rule("networking.istio.io", "virtualservices,destinationrules", "watch,get,update,patch,list"),
		rule("split.smi-spec.io", "trafficsplits", "create,watch,get,update,patch"),
		rule("getambassador.io,x.getambassador.io", "mappings,ambassadormappings", "create,watch,get,update,list,delete"),
		rule("", "endpoints", "get"),
		rule("elbv2.k8s.aws,eks.amazonaws.com", "targetgroupbindings", "list,get"),
		rule("appmesh.k8s.aws", "virtualservices", "watch,get,list"),
		rule("appmesh.k8s.aws", "virtualnodes,virtualrouters", "watch,get,list,update,patch"),
		rule("traefik.containo.us,traefik.io", "traefikservices", "watch,get,update"),
		rule("apisix.apache.org", "apisixroutes", "watch,get,update"),
		rule("route.openshift.io", "routes", "create,watch,get,update,patch,list"),
	}
}

// extraRules are what the controller needs beyond the base role.
func (in install) extraRules() []rbacv1.PolicyRule {
	rules := []rbacv1.PolicyRule{rule("", "pods", "get")}
	// The controller sets weights by patch. Its one update of an Ingress is the reset of those that it does not know.
	if !in.sharesIngresses() {
		rules = append(rules, rule("networking.k8s.io,extensions", "ingresses", "update"))
	}
	// The controller makes a separate ApisixRoute for each header route.
	return append(rules, rule("apisix.apache.org", "apisixroutes", "create,delete"))
}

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

var knownProviders = append(slices.Sorted(maps.Values(providerOf)), v1alpha1.ProviderNGINX)

func (in install) uses(provider v1alpha1.Provider) bool {
	return in.spec.RBAC == nil || in.spec.RBAC.Providers == nil || slices.Contains(in.spec.RBAC.Providers, provider) ||
		(provider == v1alpha1.ProviderOpenShift && in.listsRoutePlugin())
}

// listsRoutePlugin leaves out the plugin that the operator adds by itself, where it can tell that from a spec.
func (in install) listsRoutePlugin() bool {
	if !in.sharesRoles() {
		return in.lists(routePluginName)
	}
	return slices.ContainsFunc(in.sharers(Name), func(sharer Sharer) bool {
		if sharer.Manager == nil || sharer.Refused {
			return hasPlugin(routePluginName, sharer.Plugins...)
		}
		return in.as(sharer.Manager).lists(routePluginName)
	})
}

// rights returns spec.rbac with the provider that a listed plugin implies. It is never nil.
func (in install) rights() *v1alpha1.RBACSpec {
	rights := cmp.Or(in.spec.RBAC.DeepCopy(), &v1alpha1.RBACSpec{})
	if rights.Providers != nil && !slices.Contains(rights.Providers, v1alpha1.ProviderOpenShift) &&
		in.uses(v1alpha1.ProviderOpenShift) {
		rights.Providers = append(rights.Providers, v1alpha1.ProviderOpenShift)
	}
	return rights
}

// narrowed drops from rules what spec.rbac does without.
func (in install) narrowed(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	kept := make([]rbacv1.PolicyRule, 0, len(rules))
	for _, r := range rules {
		provider, forProvider := providerOf[r.APIGroups[0]]
		resource := r.Resources[0]
		switch {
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

// loads reports whether a pod with these roles has the plugin: one of a spec, or one that is serving.
func (in install) loads(name string) bool {
	if !in.sharesRoles() {
		return in.lists(name) || hasPlugin(name, in.facts.ServingPlugins)
	}
	return slices.ContainsFunc(in.sharers(Name), func(sharer Sharer) bool {
		return hasPlugin(name, sharer.Plugins...) ||
			(sharer.Manager != nil && !sharer.Refused && in.as(sharer.Manager).lists(name))
	})
}

// hasPlugin looks through the data of plugin ConfigMaps.
func hasPlugin(name string, configs ...map[string]string) bool {
	for _, config := range configs {
		for _, list := range config {
			var items []storedPlugin
			if strings.Contains(list, name) && yaml.Unmarshal([]byte(list), &items) == nil &&
				slices.ContainsFunc(items, func(item storedPlugin) bool { return item.Name == name }) {
				return true
			}
		}
	}
	return false
}

// pluginRules are what the listed plugins need, wherever their Rollouts are.
func (in install) pluginRules() []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	if in.loads(gatewayPluginName) {
		// Before v0.13 the plugin keeps a ConfigMap in each route's namespace. A create cannot be limited by name.
		own := rule("", "configmaps", "update")
		own.ResourceNames = []string{"argo-gatewayapi-configmap"}
		rules = append(rules, rule("", "configmaps", "create"), own,
			rule("gateway.networking.k8s.io", "httproutes,grpcroutes,tcproutes,tlsroutes", "get,list,update,patch"))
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
	if !in.confinesSecrets() {
		return nil
	}
	// Without list and watch, the leader waits for its notification Secret for ever.
	return []rbacv1.PolicyRule{rule("", "secrets", "list,watch")}
}

func aggregateRule(audience string) rbacv1.PolicyRule {
	const others = "experiments,analysistemplates,clusteranalysistemplates,analysisruns"
	if audience == "view" {
		return rule("argoproj.io", "rollouts,rollouts/scale,"+others, "get,list,watch")
	}
	return rule("argoproj.io", "rollouts,rollouts/scale,rollouts/status,"+others,
		"create,delete,deletecollection,get,list,patch,update,watch")
}
