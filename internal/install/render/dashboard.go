package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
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
	// The dashboard's pods must not have the controller's name, which the Service, policy and budget select by.
	dashboardSelector = map[string]string{plan.LabelName: DashboardName}
	dashboardLabels   = map[string]string{plan.LabelName: DashboardName, plan.LabelComponent: DashboardName}

	// These releases bind every interface, and reject --address. The others bind loopback unless given it.
	bindsEverywhere, _ = semver.NewConstraint("<1.9.2-0 || >=1.10.0-0 <1.10.1-0")
)

func (in install) dashboardSteps() ([]plan.Step, error) {
	namespace := in.namespace()
	if !in.spec.Dashboard.IsEnabled() {
		access := slices.Concat(revoke("", DashboardName), revoke(namespace, DashboardName))
		return []plan.Step{
			unusedStep(StepDashboardAccess, append(access, absent(plan.ServiceAccount, namespace, DashboardName))...),
			unusedStep(StepDashboard,
				absent(plan.Service, namespace, DashboardName), absent(plan.Deployment, namespace, DashboardName)),
		}, nil
	}
	template, err := in.dashboardTemplate()
	if err != nil {
		return nil, err
	}
	meta := in.dashboardMeta(v1alpha1.ResourceMetadata{})
	own, other := in.scopes()
	access := plan.Step{Name: StepDashboardAccess, Objects: slices.Concat(
		objects(present(plan.ServiceAccount, plan.Default, &corev1.ServiceAccount{ObjectMeta: meta})),
		in.grant(own, DashboardName, DashboardName, in.dashboardRules()),
		revoke(other, DashboardName),
	)}
	step := plan.Step{Name: StepDashboard, After: []string{StepCRDs, StepDashboardAccess}}
	step.Objects = objects(
		present(plan.Deployment, plan.Exclusive, &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(1)),
			Selector: &metav1.LabelSelector{MatchLabels: dashboardSelector},
			// An empty strategy would be ours with all that the API server fills in, and look like drift.
			Strategy: appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType},
			Template: template,
		}}),
		service(meta, dashboardSelector, dashboardPortName, dashboardPort),
	)
	return []plan.Step{access, step}, nil
}

func (in install) dashboardMeta(extra v1alpha1.ResourceMetadata) metav1.ObjectMeta {
	meta := in.metaWith(DashboardName, extra)
	maps.Copy(meta.Labels, dashboardLabels)
	return meta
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
		parsed, err := image.Parse(given)
		if err != nil {
			return parsed, field.Invalid(dashboardPath.Child("image"), given,
				fmt.Sprintf("%v; use the form %s", err, settings.DefaultDashboardRepository))
		}
		if parsed.Version() != "" {
			return parsed, nil
		}
		reference = parsed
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
	version, err := semver.NewVersion(reference.Tag)
	if err != nil || !bindsEverywhere.Check(version) {
		args = append(args, "--address=0.0.0.0")
	}
	port := corev1.ContainerPort{Name: dashboardPortName, ContainerPort: dashboardPort, Protocol: corev1.ProtocolTCP}
	pod := in.podSpec(DashboardName, reference, corev1.Container{
		Args:      args,
		Ports:     []corev1.ContainerPort{port},
		Resources: ptr.Deref(in.spec.Dashboard.Resources, corev1.ResourceRequirements{}),
		// The dashboard has no health endpoint.
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(dashboardPort)}},
			PeriodSeconds: 5,
		},
	})
	additional := in.additional()
	return patched(corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels: merged(additional.Labels, standardLabels(), dashboardLabels), Annotations: merged(additional.Annotations),
		},
		Spec: pod,
	}, in.spec.Dashboard.PodTemplate, dashboardPath.Child("podTemplate"), dashboardSelector)
}

