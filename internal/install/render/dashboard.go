package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

const (
	dashboardPortName = "dashboard"
	dashboardPort     = 3100
)

var (
	dashboardPath = specPath.Child("dashboard")
	// Its pods must not have the controller's name, which the Service, the policy and the budget select by.
	dashboardSelector = map[string]string{plan.LabelName: DashboardName}
	dashboardLabels   = map[string]string{plan.LabelName: DashboardName, plan.LabelComponent: DashboardName}

	// These releases bind every interface, and reject --address. Later ones bind loopback unless given it.
	bindsEverywhere, _ = semver.NewConstraint("<1.9.2-0 || >=1.10.0-0 <1.10.1-0")
)

func (in install) dashboardSteps() ([]plan.Step, error) {
	if namespace := in.namespace(); !in.spec.Dashboard.IsEnabled() {
		account := objects(absent(plan.ServiceAccount, namespace, DashboardName))
		return []plan.Step{
			unusedStep(StepDashboardAccess, slices.Concat(revoke("", DashboardName), revoke(namespace, DashboardName), account)...),
			unusedStep(StepDashboard, absent(plan.Service, namespace, DashboardName), absent(plan.Deployment, namespace, DashboardName)),
		}, nil
	}
	template, err := in.dashboardTemplate()
	if err != nil {
		return nil, err
	}
	meta := func() metav1.ObjectMeta {
		meta := in.meta(DashboardName)
		meta.Labels = merged(meta.Labels, dashboardLabels)
		return meta
	}
	own, other := in.scopes()
	access := plan.Step{Name: StepDashboardAccess, Objects: slices.Concat(
		objects(present(plan.ServiceAccount, plan.Default, &corev1.ServiceAccount{ObjectMeta: meta()})),
		in.grant(own, DashboardName, DashboardName, in.dashboardRules()),
		revoke(other, DashboardName),
	)}
	step := plan.Step{Name: StepDashboard, After: []string{StepCRDs, StepDashboardAccess}}
	step.Objects = objects(
		present(plan.Deployment, plan.Exclusive, &appsv1.Deployment{ObjectMeta: meta(), Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(1)),
			Selector: &metav1.LabelSelector{MatchLabels: dashboardSelector},
			// Left empty, it would be ours with all that the API server fills in, and look like drift.
			Strategy: appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType},
			Template: template,
		}}),
		present(plan.Service, plan.Exclusive, clusterIPService(meta(), dashboardSelector, dashboardPortName, dashboardPort)),
	)
	return []plan.Step{access, step}, nil
}

// dashboardRules are what its pages read and, unless it is read-only, what its buttons write.
func (in install) dashboardRules() []rbacv1.PolicyRule {
	rules := []rbacv1.PolicyRule{
		rule("argoproj.io", "rollouts,analysisruns,experiments", "get,list,watch"),
		rule("apps", "deployments,replicasets", "get,list,watch"),
		rule("", "pods", "list,watch"),
	}
	if in.spec.Dashboard.IsReadOnly() {
		return rules
	}
	return append(rules,
		rule("argoproj.io", "rollouts,rollouts/status", "update,patch"),
		// Setting an image or going back changes the workload that a workloadRef names.
		rule("apps", "deployments,replicasets", "update,patch"),
		rule("", "podtemplates", "get,update,patch"),
	)
}

// dashboardImage follows the controller's version, unless it is given one of its own.
func (in install) dashboardImage() (image.Reference, error) {
	reference := in.settings.DashboardImage
	if given := in.spec.Dashboard.Image; given != "" {
		var err error
		if reference, err = image.Parse(given); err != nil {
			return reference, field.Invalid(dashboardPath.Child("image"), given,
				fmt.Sprintf("%v; use the form %s", err, settings.DefaultDashboardRepository))
		}
		if reference.Version() != "" {
			return reference, nil
		}
	}
	// The controller's digest would not name a dashboard, and its mistakes are reported once, elsewhere.
	controller, _ := in.image()
	if reference.Version() == "" || (controller.Tag != "" && (in.spec.Version != "" || in.facts.HeldImage != nil)) {
		reference = image.Reference{Repository: reference.Repository, Tag: cmp.Or(controller.Tag, settings.DefaultVersion)}
	}
	return reference, nil
}

func (in install) dashboardTemplate() (corev1.PodTemplateSpec, error) {
	reference, err := in.dashboardImage()
	if err != nil {
		return corev1.PodTemplateSpec{}, err
	}
	args := []string{"dashboard"}
	if version, err := semver.NewVersion(reference.Tag); err != nil || !bindsEverywhere.Check(version) {
		args = append(args, "--address=0.0.0.0")
	}
	pod := in.podSpec(DashboardName, corev1.Container{
		Name:            DashboardName,
		Image:           reference.String(),
		ImagePullPolicy: in.pullPolicy(),
		Args:            args,
		Ports:           []corev1.ContainerPort{{Name: dashboardPortName, ContainerPort: dashboardPort, Protocol: corev1.ProtocolTCP}},
		Resources:       ptr.Deref(in.spec.Dashboard.Resources, corev1.ResourceRequirements{}),
		// It has no health endpoint.
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(dashboardPort)}},
			PeriodSeconds: 5,
		},
		SecurityContext:          restrictedContainer(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	})
	additional := in.additional()
	return patched(corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels: merged(additional.Labels, standardLabels(), dashboardLabels), Annotations: merged(additional.Annotations),
		},
		Spec: pod,
	}, in.spec.Dashboard.PodTemplate, dashboardPath.Child("podTemplate"), dashboardSelector)
}
