package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// DashboardSpec configures Argo Rollouts' web dashboard. No other pod reaches it unless service, ingress, httpRoute or
// route exposes it, and then only through its login.
type DashboardSpec struct {
	// Enabled runs the dashboard.
	// +optional
	Enabled bool `json:"enabled,omitempty"`

	// ReadOnly set to false lets those who have the rights promote, abort and change images.
	// The default is true.
	// +optional
	ReadOnly *bool `json:"readOnly,omitempty"`

	// Replicas is the number of pods. The default is 1.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// Image is the dashboard's repository, or a whole image. The default follows the controller's version.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Image string `json:"image,omitempty"`

	// Resources are the dashboard container's.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`

	// PodTemplate is a strategic merge patch of the dashboard's pod template.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	PodTemplate *runtime.RawExtension `json:"podTemplate,omitempty"`

	// DeploymentMetadata is put on the dashboard's Deployment alone, and not on its pods.
	// +optional
	DeploymentMetadata *ResourceMetadata `json:"deploymentMetadata,omitempty"`

	// Login decides who gets into an exposed dashboard.
	// +optional
	Login *DashboardLogin `json:"login,omitempty"`

	// Service exposes the dashboard through its Service, even if it is empty.
	// +optional
	Service *DashboardService `json:"service,omitempty"`

	// Ingress exposes the dashboard through an Ingress.
	// +optional
	Ingress *DashboardIngress `json:"ingress,omitempty"`

	// HTTPRoute exposes the dashboard through the Gateway API.
	// +optional
	HTTPRoute *DashboardHTTPRoute `json:"httpRoute,omitempty"`

	// Route exposes the dashboard through an OpenShift Route.
	// +optional
	Route *DashboardRoute `json:"route,omitempty"`
}

// IsEnabled reports whether the dashboard runs. It does not by default.
func (s *DashboardSpec) IsEnabled() bool {
	return s != nil && s.Enabled
}

// IsReadOnly reports whether the dashboard may only read. It may by default.
func (s *DashboardSpec) IsReadOnly() bool {
	return s == nil || s.ReadOnly == nil || *s.ReadOnly
}

// IsExposed reports whether other pods can reach the dashboard. They cannot by default.
func (s *DashboardSpec) IsExposed() bool {
	return s.IsEnabled() && (s.Service != nil || s.Ingress != nil || s.HTTPRoute != nil || s.Route != nil)
}

// HasLogin reports whether the login runs in front of the dashboard. It does by default, if that is exposed.
func (s *DashboardSpec) HasLogin() bool {
	return s.IsExposed() && (s.Login == nil || s.Login.Mode != LoginModeNone)
}

// DashboardService shapes the dashboard's Service.
type DashboardService struct {
	// ResourceMetadata goes on the Service.
	ResourceMetadata `json:",inline"`

	// Type is ClusterIP by default.
	// +kubebuilder:validation:Enum=ClusterIP;NodePort;LoadBalancer
	// +optional
	Type corev1.ServiceType `json:"type,omitempty"`

	// Port is 3100 by default.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Port *int32 `json:"port,omitempty"`

	// NodePort is for the types NodePort and LoadBalancer. By default Kubernetes chooses one.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	NodePort *int32 `json:"nodePort,omitempty"`

	// ExternalIPs are addresses of nodes that lead to the Service too.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=64
	// +optional
	ExternalIPs []string `json:"externalIPs,omitempty"`

	// LoadBalancerIP asks the load balancer for an address, where its implementation allows that.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	LoadBalancerIP string `json:"loadBalancerIP,omitempty"`

	// LoadBalancerClass chooses the load balancer's implementation.
	// +kubebuilder:validation:MaxLength=317
	// +optional
	LoadBalancerClass string `json:"loadBalancerClass,omitempty"`

	// LoadBalancerSourceRanges are the networks that the load balancer admits, such as 10.0.0.0/8.
	// +kubebuilder:validation:MaxItems=1024
	// +kubebuilder:validation:items:MaxLength=64
	// +optional
	LoadBalancerSourceRanges []string `json:"loadBalancerSourceRanges,omitempty"`
}

// AnyHost is the host of a DashboardIngress that answers to every name.
const AnyHost = "*"

// DashboardIngress is an Ingress for the dashboard.
type DashboardIngress struct {
	// ResourceMetadata goes on the Ingress.
	ResourceMetadata `json:",inline"`

	// IngressClassName chooses the ingress controller.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	IngressClassName string `json:"ingressClassName,omitempty"`

	// Hosts are the names that it answers to. A lone * stands for every name.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=253
	Hosts []string `json:"hosts"`

	// Paths lead to the dashboard. The default is /. The login's own, /login and /logout, are added if they lack.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=1024
	// +optional
	Paths []string `json:"paths,omitempty"`

	// PathType says how the paths are matched. The default is Prefix.
	// +kubebuilder:validation:Enum=Exact;Prefix;ImplementationSpecific
	// +optional
	PathType networkingv1.PathType `json:"pathType,omitempty"`

	// ExtraPaths come before those, and have backends of their own, such as a load balancer's redirect.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	ExtraPaths []networkingv1.HTTPIngressPath `json:"extraPaths,omitempty"`

	// TLS is as on an Ingress.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	TLS []networkingv1.IngressTLS `json:"tls,omitempty"`
}

// DashboardHTTPRoute is an HTTPRoute for the dashboard.
type DashboardHTTPRoute struct {
	// ResourceMetadata goes on the HTTPRoute.
	ResourceMetadata `json:",inline"`

	// ParentRefs are the Gateways that it attaches to.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	ParentRefs []GatewayReference `json:"parentRefs"`

	// Hostnames are the names that it answers to. The default is those of the Gateway.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=253
	// +optional
	Hostnames []string `json:"hostnames,omitempty"`

	// Rules each lead to the dashboard. The default is one for every path. Unless one has no matches, a rule for the
	// login's /login and /logout is added.
	// +kubebuilder:validation:MaxItems=15
	// +optional
	Rules []DashboardHTTPRouteRule `json:"rules,omitempty"`
}

// DashboardHTTPRouteRule is a rule of an HTTPRoute, without its backends. The Gateway API defines its parts.
type DashboardHTTPRouteRule struct {
	// Matches choose the requests. The default is all.
	// +optional
	Matches []runtime.RawExtension `json:"matches,omitempty"`

	// Filters change them, or send them through a gateway's own authentication.
	// +optional
	Filters []runtime.RawExtension `json:"filters,omitempty"`

	// Timeouts bound them.
	// +optional
	Timeouts *runtime.RawExtension `json:"timeouts,omitempty"`
}

// GatewayReference names a Gateway, or one of its listeners.
type GatewayReference struct {
	// Name is the Gateway's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Namespace defaults to the RolloutManager's.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// SectionName is the name of a listener.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	SectionName string `json:"sectionName,omitempty"`

	// Port is the port of a listener.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Port *int32 `json:"port,omitempty"`
}

// DashboardRoute is an OpenShift Route for the dashboard, with TLS ended at the router.
type DashboardRoute struct {
	// ResourceMetadata goes on the Route.
	ResourceMetadata `json:",inline"`

	// Host is the name that it answers to. The default is one that OpenShift makes.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Host string `json:"host,omitempty"`
}