// exposureSteps open the dashboard to the outside, each way only if the spec names it. They are
// steps of their own, so that nothing can keep one from being closed again.
func (in install) exposureSteps() []plan.Step {
	var spec v1alpha1.DashboardSpec
	if in.spec.Dashboard.IsEnabled() {
		spec = *in.spec.Dashboard
	}
	step := func(kind plan.Kind, field string, served, asked bool, object func() plan.Object) plan.Step {
		name := StepDashboard + string(kind)
		switch {
		case !asked && !served:
			return unusedStep(name)
		case !asked:
			return unusedStep(name, absent(kind, in.namespace(), DashboardName))
		case !served:
			return plan.Step{Name: name, Obstacle: &plan.Obstacle{Kind: plan.Unserved, Message: fmt.Sprintf(
				"spec.dashboard.%s is set, but the cluster does not serve the kind %s; install it, or remove the field",
				field, kind)}}
		default:
			// This waits for our Service, because one of that name that is not ours must never be exposed.
			return plan.Step{Name: name, After: []string{StepDashboard}, Objects: objects(object())}
		}
	}
	return []plan.Step{
		step(plan.Ingress, "ingress", true, spec.Ingress != nil, in.ingress),
		step(plan.HTTPRoute, "httpRoute", in.facts.HTTPRoutes, spec.HTTPRoute != nil, in.httpRoute),
		step(plan.Route, "route", in.facts.Routes, spec.Route != nil, in.route),
	}
}

func (in install) ingress() plan.Object {
	spec := in.spec.Dashboard.Ingress
	ingress := &networkingv1.Ingress{ObjectMeta: in.dashboardMeta(spec.ResourceMetadata)}
	ingress.Spec.TLS = spec.TLS
	if spec.IngressClassName != "" {
		ingress.Spec.IngressClassName = &spec.IngressClassName
	}
	// Older releases serve the API under /api, beside the pages under /rollouts, so the whole host is the dashboard's.
	paths := []networkingv1.HTTPIngressPath{{
		Path: "/", PathType: new(networkingv1.PathTypePrefix),
		Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
			Name: DashboardName, Port: networkingv1.ServiceBackendPort{Number: dashboardPort},
		}},
	}}
	for _, host := range spec.Hosts {
		ingress.Spec.Rules = append(ingress.Spec.Rules, networkingv1.IngressRule{
			Host: host, IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{Paths: paths}},
		})
	}
	return present(plan.Ingress, plan.Exclusive, ingress)
}

// httpRoute spells out the Gateway API's defaults, because its lists are owned whole.
func (in install) httpRoute() plan.Object {
	spec := in.spec.Dashboard.HTTPRoute
	var parents, hostnames []any
	for _, parent := range spec.ParentRefs {
		parents = append(parents, withoutZeros(map[string]any{
			"group": plan.HTTPRoute.GVK().Group, "kind": "Gateway", "name": parent.Name, "namespace": parent.Namespace,
			"sectionName": parent.SectionName, "port": int64(ptr.Deref(parent.Port, 0)),
		}))
	}
	content := map[string]any{
		"parentRefs": parents,
		"rules": []any{map[string]any{
			"matches": []any{map[string]any{"path": map[string]any{"type": "PathPrefix", "value": "/"}}},
			"backendRefs": []any{map[string]any{
				"group": "", "kind": "Service", "name": DashboardName, "port": int64(dashboardPort), "weight": int64(1),
			}},
		}},
	}
	for _, hostname := range spec.Hostnames {
		hostnames = append(hostnames, hostname)
		content["hostnames"] = hostnames
	}
	return foreignKind(plan.HTTPRoute, in.dashboardMeta(spec.ResourceMetadata), content)
}

func (in install) route() plan.Object {
	spec := in.spec.Dashboard.Route
	return foreignKind(plan.Route, in.dashboardMeta(spec.ResourceMetadata), withoutZeros(map[string]any{
		"host": spec.Host,
		"to":   map[string]any{"kind": "Service", "name": DashboardName, "weight": int64(100)},
		"port": map[string]any{"targetPort": dashboardPortName},
		"tls":  map[string]any{"termination": "edge", "insecureEdgeTerminationPolicy": "Redirect"},
	}))
}

func withoutZeros(entries map[string]any) map[string]any {
	maps.DeleteFunc(entries, func(_ string, value any) bool { return value == "" || value == int64(0) })
	return entries
}
