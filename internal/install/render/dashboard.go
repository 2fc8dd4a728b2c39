package render

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// steadySeconds is how long a pod with no probe must run to count as available, so that one which crashes never does.
const steadySeconds = 5

var (
	dashboardPath = specPath.Child("dashboard")
	// The dashboard's pods must not have the controller's name, which the Service, policy and budget select by.
	dashboardSelector = map[string]string{plan.LabelName: DashboardName}
	dashboardLabels   = map[string]string{plan.LabelName: DashboardName, plan.LabelComponent: DashboardName}
)

func (in install) dashboardSteps() ([]plan.Step, error) {
	namespace := in.namespace()
	if !in.spec.Dashboard.IsEnabled() {
		access := slices.Concat(in.revoke("", DashboardName), in.revoke(namespace, DashboardName))
		return []plan.Step{
			unusedStep(StepDashboardService, absent(plan.Service, namespace, DashboardName)),
			unusedStep(StepDashboardAccess, append(access, absent(plan.ServiceAccount, namespace, DashboardName))...),
			unusedStep(StepDashboardPolicy, absent(plan.NetworkPolicy, namespace, DashboardName)),
			in.loginStep(),
			unusedStep(StepDashboard, absent(plan.Deployment, namespace, DashboardName)),
		}, nil
	}
	template, err := in.dashboardTemplate()
	if err != nil {
		return nil, err
	}
	bindsLoopback := slices.Contains(template.Spec.Containers[0].Args, plan.LoopbackArgument)
	// The former pods run on, and are open, for as long as the new ones do not start.
	isClosing := bindsLoopback && in.facts.DashboardListens
	meta := in.dashboardMeta(v1alpha1.ResourceMetadata{})
	own, other := in.scopes()
	// Taking the rights from those pods must not take them from another install's dashboard.
	isShared := !in.spec.NamespaceScoped && len(in.facts.Sharing.usersOf(DashboardName)) > 0
	readOnly := in.spec.Dashboard.IsReadOnly() || (isClosing && !isShared)
	access := plan.Step{Name: StepDashboardAccess, Objects: slices.Concat(
		objects(present(plan.ServiceAccount, plan.Default, &corev1.ServiceAccount{ObjectMeta: meta})),
		in.grant(own, DashboardName, DashboardName, dashboardRules(readOnly)),
		in.revoke(other, DashboardName),
	)}
	pods := plan.Step{
		Name: StepDashboard, Objects: objects(in.dashboardDeployment(template)),
		After: []string{StepCRDs, StepDashboardAccess, StepDashboardLogin},
	}
	policy := unusedStep(StepDashboardPolicy, absent(plan.NetworkPolicy, namespace, DashboardName))
	switch {
	case isClosing:
		policy = in.dashboardPolicyStep("")
	case !bindsLoopback && !in.isDashboardOpen():
		policy = in.dashboardPolicyStep("the dashboard's image is not known to bind loopback, so it is closed only if " +
			"the cluster enforces NetworkPolicies; v1.8.5, v1.9.2, v1.10.1 and later releases need none")
		pods.After = append(pods.After, StepDashboardPolicy)
	}
	// The Service waits for nothing, so that no failure leaves it pointing past the login.
	service := plan.Step{Name: StepDashboardService, Objects: objects(in.dashboardService())}
	return []plan.Step{service, access, policy, in.loginStep(), pods}, nil
}

func (in install) dashboardDeployment(template corev1.PodTemplateSpec) plan.Object {
	meta := in.dashboardMeta(deploymentMetadata(in.spec.Dashboard.DeploymentMetadata))
	deployment := &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: new(ptr.Deref(in.spec.Dashboard.Replicas, 1)),
		Selector: &metav1.LabelSelector{MatchLabels: dashboardSelector},
		// An empty strategy would be ours with all that the API server fills in, and look like drift.
		Strategy: appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType},
		Template: template,
	}}
	if !slices.ContainsFunc(template.Spec.Containers, func(c corev1.Container) bool { return c.ReadinessProbe != nil }) {
		deployment.Spec.MinReadySeconds = steadySeconds
	}
	return present(plan.Deployment, plan.Exclusive, deployment)
}

func (in install) dashboardMeta(extra v1alpha1.ResourceMetadata) metav1.ObjectMeta {
	meta := in.metaWith(DashboardName, extra)
	maps.Copy(meta.Labels, dashboardLabels)
	return meta
}

// dashboardRules are what its pages read and, unless it is read-only, what its buttons write.
func dashboardRules(readOnly bool) []rbacv1.PolicyRule {
	rules := []rbacv1.PolicyRule{
		rule("argoproj.io", "rollouts,analysisruns,experiments", "get,list,watch"),
		rule("apps", "deployments,replicasets", "get,list,watch"),
		rule("", "pods", "list,watch"),
	}
	if readOnly {
		return rules
	}
	return append(rules,
		rule("argoproj.io", "rollouts,rollouts/status", "update,patch"),
		// Setting an image or going back changes the workload that a workloadRef names.
		rule("apps", "deployments,replicasets", "update,patch"),
		rule("", "podtemplates", "get,update,patch"),
	)
}
