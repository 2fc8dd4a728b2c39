// Package render turns a RolloutManager into a plan. It is pure: whatever it needs to know about
// the operator or the cluster comes in as a value.
package render

import (
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// Facts are what a plan depends on in the cluster. The zero value is an empty cluster that needs no CRDs.
type Facts struct {
	// HomeCluster is the ID of the cluster that holds the RolloutManager.
	HomeCluster string
	// These say that the cluster serves those kinds.
	ServiceMonitors, PrometheusRules, HTTPRoutes, Routes bool
	// AssignsUserIDs says that the cluster chooses each pod's user, as OpenShift does.
	AssignsUserIDs bool
	// MissingCRDs names those of Argo Rollouts' CRDs that are to be created.
	MissingCRDs []string
	// UserAccountAnnotations are those of the controller's account. They are nil unless a user made it.
	UserAccountAnnotations map[string]string
	// TrustedCA is a digest of the certificates that the spec names, unless they are missing.
	TrustedCA        string
	TrustedCAMissing bool
	// Predecessor says that a controller of another name is being adopted.
	Predecessor bool
	// Selector is the live Deployment's, which cannot be changed.
	Selector map[string]string
	// ClusterWidePods says that pods which need the ClusterRole still exist.
	ClusterWidePods bool
	// HeldImage takes the place of the default image while an upgrade is held.
	HeldImage *image.Reference
	// ServingPlugins are the last good plugin lists. Their plugins keep their rights until a change succeeds.
	ServingPlugins map[string]string
	// UserPlugins are the plugin lists that a user wrote, by their key in the ConfigMap.
	UserPlugins map[string]string
	// Fallback is set while a plugin change is rolled back.
	Fallback *Fallback
}

// The steps of a plan.
const (
	StepCRDs               = "CRDs"
	StepAggregateRoles     = "AggregateRoles"
	StepGuard              = "Guard"
	StepNamespace          = "Namespace"
	StepServiceAccount     = "ServiceAccount"
	StepRBAC               = "RBAC"
	StepTrustedCA          = "TrustedCA"
	StepPlugins            = "Plugins"
	StepNotificationSecret = "NotificationSecret"
	StepNotifications      = "Notifications"
	StepNetworkPolicy      = "NetworkPolicy"
	StepController         = "Controller"
	StepDisruptionBudget   = "DisruptionBudget"
	StepMetricsService     = "MetricsService"
	StepServiceMonitor     = "ServiceMonitor"
	StepAlerts             = "Alerts"
	StepDashboardAccess    = "DashboardAccess"
	StepDashboard          = "Dashboard"
	StepAdoption           = "Adoption"
)

// install is the input of every render function.
type install struct {
	manager  *v1alpha1.RolloutManager
	spec     *v1alpha1.RolloutManagerSpec
	settings settings.Settings
	facts    Facts
}

// Plan renders the objects of a RolloutManager that has passed Validate. They share memory with it.
func Plan(manager *v1alpha1.RolloutManager, operator settings.Settings, facts Facts) (plan.Plan, error) {
	in := install{manager: manager, spec: &manager.Spec, settings: operator, facts: facts}
	pluginData, err := in.pluginData()
	if err != nil {
		return plan.Plan{}, err
	}
	deployment, err := in.deployment(pluginData)
	if err != nil {
		return plan.Plan{}, err
	}

	notifications, err := in.notificationsStep()
	if err != nil {
		return plan.Plan{}, err
	}
	dashboard, err := in.dashboardSteps()
	if err != nil {
		return plan.Plan{}, err
	}

	plugins := objects(in.pluginConfigMap(pluginData))
	if facts.Fallback != nil {
		// The template goes back first, or the failed pod could start with the old list and pass for good.
		plugins = append(objects(deployment), plugins...)
	}

	// The plugin list waits with the Deployment: a pod that restarts reads it at once.
	gates := []string{StepCRDs, StepServiceAccount, StepRBAC, StepTrustedCA}
	rbac := plan.Step{Name: StepRBAC, Essential: true, Objects: in.rbac()}
	if in.spec.Adopt {
		// Roles that were taken go with the RolloutManager, so they wait for all that the Deployment waits for.
		rbac.After = []string{StepCRDs, StepServiceAccount, StepTrustedCA}
	}
	steps := []plan.Step{
		in.namespaceStep(),
		in.accountStep(),
		in.trustStep(),
		rbac,
		{Name: StepPlugins, Essential: true, After: gates, Objects: plugins},
		{Name: StepNotificationSecret, Objects: objects(in.notificationSecret())},
		notifications,
		{Name: StepNetworkPolicy, Objects: objects(in.networkPolicy())},
		{Name: StepController, Essential: true, After: []string{StepPlugins}, Objects: objects(deployment)},
		in.budgetStep(),
		{Name: StepMetricsService, Objects: objects(in.metricsService())},
		in.serviceMonitorStep(),
		in.alertsStep(),
	}
	owner := plan.Owner{UID: manager.UID, Generation: manager.Generation, HomeCluster: facts.HomeCluster, Adopt: in.spec.Adopt}
	return plan.Plan{Owner: owner, Steps: slices.Concat(steps, dashboard, in.exposureSteps())}, nil
}

func objects(list ...plan.Object) []plan.Object {
	return list
}

func unusedStep(name string, unwanted ...plan.Object) plan.Step {
	return plan.Step{Name: name, Unused: true, Objects: unwanted}
}
