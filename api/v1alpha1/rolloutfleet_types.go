package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RolloutFleet sums up the WorkloadReports of many clusters.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Clusters",type=integer,JSONPath=`.status.summary.clusters`
// +kubebuilder:printcolumn:name="Stale",type=integer,JSONPath=`.status.summary.staleClusters`
// +kubebuilder:printcolumn:name="Healthy",type=integer,JSONPath=`.status.summary.healthy`
// +kubebuilder:printcolumn:name="Progressing",type=integer,JSONPath=`.status.summary.progressing`
// +kubebuilder:printcolumn:name="Paused",type=integer,JSONPath=`.status.summary.paused`
// +kubebuilder:printcolumn:name="Degraded",type=integer,JSONPath=`.status.summary.degraded`
// +kubebuilder:printcolumn:name="Unknown",type=integer,JSONPath=`.status.summary.unknown`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type RolloutFleet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which clusters and workloads count.
	Spec RolloutFleetSpec `json:"spec"`

	// Status is the summary.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status RolloutFleetStatus `json:"status,omitempty"`
}

// RolloutFleetList is a list of RolloutFleets.
//
// +kubebuilder:object:root=true
type RolloutFleetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RolloutFleet `json:"items"`
}

// RolloutFleetSpec selects clusters and workloads.
type RolloutFleetSpec struct {
	// ClusterSelector matches namespaces. Each one counts as a cluster, whether or not an agent reports there.
	ClusterSelector metav1.LabelSelector `json:"clusterSelector"`

	// Selector matches workloads by the labels that they have on their own cluster. The default is all.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// StaleAfter is how long a cluster may be silent before its workloads count as unknown.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$') && duration(self) >= duration('1s')",message="must be a duration of at least 1s, such as 90s or 5m"
	// +kubebuilder:default="2m"
	// +optional
	StaleAfter *metav1.Duration `json:"staleAfter,omitempty"`
}

// RolloutFleetStatus is the state of a fleet.
type RolloutFleetStatus struct {
	// ObservedGeneration is the generation that the status is about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Summary counts clusters and workloads. It is absent while the spec is invalid.
	// +optional
	Summary *FleetSummary `json:"summary,omitempty"`

	// Attention has up to 50 workloads that are not healthy, the worst first.
	// +listType=atomic
	// +optional
	Attention []FleetWorkload `json:"attention,omitempty"`

	// StaleClusters names up to 50 clusters that are silent.
	// +listType=atomic
	// +optional
	StaleClusters []string `json:"staleClusters,omitempty"`

	// Conditions are Ready, which says that the summary is kept, and Stalled while the spec is invalid.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// FleetSummary counts a fleet. The five states add up to Total.
type FleetSummary struct {
	// Clusters are the namespaces that are selected.
	Clusters int32 `json:"clusters"`
	// StaleClusters are those among them that are silent, or never spoke.
	StaleClusters int32 `json:"staleClusters"`
	// Total counts the workloads that are selected.
	Total int32 `json:"total"`
	// Healthy includes Workflows that succeeded.
	Healthy int32 `json:"healthy"`
	// Progressing includes Workflows that are pending or running.
	Progressing int32 `json:"progressing"`
	// Paused counts Rollouts that wait for a promotion, or for time.
	Paused int32 `json:"paused"`
	// Degraded includes Workflows that failed.
	Degraded int32 `json:"degraded"`
	// Unknown counts the workloads of stale clusters, and phases that this release does not know.
	Unknown int32 `json:"unknown"`
}

// FleetWorkload is a workload that needs attention.
type FleetWorkload struct {
	// Cluster is the namespace of its report.
	Cluster string `json:"cluster"`
	// Kind is Rollout or Workflow.
	Kind string `json:"kind"`
	// Namespace is the workload's, on its own cluster.
	Namespace string `json:"namespace"`
	// Name is the workload's.
	Name string `json:"name"`
	// Phase is Degraded, Unknown, Paused or Progressing.
	Phase string `json:"phase"`
	// Message explains the phase.
	// +optional
	Message string `json:"message,omitempty"`
}
