package helm

import (
	"cmp"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// dashboardService returns nil for the chart's own Service, which nobody has asked to expose.
func (c *converter) dashboardService() *v1alpha1.DashboardService {
	const section = "dashboard.service."
	service := &v1alpha1.DashboardService{ExternalIPs: read[[]string](c, section+"externalIPs")}
	service.Labels = c.stringMap(section + "labels")
	service.Annotations = c.stringMap("serviceAnnotations", section+"annotations")
	if c.changed(section + "type") {
		service.Type = read[corev1.ServiceType](c, section+"type")
	}
	if c.changed(section + "port") {
		service.Port = c.port(section + "port")
	}
	// Those that the type has no use for have no effect in the chart either.
	c.ignore(section, "nodePort loadBalancerClass loadBalancerIP loadBalancerSourceRanges")
	switch service.Type {
	case "":
	case corev1.ServiceTypeNodePort:
		service.NodePort = c.port(section + "nodePort")
	case corev1.ServiceTypeLoadBalancer:
		service.NodePort = c.port(section + "nodePort")
		service.LoadBalancerClass = read[string](c, section+"loadBalancerClass")
		service.LoadBalancerIP = read[string](c, section+"loadBalancerIP")
		service.LoadBalancerSourceRanges = read[[]string](c, section+"loadBalancerSourceRanges")
	default:
		c.fail(section+"type", "must be ClusterIP, NodePort or LoadBalancer")
	}
	if reflect.ValueOf(*service).IsZero() {
		return nil
	}
	return service
}

func (c *converter) port(path string) *int32 {
	port := c.count(path)
	if port != nil && len(validation.IsValidPortNum(int(*port))) > 0 {
		c.fail(path, "must be a number between 1 and 65535")
	}
	return port
}

const sharedHost = "the login takes /login and /logout of these hosts too; " +
	"if another app has those, give the dashboard a host of its own"

func (c *converter) ingress() *v1alpha1.DashboardIngress {
	const section = "dashboard.ingress"
	if !c.enabled(section) {
		return nil
	}
	ingress := &v1alpha1.DashboardIngress{
		ResourceMetadata: c.metadataIn(section),
		IngressClassName: read[string](c, section+".ingressClassName"),
		Hosts:            read[[]string](c, section+".hosts"),
		TLS:              read[[]networkingv1.IngressTLS](c, section+".tls"),
		ExtraPaths:       read[[]networkingv1.HTTPIngressPath](c, section+".extraPaths"),
	}
	if len(ingress.Hosts) == 0 {
		ingress.Hosts = []string{""}
	}
	for i, host := range ingress.Hosts {
		ingress.Hosts[i] = cmp.Or(host, v1alpha1.AnyHost)
	}
	if c.changed(section + ".pathType") {
		ingress.PathType = read[networkingv1.PathType](c, section+".pathType")
	}
	if path := section + ".paths"; c.changed(path) {
		ingress.Paths = read[[]string](c, path)
		if len(ingress.Paths) == 0 {
			c.note(path, "is empty, so the Ingress gets the path /; name the paths that you want")
		} else if !slices.Contains(ingress.Paths, "/") && !slices.Contains(ingress.Paths, "/*") {
			c.note(path, sharedHost)
		}
	}
	return ingress
}

const gatewayGroup = "gateway.networking.k8s.io"

type parentReference struct {
	v1alpha1.GatewayReference `json:",inline"`
	Group                     string `json:"group"`
	Kind                      string `json:"kind"`
}

func (c *converter) httpRoute() *v1alpha1.DashboardHTTPRoute {
	const section = "dashboard.httproute"
	if !c.enabled(section) {
		return nil
	}
	route := &v1alpha1.DashboardHTTPRoute{
		ResourceMetadata: c.metadataIn(section), Hostnames: read[[]string](c, section+".hostnames"),
	}
	for _, parent := range read[[]parentReference](c, section+".parentRefs") {
		if parent.Port != nil && len(validation.IsValidPortNum(int(*parent.Port))) > 0 {
			c.fail(section+".parentRefs", "a port must be between 1 and 65535")
		}
		if cmp.Or(parent.Kind, "Gateway") == "Gateway" && cmp.Or(parent.Group, gatewayGroup) == gatewayGroup {
			route.ParentRefs = append(route.ParentRefs, parent.GatewayReference)
		} else {
			c.note(section+".parentRefs",
				"a parent that is not a Gateway is not carried; keep an HTTPRoute of your own for it")
		}
	}
	route.Rules = c.routeRules(section + ".rules")
	if len(route.ParentRefs) == 0 {
		c.note(section, "not carried: it names no Gateway; set "+section+".parentRefs")
		return nil
	}
	return route
}

// routeRules returns nil for rules that are the chart's own, however they are spelt.
func (c *converter) routeRules(path string) []v1alpha1.DashboardHTTPRouteRule {
	everything := []any{tree{"path": tree{"type": "PathPrefix", "value": "/"}}}
	var rules []v1alpha1.DashboardHTTPRouteRule
	isPlain, hasWholeHost := true, false
	for _, given := range read[[]tree](c, path) {
		isWhole := isEmpty(given["matches"]) || isSame(given["matches"], everything)
		hasWholeHost = hasWholeHost || isWhole
		isPlain = isPlain && isWhole && isEmpty(given["filters"]) && isEmpty(given["timeouts"])
		// The chart reads only these keys of a rule.
		var rule v1alpha1.DashboardHTTPRouteRule
		kept := withoutEmpty(tree{"matches": given["matches"], "filters": given["filters"], "timeouts": given["timeouts"]})
		if isWhole {
			delete(kept, "matches")
		}
		c.decode(path, kept, &rule)
		rules = append(rules, rule)
	}
	if isPlain {
		return nil
	}
	if !hasWholeHost {
		c.note(path, sharedHost)
	}
	return rules
}
