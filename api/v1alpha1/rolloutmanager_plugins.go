package v1alpha1

import corev1 "k8s.io/api/core/v1"

// Plugins lists the controller's plugins by type. Of repeated names in a list the first counts.
type Plugins struct {
	// TrafficManagement lists traffic router plugins.
	// +optional
	TrafficManagement []Plugin `json:"trafficManagement,omitempty"`

	// Metric lists metric provider plugins.
	// +optional
	Metric []Plugin `json:"metric,omitempty"`

	// Step lists canary step plugins. While it is empty, the ConfigMap's stepPlugins key is the user's.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Step []Plugin `json:"step,omitempty"`
}

// Plugin is one executable that the controller loads.
//
// +kubebuilder:validation:XValidation:rule="has(self.location) != has(self.image)",message="set either location or image"
type Plugin struct {
	// Name is what Rollouts call the plugin, in the form owner/name.
	Name string `json:"name"`

	// Location is an http, https or file URL of the executable.
	// +optional
	Location string `json:"location,omitempty"`

	// SHA256 is the checksum that a download must have. Argo Rollouts does not check that of a file or an image.
	// +optional
	SHA256 string `json:"sha256,omitempty"`

	// Image takes the executable from a container image, so that nothing is downloaded at start.
	// +optional
	Image *PluginImage `json:"image,omitempty"`

	// Args are the plugin's command-line arguments.
	// +kubebuilder:validation:MaxItems=128
	// +optional
	Args []string `json:"args,omitempty"`

	// HeadersFrom names Secrets whose keys and values are sent as headers of the download.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	HeadersFrom []PluginHeaders `json:"headersFrom,omitempty"`

	// Disabled makes Rollouts skip a step plugin. It is still loaded. Argo Rollouts ignores it on other plugins.
	// +optional
	Disabled bool `json:"disabled,omitempty"`
}

// PluginImage is a container image that holds a plugin, and a cp command to copy it with.
type PluginImage struct {
	// Reference is the image.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Reference string `json:"reference"`

	// Path is the absolute path of the executable in the image.
	// +kubebuilder:validation:Pattern=`^/.`
	// +kubebuilder:validation:MaxLength=1024
	Path string `json:"path"`
}

// PluginHeaders is a source of HTTP headers.
type PluginHeaders struct {
	// SecretRef names a Secret in the RolloutManager's namespace.
	SecretRef corev1.LocalObjectReference `json:"secretRef"`
}
