package render

import (
	"maps"
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// The names of an install's objects.
const (
	Name                      = plan.AppName
	ExtraRoleName             = Name + "-extra"
	PluginConfigMapName       = plan.PluginConfigMapName
	NotificationConfigMapName = Name + "-notification-configmap"
	DashboardName             = plan.DashboardName
	NotificationSecretName    = plan.NotificationSecretName
	MetricsServiceName        = Name + "-metrics"
	NetworkPolicyName         = Name + "-network-policy"
)

// RoleNames name an install's roles and their bindings, in either scope.
var RoleNames = []string{Name, ExtraRoleName, DashboardName}

// AggregateRoleNames name the ClusterRoles that extend admin, edit and view.
var AggregateRoleNames = []string{aggregateRoleName("admin"), aggregateRoleName("edit"), aggregateRoleName("view")}

// Names lists every name that a plan can hold, the controller's own first.
// An object that is missing here is never watched, and so never written.
var Names = map[plan.Kind][]string{
	plan.CRD:                 crds.Names,
	plan.ClusterRole:         slices.Concat(RoleNames, AggregateRoleNames),
	plan.ClusterRoleBinding:  RoleNames,
	plan.Role:                RoleNames,
	plan.RoleBinding:         RoleNames,
	plan.ServiceAccount:      {Name, DashboardName},
	plan.ConfigMap:           {PluginConfigMapName, NotificationConfigMapName},
	plan.Secret:              {NotificationSecretName, plan.SessionSecretName},
	plan.NetworkPolicy:       {NetworkPolicyName, DashboardName},
	plan.Deployment:          {Name, DashboardName},
	plan.Service:             {MetricsServiceName, DashboardName},
	plan.PodDisruptionBudget: {Name},
	plan.ServiceMonitor:      {Name},
	plan.PrometheusRule:      {Name},
	plan.Ingress:             {DashboardName},
	plan.HTTPRoute:           {DashboardName},
	plan.Route:               {DashboardName},
}

// The cluster-scoped objects, by what they are for.
var (
	CRDRefs           = refsOf(plan.CRD, crds.Names)
	AggregateRoleRefs = refsOf(plan.ClusterRole, AggregateRoleNames)
	// ClusterRoleRefs are those of a cluster-scoped install. The bindings come first, which is the order of removal.
	ClusterRoleRefs = slices.Concat(refsOf(plan.ClusterRoleBinding, RoleNames), refsOf(plan.ClusterRole, RoleNames))
)

// namespacedRefs starts with the controller's own objects, which so decide if objects name different owners.
var namespacedRefs = func() []plan.Ref {
	var refs []plan.Ref
	first := []plan.Kind{plan.Deployment, plan.ServiceAccount, plan.RoleBinding, plan.Service, plan.ConfigMap}
	for _, kind := range first {
		refs = append(refs, plan.Ref{Kind: kind, Name: Names[kind][0]})
	}
	for _, kind := range slices.Sorted(maps.Keys(Names)) {
		for _, ref := range refsOf(kind, Names[kind]) {
			if !kind.ClusterScoped() && !slices.Contains(refs, ref) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}()

// InstallRefs names every object that an install can have in its namespace.
func InstallRefs(namespace string) []plan.Ref {
	refs := slices.Clone(namespacedRefs)
	for i := range refs {
		refs[i].Namespace = namespace
	}
	return refs
}

// DeploymentRef names the controller's Deployment.
func DeploymentRef(namespace string) plan.Ref {
	return plan.Ref{Kind: plan.Deployment, Namespace: namespace, Name: Name}
}

// BindingRef names the ClusterRoleBinding of one of RoleNames.
func BindingRef(role string) plan.Ref {
	return plan.Ref{Kind: plan.ClusterRoleBinding, Name: role}
}

func refsOf(kind plan.Kind, names []string) []plan.Ref {
	var refs []plan.Ref
	for _, name := range names {
		refs = append(refs, plan.Ref{Kind: kind, Name: name})
	}
	return refs
}
