// Package render turns a RolloutManager into a plan. It is pure: whatever it needs to know about
// the operator or the cluster comes in as a value.
package render

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/notifications"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// Facts are what a plan depends on in the cluster. The zero value is an empty cluster that needs no CRDs.
type Facts struct {
	// HomeCluster is the ID of the cluster that holds the RolloutManager.
	HomeCluster string
	// Each of these says that the cluster serves the kind that it is named after.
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
	// PodsRepel says that a pod of the controller has a required anti-affinity, which keeps new pods off its node too.
	PodsRepel bool
	// KeepClusterRoles says that a cluster-wide controller still runs, or is what a rollback would put back.
	KeepClusterRoles bool
	Sharing          Sharing
	// Overlapped says that a tenant may have a cluster-wide controller beside it, or a cluster-wide one a tenant.
	Overlapped bool
	// HeldALBClass reverses whether the controller gets --alb-ingress-classes. It is set while that flag is all that
	// differs from the running pods, so that a neighbour's coming or going replaces none.
	HeldALBClass bool
	// HeldImage takes the place of the wanted image while an upgrade is held.
	HeldImage *image.Reference
	// ServingPlugins are the last good plugin lists. Their plugins keep their rights until a change succeeds.
	ServingPlugins map[string]string
	// UserPlugins are the plugin lists that a user wrote, by their key in the ConfigMap.
	UserPlugins map[string]string
	// OperatorImage is that of the operator's own pod. It is empty if there is none, or if no login needs it.
	OperatorImage string
	// DashboardListens says that a pod of the dashboard may still listen on more than loopback.
	DashboardListens bool
	// SessionKey is the login's stored key, or else a new one.
	SessionKey string
	// NotificationTokens are the data of the Secret that spec.notificationSecretRef names, unless that has a problem.
	NotificationTokens        map[string][]byte
	NotificationTokensProblem string
	// Fallback is set while a change is rolled back.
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
	StepDashboardService   = "DashboardService"
	StepDashboardPolicy    = "DashboardNetworkPolicy"
	StepDashboardLogin     = "DashboardLogin"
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
	template, templateErr := in.podTemplate(pluginData)
	notifications, notificationsErr := in.notificationsStep()
	dashboard, dashboardErr := in.dashboardSteps()
	if err := cmp.Or(templateErr, notificationsErr, dashboardErr); err != nil {
		return plan.Plan{}, err
	}

	deployment, ports := in.deployment(template), portsOf(template.Spec.Containers[0])
	meta := in.labelledMeta(PluginConfigMapName, operator.ResourceLabels)
	plugins := objects(present(plan.ConfigMap, plan.Merged, &corev1.ConfigMap{ObjectMeta: meta, Data: pluginData}))
	if facts.Fallback != nil {
		// The template goes back first, or the failed pod could start with the old list and be taken for good.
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
		in.notificationSecretStep(),
		notifications,
		{Name: StepNetworkPolicy, Objects: objects(in.networkPolicy(ports))},
		{Name: StepController, Essential: true, After: []string{StepPlugins}, Objects: objects(deployment)},
		in.budgetStep(),
		{Name: StepMetricsService, Objects: objects(in.metricsService(ports))},
		in.serviceMonitorStep(),
		in.alertsStep(),
	}
	owner := plan.Owner{UID: manager.UID, Generation: manager.Generation, HomeCluster: facts.HomeCluster}
	owner.Adopt, owner.Bound = in.spec.Adopt, facts.Sharing.Bound && !in.spec.NamespaceScoped
	return plan.Plan{Owner: owner, Steps: slices.Concat(steps, dashboard, in.exposureSteps())}, nil
}

func objects(list ...plan.Object) []plan.Object {
	return list
}

func unusedStep(name string, unwanted ...plan.Object) plan.Step {
	return plan.Step{Name: name, Unused: true, Objects: unwanted}
}

func (in install) remote() bool {
	return in.spec.HostCluster != nil
}

func (in install) namespace() string {
	return in.manager.InstallNamespace()
}

