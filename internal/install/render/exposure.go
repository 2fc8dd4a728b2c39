package render

import (
	"fmt"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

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
				"spec.dashboard.%s is set, but the cluster does not serve the kind %s; install it, or remove the field", field, kind)}}
		default:
			// Not before: a Service of that name that is not ours must never be exposed.
			return plan.Step{Name: name, After: []string{StepDashboard}, Objects: objects(object())}
		}
	}
	return []plan.Step{
		step(plan.Ingress, "ingress", true, spec.Ingress != nil, in.ingress),
		step(plan.HTTPRoute, "httpRoute", in.facts.HTTPRoutes, spec.HTTPRoute != nil, in.httpRoute),
		step(plan.Route, "route", in.facts.Routes, spec.Route != nil, in.route),
	}
}

func (in install) exposureMeta(extra v1alpha1.ResourceMetadata) metav1.ObjectMeta {
	meta := in.metaWith(DashboardName, extra)
	meta.Labels = merged(meta.Labels, dashboardLabels)
	return meta
}

func (in install) ingress() plan.Object {
	spec := in.spec.Dashboard.Ingress
	ingress := &networkingv1.Ingress{ObjectMeta: in.exposureMeta(spec.ResourceMetadata), Spec: networkingv1.IngressSpec{TLS: spec.TLS}}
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
	return foreignKind(plan.HTTPRoute, in.exposureMeta(spec.ResourceMetadata), content)
}

func (in install) route() plan.Object {
	spec := in.spec.Dashboard.Route
	return foreignKind(plan.Route, in.exposureMeta(spec.ResourceMetadata), withoutZeros(map[string]any{
		"host": spec.Host,
		"to":   map[string]any{"kind": "Service", "name": DashboardName, "weight": int64(100)},
		"port": map[string]any{"targetPort": dashboardPortName},
		"tls":  map[string]any{"termination": "edge", "insecureEdgeTerminationPolicy": "Redirect"},
	}))
}

func withoutZeros(entries map[string]any) map[string]any {
	for key, value := range entries {
		if value == "" || value == int64(0) {
			delete(entries, key)
		}
	}
	return entries
}
