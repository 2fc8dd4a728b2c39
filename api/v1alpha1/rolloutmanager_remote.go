package v1alpha1

// HostClusterSpec names another cluster to install on.
type HostClusterSpec struct {
	// SecretRef names a Secret in the RolloutManager's namespace that holds a kubeconfig, or one of Argo CD's
	// cluster Secrets.
	SecretRef KubeconfigReference `json:"secretRef"`

	// Namespace is where the install goes on that cluster. It is created if it is missing, and never
	// deleted. The default is the RolloutManager's.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// KubeconfigReference names a kubeconfig in a Secret.
type KubeconfigReference struct {
	// Name is the Secret's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Key defaults to the first that the Secret has of kubeconfig, value and value.yaml.
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Key string `json:"key,omitempty"`
}

// NotificationSecretReference names the Secret that has an install's notification tokens.
type NotificationSecretReference struct {
	// Name is the Secret's.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// DeletionPolicy says what becomes of an install when its RolloutManager is deleted.
//
// +kubebuilder:validation:Enum=Delete;Orphan
type DeletionPolicy string

// The deletion policies.
const (
	DeletionPolicyDelete DeletionPolicy = "Delete"
	DeletionPolicyOrphan DeletionPolicy = "Orphan"
)

// InstallNamespace returns the namespace of the install, on whichever cluster it is.
func (m *RolloutManager) InstallNamespace() string {
	if host := m.Spec.HostCluster; host != nil && host.Namespace != "" {
		return host.Namespace
	}
	return m.Namespace
}
