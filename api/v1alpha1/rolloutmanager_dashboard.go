package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// DashboardSpec configures Argo Rollouts' web dashboard. It has no login.
type DashboardSpec struct {
	// Enabled runs the dashboard.
	// +optional
	Enabled bool `json:"enabled,omitempty"`

	// ReadOnly set to false lets whoever reaches the dashboard promote, abort and change images.
	// The default is true.
	// +optional
	ReadOnly *bool `json:"readOnly,omitempty"`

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

// DashboardIngress is an Ingress for the dashboard.
type DashboardIngress struct {
	// ResourceMetadata goes on the Ingress, such as the annotations that put a login in front of it.
	ResourceMetadata `json:",inline"`

	// IngressClassName chooses the ingress controller.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	IngressClassName string `json:"ingressClassName,omitempty"`

	// Hosts are the names that it answers to.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=253
	Hosts []string `json:"hosts"`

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
