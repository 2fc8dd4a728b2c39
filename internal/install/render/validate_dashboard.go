package render

import (
	"bytes"
	"cmp"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

// oneScope is the syntax of RFC 6749, section 3.3.
var oneScope = regexp.MustCompile(`^[!#-\[\]-~]+$`)

func (v *validator) checkDashboard() {
	spec := v.spec.Dashboard
	if !spec.IsEnabled() {
		return
	}
	replicas := ptr.Deref(spec.Replicas, 1)
	v.require(replicas > 0, dashboardPath.Child("replicas"), replicas, "must be 1 or more; for none, set enabled to false")
	v.checkResources(dashboardPath.Child("resources"), spec.Resources)
	v.checkMetadata(dashboardPath.Child("deploymentMetadata"), spec.DeploymentMetadata)
	if spec.Service != nil {
		v.checkService(dashboardPath.Child("service"), spec.Service)
	}
	if spec.Login != nil {
		v.checkLogin(dashboardPath.Child("login"), spec.Login)
	}
	if spec.Ingress != nil {
		v.checkIngress(dashboardPath.Child("ingress"), spec.Ingress)
	}
	if route := spec.HTTPRoute; route != nil {
		path := dashboardPath.Child("httpRoute")
		v.checkMetadata(path, &route.ResourceMetadata)
		for i, host := range route.Hostnames {
			v.checkHost(path.Child("hostnames").Index(i), host)
		}
		if len(route.ParentRefs) == 0 {
			v.add(field.Required(path.Child("parentRefs"), "name a Gateway"))
		}
		for i, rule := range route.Rules {
			parts := slices.Concat(rule.Matches, rule.Filters)
			if rule.Timeouts != nil {
				parts = append(parts, *rule.Timeouts)
			}
			for _, part := range parts {
				v.require(bytes.HasPrefix(part.Raw, []byte("{")), path.Child("rules").Index(i), string(part.Raw),
					"must be a mapping, as in an HTTPRoute")
			}
		}
		for i, parent := range route.ParentRefs {
			v.checkName(path.Child("parentRefs").Index(i).Child("name"), parent.Name)
		}
	}
	if route := spec.Route; route != nil {
		v.checkMetadata(dashboardPath.Child("route"), &route.ResourceMetadata)
		if route.Host != "" {
			v.checkName(dashboardPath.Child("route", "host"), route.Host)
		}
	}
}

func (v *validator) checkIngress(path *field.Path, spec *v1alpha1.DashboardIngress) {
	v.checkMetadata(path, &spec.ResourceMetadata)
	if len(spec.Hosts) == 0 {
		v.add(field.Required(path.Child("hosts"), "name a host, or * for the dashboard to answer on all of them"))
	}
	for i, host := range spec.Hosts {
		if host != v1alpha1.AnyHost {
			v.checkHost(path.Child("hosts").Index(i), host)
		}
	}
	checkOneOf(v, path.Child("pathType"), spec.PathType,
		networkingv1.PathTypeExact, networkingv1.PathTypePrefix, networkingv1.PathTypeImplementationSpecific)
	for i, given := range spec.Paths {
		v.require(strings.HasPrefix(given, "/"), path.Child("paths").Index(i), given, "must start with /")
	}
	for i, extra := range spec.ExtraPaths {
		at := path.Child("extraPaths").Index(i)
		if extra.PathType == nil {
			v.add(field.Required(at.Child("pathType"), "use Exact, Prefix or ImplementationSpecific"))
		}
		if extra.Backend.Service == nil && extra.Backend.Resource == nil {
			v.add(field.Required(at.Child("backend"), "name a service or a resource"))
		}
	}
}

func (v *validator) checkService(path *field.Path, spec *v1alpha1.DashboardService) {
	v.checkMetadata(path, &spec.ResourceMetadata)
	checkOneOf(v, path.Child("type"), spec.Type,
		corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer)
	isPort := func(port *int32) bool { return len(validation.IsValidPortNum(int(ptr.Deref(port, 1)))) == 0 }
	v.require(isPort(spec.Port), path.Child("port"), spec.Port, "must be between 1 and 65535")
	v.require(isPort(spec.NodePort), path.Child("nodePort"), spec.NodePort, "must be between 1 and 65535")

	isBalanced := spec.Type == corev1.ServiceTypeLoadBalancer
	v.require(spec.NodePort == nil || isBalanced || spec.Type == corev1.ServiceTypeNodePort, path.Child("nodePort"),
		spec.NodePort, "needs the type NodePort or LoadBalancer")
	isAddress := func(text string) bool {
		_, err := netip.ParseAddr(text)
		return err == nil
	}
	for i, address := range spec.ExternalIPs {
		v.require(isAddress(address), path.Child("externalIPs").Index(i), address, "must be an address such as 192.0.2.1")
	}
	if address := spec.LoadBalancerIP; address != "" {
		v.require(isBalanced, path.Child("loadBalancerIP"), address, "needs the type LoadBalancer")
		v.require(isAddress(address), path.Child("loadBalancerIP"), address, "must be an address such as 192.0.2.1")
	}
	if class := spec.LoadBalancerClass; class != "" {
		v.require(isBalanced, path.Child("loadBalancerClass"), class, "needs the type LoadBalancer")
		v.checkFormat(path.Child("loadBalancerClass"), class, validation.IsQualifiedName(class))
	}
	for i, network := range spec.LoadBalancerSourceRanges {
		at := path.Child("loadBalancerSourceRanges").Index(i)
		_, err := netip.ParsePrefix(network)
		v.require(isBalanced, at, network, "needs the type LoadBalancer")
		v.require(err == nil, at, network, "must be a network such as 10.0.0.0/8, or 192.0.2.1/32 for one address")
	}
}

func (v *validator) checkLogin(path *field.Path, spec *v1alpha1.DashboardLogin) {
	checkOneOf(v, path.Child("mode"), spec.Mode, v1alpha1.LoginModeToken, v1alpha1.LoginModeOIDC, v1alpha1.LoginModeNone)
	if spec.Image != "" {
		reference, err := image.Parse(spec.Image)
		v.require(err == nil && reference.Version() != "", path.Child("image"), spec.Image,
			"must be the operator's image, with a tag or a digest")
	}
	switch {
	case spec.Mode == "" && spec.OIDC != nil:
		v.add(field.Required(path.Child("mode"), "set it to OIDC to use the field oidc"))
	case spec.Mode != v1alpha1.LoginModeOIDC:
	case spec.OIDC == nil:
		v.add(field.Required(path.Child("oidc"), "give the issuer and the clientID"))
	default:
		v.checkOIDC(path.Child("oidc"), spec.OIDC)
	}
}

func (v *validator) checkOIDC(path *field.Path, spec *v1alpha1.DashboardOIDC) {
	issuer, err := url.Parse(spec.Issuer)
	isIssuer := err == nil && issuer.Scheme == "https" && issuer.Hostname() != "" &&
		issuer.User == nil && issuer.RawQuery+issuer.Fragment == ""
	v.require(isIssuer, path.Child("issuer"), field.OmitValueType{},
		"must start with https:// and have no user or query, as in the API server's configuration")
	if spec.ClientID == "" {
		v.add(field.Required(path.Child("clientID"), "give the client's ID at the issuer"))
	}
	if ref := spec.ClientSecretRef; ref != nil {
		v.checkKeyRef(path.Child("clientSecretRef"), ref.Name, cmp.Or(ref.Key, defaultClientKey))
	}
	for i, scope := range spec.Scopes {
		v.require(oneScope.MatchString(scope), path.Child("scopes").Index(i), scope,
			"must be one scope; give each an item of its own")
	}
}
