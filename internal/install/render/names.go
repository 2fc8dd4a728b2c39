package render

import (
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// The names of an install's objects.
const (
	Name                      = plan.AppName
	ExtraRoleName             = Name + "-extra"
	PluginConfigMapName       = plan.PluginConfigMapName
	NotificationConfigMapName = Name + "-notification-configmap"
	DashboardName             = Name + "-dashboard"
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
	plan.ClusterRole:         append(append([]string{}, RoleNames...), AggregateRoleNames...),
	plan.ClusterRoleBinding:  RoleNames,
	plan.Role:                RoleNames,
	plan.RoleBinding:         RoleNames,
	plan.ServiceAccount:      {Name, DashboardName},
	plan.ConfigMap:           {PluginConfigMapName, NotificationConfigMapName},
	plan.Secret:              {NotificationSecretName},
	plan.NetworkPolicy:       {NetworkPolicyName},
	plan.Deployment:          {Name, DashboardName},
	plan.Service:             {MetricsServiceName, DashboardName},
	plan.PodDisruptionBudget: {Name},
	plan.ServiceMonitor:      {Name},
	plan.PrometheusRule:      {Name},
	plan.Ingress:             {DashboardName},
	plan.HTTPRoute:           {DashboardName},
	plan.Route:               {DashboardName},
}
