package v1alpha1

// ServiceAccountSpec configures the controller's ServiceAccount.
type ServiceAccountSpec struct {
	// Annotations go on the account, as cloud identities need. A change replaces the pods.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// LoggingSpec configures the controller's log.
type LoggingSpec struct {
	// Level is debug, info, warn or error.
	// +kubebuilder:validation:Enum=debug;info;warn;error
	// +optional
	Level string `json:"level,omitempty"`

	// Format is text or json.
	// +kubebuilder:validation:Enum=text;json
	// +optional
	Format string `json:"format,omitempty"`
}

// TrustedCASpec names a ConfigMap of extra root certificates.
type TrustedCASpec struct {
	// Name is that of a ConfigMap in the RolloutManager's namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Key holds the certificates in PEM form. The default is ca-bundle.crt.
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Key string `json:"key,omitempty"`
}

// RBACSpec narrows the controller's rights.
type RBACSpec struct {
	// Providers are the traffic providers whose rules are kept. Unset keeps all, and empty keeps none.
	// +kubebuilder:validation:MaxItems=16
	// +listType=set
	// +optional
	Providers []Provider `json:"providers,omitzero"`

	// ListSecrets set to false leaves a cluster-scoped controller only get on Secrets outside its
	// own namespace. The default is true.
	// +optional
	ListSecrets *bool `json:"listSecrets,omitempty"`
}

// ListsSecrets reports whether the controller may list and watch all Secrets in its scope.
func (s *RBACSpec) ListsSecrets() bool {
	return s == nil || s.ListSecrets == nil || *s.ListSecrets
}

// Provider is a traffic provider that is built into Argo Rollouts.
//
// +kubebuilder:validation:Enum=istio;smi;ambassador;alb;appMesh;traefik;apisix;openshift;nginx
type Provider string

// The traffic providers.
const (
	ProviderIstio      Provider = "istio"
	ProviderSMI        Provider = "smi"
	ProviderAmbassador Provider = "ambassador"
	ProviderALB        Provider = "alb"
	ProviderAppMesh    Provider = "appMesh"
	ProviderTraefik    Provider = "traefik"
	ProviderAPISIX     Provider = "apisix"
	ProviderOpenShift  Provider = "openshift"
	ProviderNGINX      Provider = "nginx"
)
