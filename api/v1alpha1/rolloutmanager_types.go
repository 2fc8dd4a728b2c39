package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// RolloutManager installs Argo Rollouts in its namespace and keeps it working.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rom
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="(has(self.spec) && has(self.spec.hostCluster)) == (has(oldSelf.spec) && has(oldSelf.spec.hostCluster)) && (!has(self.spec) || !has(self.spec.hostCluster) || self.spec.hostCluster == oldSelf.spec.hostCluster)",message="spec.hostCluster is immutable, and so is whether it is set; make a new RolloutManager"
// +kubebuilder:validation:XValidation:rule="!has(self.spec) || !has(self.spec.notificationSecretRef) || has(self.spec.hostCluster)",message="spec.notificationSecretRef copies a Secret to another cluster, so it needs spec.hostCluster; for a local install, put the tokens into argo-rollouts-notification-secret"
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Serving",type=string,JSONPath=`.status.conditions[?(@.type=="Serving")].status`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Scope",type=string,JSONPath=`.status.scope`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Host",type=string,priority=1,JSONPath=`.spec.hostCluster.secretRef.name`
// +kubebuilder:printcolumn:name="Suspended",type=boolean,priority=1,JSONPath=`.spec.suspend`
// +kubebuilder:printcolumn:name="Held Upgrade",type=string,priority=1,JSONPath=`.status.availableVersion`
type RolloutManager struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the install that is wanted. An empty one gives a cluster-scoped install with defaults.
	// +optional
	Spec RolloutManagerSpec `json:"spec,omitempty"`

	// Status is what the operator last saw and did.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status RolloutManagerStatus `json:"status,omitempty"`
}

// RolloutManagerList is a list of RolloutManagers.
//
// +kubebuilder:object:root=true
type RolloutManagerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RolloutManager `json:"items"`
}

// The fields that argoproj-labs/argo-rollouts-manager v0.0.x has carry no validation markers, so
// that every object stored under its CRD stays editable. internal/install/render checks them instead.

