package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// loginPaths are those that the login serves itself, and that a route to a part of a host must have too.
var loginPaths = []string{"/login", "/logout"}

func (in install) serviceSpec() *v1alpha1.DashboardService {
	return cmp.Or(in.spec.Dashboard.Service, &v1alpha1.DashboardService{})
}

func (in install) servicePort() int32 {
	return ptr.Deref(in.serviceSpec().Port, dashboardPort)
}

// dashboardService exists for a closed dashboard too, so that kubectl port-forward finds the pod by it.
func (in install) dashboardService() plan.Object {
	spec := in.serviceSpec()
	object := service(in.dashboardMeta(spec.ResourceMetadata), dashboardSelector, dashboardPortName, dashboardPort)
	shaped := &object.Body.(*corev1.Service).Spec
	shaped.Type = cmp.Or(spec.Type, shaped.Type)
	shaped.ExternalIPs, shaped.LoadBalancerIP = spec.ExternalIPs, spec.LoadBalancerIP
	shaped.LoadBalancerSourceRanges = spec.LoadBalancerSourceRanges
	if spec.LoadBalancerClass != "" {
		shaped.LoadBalancerClass = &spec.LoadBalancerClass
	}
	port := &shaped.Ports[0]
	port.Port, port.NodePort = in.servicePort(), ptr.Deref(spec.NodePort, 0)
	if in.spec.Dashboard.HasLogin() {
		// With a name, the pods that have no login yet are no endpoints.
		port.TargetPort = intstr.FromString(loginName)
	}
	return object
}

// dashboardPolicyStep closes the pods of a dashboard that may not bind loopback.
func (in install) dashboardPolicyStep(note string) plan.Step {
	var ports []int32
	if in.spec.Dashboard.HasLogin() {
		ports = []int32{loginPort}
	}
	object := ingressPolicy(in.dashboardMeta(v1alpha1.ResourceMetadata{}), dashboardSelector, ports...)
	return plan.Step{Name: StepDashboardPolicy, Objects: objects(object), Note: note}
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
			return plan.Step{Name: name, After: []string{StepDashboardService}, Objects: objects(object())}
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
	paths := in.ingressPaths()
	for _, host := range spec.Hosts {
		if host == v1alpha1.AnyHost {
			host = ""
		}
		ingress.Spec.Rules = append(ingress.Spec.Rules, networkingv1.IngressRule{
			Host: host, IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{Paths: paths}},
		})
	}
	return present(plan.Ingress, plan.Exclusive, ingress)
}

func (in install) ingressPaths() []networkingv1.HTTPIngressPath {
	spec := in.spec.Dashboard.Ingress
	paths := slices.Clone(spec.ExtraPaths)
	add := func(path string, pathType networkingv1.PathType) {
		paths = append(paths, networkingv1.HTTPIngressPath{
			Path: path, PathType: &pathType,
			Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
				Name: DashboardName, Port: networkingv1.ServiceBackendPort{Number: in.servicePort()},
			}},
		})
	}
	// Older releases serve the API under /api, beside the pages under /rollouts, so the default is the whole host.
	given, pathType := spec.Paths, cmp.Or(spec.PathType, networkingv1.PathTypePrefix)
	if len(given) == 0 {
		given = []string{"/"}
	}
	for _, path := range given {
		add(path, pathType)
	}
	if isWhole := pathType == networkingv1.PathTypePrefix && slices.Contains(given, "/"); isWhole ||
		!in.spec.Dashboard.HasLogin() {
		return paths
	}
	for _, path := range loginPaths {
		if !slices.Contains(given, path) {
			add(path, networkingv1.PathTypePrefix)
		}
	}
	return paths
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
	content := map[string]any{"parentRefs": parents, "rules": in.routeRules()}
	for _, hostname := range spec.Hostnames {
		hostnames = append(hostnames, hostname)
		content["hostnames"] = hostnames
	}
	return foreignKind(plan.HTTPRoute, in.dashboardMeta(spec.ResourceMetadata), content)
}

func (in install) routeRules() (rules []any) {
	prefixes := func(paths ...string) (matches []any) {
		for _, path := range paths {
			matches = append(matches, map[string]any{"path": map[string]any{"type": "PathPrefix", "value": path}})
		}
		return matches
	}
	add := func(rule map[string]any) {
		rule["backendRefs"] = []any{map[string]any{
			"group": "", "kind": "Service", "name": DashboardName, "port": int64(in.servicePort()), "weight": int64(1),
		}}
		rules = append(rules, rule)
	}
	given, hasWholeHost := in.spec.Dashboard.HTTPRoute.Rules, false
	if len(given) == 0 {
		given = make([]v1alpha1.DashboardHTTPRouteRule, 1)
	}
	for _, rule := range given {
		// The API's types always convert.
		content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&rule)
		if len(rule.Matches) == 0 {
			content["matches"], hasWholeHost = prefixes("/"), true
		}
		add(content)
	}
	if !hasWholeHost && in.spec.Dashboard.HasLogin() {
		add(map[string]any{"matches": prefixes(loginPaths...)})
	}
	return rules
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
