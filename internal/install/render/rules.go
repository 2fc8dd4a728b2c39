package render

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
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
func extraRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		rule("", "pods", "get"),
		rule("networking.k8s.io,extensions", "ingresses", "update"),
		// Header routes are separate ApisixRoutes.
		rule("apisix.apache.org", "apisixroutes", "create,delete"),
	}
}

func aggregateRule(audience string) rbacv1.PolicyRule {
	const others = "experiments,analysistemplates,clusteranalysistemplates,analysisruns"
	if audience == "view" {
		return rule("argoproj.io", "rollouts,rollouts/scale,"+others, "get,list,watch")
	}
	return rule("argoproj.io", "rollouts,rollouts/scale,rollouts/status,"+others,
		"create,delete,deletecollection,get,list,patch,update,watch")
}