// namespaceStep makes no owner of anyone, and adds none of the user's labels: the namespace is never
// deleted, and its labels decide what its pods may do.
func (in install) namespaceStep() plan.Step {
	if !in.remote() {
		return unusedStep(StepNamespace)
	}
	// Applying even an empty spec would claim the finalizer that the API server adds, which then looks like drift.
	meta := sharedMeta(in.namespace(), in.facts.HomeCluster, v1alpha1.ResourceMetadata{})
	namespace := present(plan.Namespace, plan.Default, &metav1.PartialObjectMetadata{ObjectMeta: meta})
	return plan.Step{Name: StepNamespace, Essential: true, Objects: objects(namespace)}
}

// Removal is the plan backwards, with every object absent. It does not depend on the spec being valid.
func Removal(manager *v1alpha1.RolloutManager, operator settings.Settings, facts Facts) (plan.Plan, error) {
	// Any plan names every object, as present or as absent, so the plainest will do.
	plain := &v1alpha1.RolloutManager{ObjectMeta: manager.ObjectMeta}
	plain.Spec.HostCluster = manager.Spec.HostCluster
	sharing := facts.Sharing
	facts.TrustedCAMissing, facts.Sharing = false, Sharing{Bound: sharing.Bound && !manager.Spec.NamespaceScoped}
	forwards, err := Plan(plain, operator, facts)
	removal := plan.Plan{Owner: forwards.Owner}
	for _, step := range slices.Backward(forwards.Steps) {
		undo := plan.Step{Name: step.Name}
		for _, object := range step.Objects {
			switch {
			case slices.Contains(ClusterRoleRefs, object.Ref) && len(sharing.usersOf(object.Name)) > 0:
			case object.Policy == plan.Absent:
				// A plan already lists its absent objects in the order of their removal.
				undo.Objects = append(undo.Objects, object)
			case object.Kind != plan.Namespace:
				undo.Objects = slices.Insert(undo.Objects, 0, absent(object.Kind, object.Namespace, object.Name))
			}
		}
		if len(undo.Objects) > 0 {
			removal.Steps = append(removal.Steps, undo)
		}
	}
	return removal, err
}

func (in install) selfService() bool {
	return in.spec.Notifications != nil && in.spec.Notifications.SelfService
}

func (in install) notificationSecretStep() plan.Step {
	step := plan.Step{Name: StepNotificationSecret}
	meta := in.labelledMeta(NotificationSecretName, in.settings.ResourceLabels)
	secret := &corev1.Secret{ObjectMeta: meta, Type: corev1.SecretTypeOpaque}
	switch {
	case in.spec.SkipNotificationSecretDeployment:
		step.Objects = objects(absent(plan.Secret, in.namespace(), NotificationSecretName))
	case in.spec.NotificationSecretRef == nil:
		step.Objects = objects(present(plan.Secret, plan.Default, secret))
	case in.facts.NotificationTokensProblem != "":
		// The last copy stays, so that notifications go on.
		step.Obstacle = &plan.Obstacle{Kind: plan.Invalid, Message: in.facts.NotificationTokensProblem}
	default:
		secret.Data, secret.Annotations[plan.AnnotationCopiedFor] = in.facts.NotificationTokens, string(in.manager.UID)
		step.Objects = objects(present(plan.Secret, plan.Merged, secret))
	}
	return step
}

// notificationsStep need not come before the Deployment, because the controller watches this ConfigMap.
func (in install) notificationsStep() (plan.Step, error) {
	if in.spec.Notifications == nil {
		return unusedStep(StepNotifications, absent(plan.ConfigMap, in.namespace(), NotificationConfigMapName)), nil
	}
	data, problems := notifications.Data(specPath.Child("notifications"), in.spec.Notifications, in.release())
	if len(problems) > 0 {
		return plan.Step{}, describe(problems)
	}
	configMap := &corev1.ConfigMap{ObjectMeta: in.meta(NotificationConfigMapName), Data: data}
	return plan.Step{Name: StepNotifications, Objects: objects(present(plan.ConfigMap, plan.Exclusive, configMap))}, nil
}