// RolloutManagerSpec describes one install of Argo Rollouts.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.notifications) && has(self.notifications.selfService) && self.notifications.selfService && has(self.namespaceScoped) && self.namespaceScoped)",message="notifications.selfService reads other namespaces, so it cannot be used with namespaceScoped"
// +kubebuilder:validation:XValidation:rule="!(has(self.notifications) && has(self.notifications.selfService) && self.notifications.selfService && has(self.rbac) && has(self.rbac.listSecrets) && !self.rbac.listSecrets)",message="notifications.selfService lists Secrets in all namespaces, so it cannot be used with rbac.listSecrets: false"
// +kubebuilder:validation:XValidation:rule="!has(self.reload) || !has(self.hostCluster)",message="reload works only on the operator's own cluster, so it cannot be used with hostCluster"
// +kubebuilder:validation:XValidation:rule="!has(self.notificationSecretRef) || !has(self.skipNotificationSecretDeployment) || !self.skipNotificationSecretDeployment",message="notificationSecretRef fills the notification Secret, so it cannot be used with skipNotificationSecretDeployment"
type RolloutManagerSpec struct {
	// NamespaceScoped limits the controller to this namespace, with a Role in place of a ClusterRole.
	// The operator admits that with TENANT_NAMESPACES, or with NAMESPACE_SCOPED_ARGO_ROLLOUTS.
	// +optional
	NamespaceScoped bool `json:"namespaceScoped,omitempty"`

	// Image is the controller's repository. With a tag or digest of its own it is used whole,
	// unless version is set.
	// +optional
	Image string `json:"image,omitempty"`

	// Version is the image's tag or, if it contains a colon, its digest.
	// +optional
	Version string `json:"version,omitempty"`

	// DefaultImage takes the place of the operator's default image, and autoUpgrade applies to it in the same way.
	// A RolloutManagerSet fills it in, so that a new default goes through its waves.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	DefaultImage string `json:"defaultImage,omitempty"`

	// ImagePullPolicy is Always, IfNotPresent or Never.
	// +optional
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty"`

	// Env is the controller's environment, in this order. Of repeated names the last counts.
	// +optional
	Env []corev1.EnvVar `json:"env,omitempty"`

	// ExtraCommandArgs go at the end of the controller's arguments, as given.
	// +optional
	ExtraCommandArgs []string `json:"extraCommandArgs,omitempty"`

	// ControllerResources replaces the controller's default, a limit of 1Gi of ephemeral storage.
	// +optional
	ControllerResources *corev1.ResourceRequirements `json:"controllerResources,omitempty"`

	// NodePlacement chooses the nodes that the controller may run on.
	// +optional
	NodePlacement *RolloutsNodePlacementSpec `json:"nodePlacement,omitempty"`

	// AdditionalMetadata is put on the install's objects and pods.
	// +optional
	AdditionalMetadata *ResourceMetadata `json:"additionalMetadata,omitempty"`

	// DeploymentMetadata is put on the controller's Deployment alone, and not on its pods.
	// +optional
	DeploymentMetadata *ResourceMetadata `json:"deploymentMetadata,omitempty"`

	// SkipNotificationSecretDeployment leaves out the empty notification Secret.
	// One that holds data is never removed.
	// +optional
	SkipNotificationSecretDeployment bool `json:"skipNotificationSecretDeployment,omitempty"`

	// NotificationSecretRef names a Secret in this namespace, whose keys are kept copied into the notification Secret
	// on the host cluster.
	// +optional
	NotificationSecretRef *NotificationSecretReference `json:"notificationSecretRef,omitempty"`

	// Plugins are loaded by the controller when it starts, so a change restarts it.
	// +optional
	Plugins Plugins `json:"plugins,omitempty"`

	// HA runs a standby controller on another node.
	// +optional
	HA *RolloutManagerHASpec `json:"ha,omitempty"`

	// NetworkPolicy limits the traffic that reaches the controller.
	// +optional
	NetworkPolicy *RolloutManagerNetworkPolicySpec `json:"networkPolicy,omitempty"`

	// AutoUpgrade is the largest step that the install takes by itself when the operator's default
	// version moves: Patch, the default, or Minor. It applies while image and version are unset.
	// +optional
	AutoUpgrade AutoUpgrade `json:"autoUpgrade,omitempty"`

	// Suspend stops all writes to the install. The status is still kept, and deletion still works.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// PodTemplate is a strategic merge patch of the controller's pod template. It cannot change the
	// account or the selector's labels.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	PodTemplate *runtime.RawExtension `json:"podTemplate,omitempty"`

	// ImagePullSecrets are used for the controller, its plugins' images and the dashboard.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:XValidation:rule="has(self.name) && size(self.name) > 0",message="name is required"
	// +optional
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`

	// ServiceAccount configures the controller's account.
	// +optional
	ServiceAccount *ServiceAccountSpec `json:"serviceAccount,omitempty"`

	// Logging configures the controller's log.
	// +optional
	Logging *LoggingSpec `json:"logging,omitempty"`

	// InstanceID makes the controller serve only the Rollouts, analysis templates and AnalysisRuns that have this value
	// in the label argo-rollouts.argoproj.io/controller-instance-id. Controllers with different ids run side by side.
	// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-_.A-Za-z0-9]*[A-Za-z0-9])?)?$`
	// +kubebuilder:validation:MaxLength=63
	// +optional
	InstanceID string `json:"instanceID,omitempty"`

	// TrustedCA adds root certificates for plugin downloads and metric providers. A change to them
	// replaces the pods.
	// +optional
	TrustedCA *TrustedCASpec `json:"trustedCA,omitempty"`

	// Notifications configures Argo Rollouts' notifications. While it is unset, their ConfigMap is the user's.
	// +optional
	Notifications *NotificationsSpec `json:"notifications,omitempty"`

	// Dashboard runs Argo Rollouts' web dashboard.
	// +optional
	Dashboard *DashboardSpec `json:"dashboard,omitempty"`

	// Monitoring configures the objects for the Prometheus operator.
	// +optional
	Monitoring *MonitoringSpec `json:"monitoring,omitempty"`

	// RBAC narrows the controller's rights.
	// +optional
	RBAC *RBACSpec `json:"rbac,omitempty"`

	// Adopt takes over an install that the Helm chart or Argo Rollouts' install.yaml made.
	// +optional
	Adopt bool `json:"adopt,omitempty"`

	// Reload releases a change to a ConfigMap or Secret through the steps of the Rollouts that use it.
	// It follows Stakater Reloader's annotations.
	// +optional
	Reload *ReloadSpec `json:"reload,omitempty"`

	// HostCluster installs on another cluster. It cannot be changed, added or removed later.
	// +optional
	HostCluster *HostClusterSpec `json:"hostCluster,omitempty"`

	// DeletionPolicy is Delete, the default, or Orphan, which leaves the install running
	// when the RolloutManager is deleted.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// AutoUpgrade is a size of step between versions.
//
// +kubebuilder:validation:Enum=Patch;Minor
type AutoUpgrade string

// The steps that an install may take by itself.
const (
	AutoUpgradePatch AutoUpgrade = "Patch"
	AutoUpgradeMinor AutoUpgrade = "Minor"
)

// RolloutsNodePlacementSpec chooses nodes for the controller.
type RolloutsNodePlacementSpec struct {
	// NodeSelector is merged over kubernetes.io/os: linux.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// Tolerations let the controller run on tainted nodes.
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
}

// ResourceMetadata holds labels and annotations to add to objects.
type ResourceMetadata struct {
	// Annotations to add.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// Labels to add. They never enter a selector and never replace the operator's own.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
}

// RolloutManagerHASpec configures high availability.
type RolloutManagerHASpec struct {
	// Enabled runs several replicas, on different nodes, of which one leads.
	// +optional
	Enabled bool `json:"enabled"`

	// Replicas is their number while enabled is true. The default is 2.
	// +kubebuilder:validation:Minimum=2
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// AntiAffinity is Required, the default, which needs a node for each replica, or Preferred,
	// which also fits on one node. A podAntiAffinity in podTemplate replaces either.
	// +optional
	AntiAffinity AntiAffinity `json:"antiAffinity,omitempty"`

	// DisruptionBudget changes the PodDisruptionBudget, which by default has a maxUnavailable of 1.
	// +optional
	DisruptionBudget *DisruptionBudgetSpec `json:"disruptionBudget,omitempty"`
}

// DisruptionBudgetSpec configures the controller's PodDisruptionBudget.
//
// +kubebuilder:validation:XValidation:rule="!has(self.minAvailable) || !has(self.maxUnavailable)",message="set minAvailable or maxUnavailable, not both"
type DisruptionBudgetSpec struct {
	// Enabled defaults to ha.enabled.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// ResourceMetadata goes on the PodDisruptionBudget.
	ResourceMetadata `json:",inline"`

	// MinAvailable is the number or percentage of pods that a drain must leave.
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^(100|[0-9]{1,2})%$')",message="must be a number of pods, or a percentage such as 50%"
	// +optional
	MinAvailable *intstr.IntOrString `json:"minAvailable,omitempty"`

	// MaxUnavailable is the number or percentage of pods that a drain may take at once.
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^(100|[0-9]{1,2})%$')",message="must be a number of pods, or a percentage such as 50%"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
}

// AntiAffinity says how strictly replicas are kept on different nodes.
//
// +kubebuilder:validation:Enum=Required;Preferred
type AntiAffinity string

// The kinds of anti-affinity.
const (
	AntiAffinityRequired  AntiAffinity = "Required"
	AntiAffinityPreferred AntiAffinity = "Preferred"
)

// IsEnabled reports whether high availability is on. It is off by default.
func (s *RolloutManagerHASpec) IsEnabled() bool {
	return s != nil && s.Enabled
}

// HasBudget reports whether there is a PodDisruptionBudget. With one replica there is none by default.
func (s *RolloutManagerHASpec) HasBudget() bool {
	if s != nil && s.DisruptionBudget != nil && s.DisruptionBudget.Enabled != nil {
		return *s.DisruptionBudget.Enabled
	}
	return s.IsEnabled()
}

// RolloutManagerNetworkPolicySpec configures the controller's NetworkPolicy.
type RolloutManagerNetworkPolicySpec struct {
	// Enabled admits traffic to the health and metrics ports only. The default is true.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`
}

// IsEnabled reports whether the NetworkPolicy is wanted. It is by default.
func (s *RolloutManagerNetworkPolicySpec) IsEnabled() bool {
	return s == nil || s.Enabled == nil || *s.Enabled
}
