package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// AgentLease is the name of a cluster's heartbeat, in its namespace on the hub.
const AgentLease = "argo-rollouts-agent"

// WorkloadReport is the state of a Rollout or a Workflow on another cluster. That cluster's agent writes it,
// in the namespace that has the cluster's name.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.report.phase`
// +kubebuilder:printcolumn:name="Revision",type=integer,JSONPath=`.report.revision`
// +kubebuilder:printcolumn:name="Step",type=integer,JSONPath=`.report.step`
// +kubebuilder:printcolumn:name="Weight",type=integer,JSONPath=`.report.weight`
// +kubebuilder:printcolumn:name="Progress",type=string,JSONPath=`.report.progress`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.report.message`
type WorkloadReport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Source is the object that is reported on.
	Source WorkloadSource `json:"source"`

	// Report is its state.
	// +optional
	Report WorkloadState `json:"report"`
}

// WorkloadReportList is a list of WorkloadReports.
//
// +kubebuilder:object:root=true
type WorkloadReportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []WorkloadReport `json:"items"`
}

// WorkloadSource identifies an object on its own cluster.
type WorkloadSource struct {
	// Kind is Rollout or Workflow.
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`

	// Namespace is the object's.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// Name is the object's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// UID is the object's.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=128
	// +optional
	UID types.UID `json:"uid,omitempty"`

	// Labels are the object's first 64, in the order of their names.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Labels map[string]LabelValue `json:"labels,omitempty"`

	// HubUID is a Workflow's annotation workflows.argoproj.io/ocm-hub-workflow-uid.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	HubUID string `json:"hubUID,omitempty"`
}

// LabelValue is the value of a label.
//
// +kubebuilder:validation:MaxLength=63
type LabelValue string

// WorkloadState is how a Rollout or a Workflow is doing.
type WorkloadState struct {
	// Phase is a Rollout's true phase, or a Workflow's own.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Phase string `json:"phase,omitempty"`

	// Message explains the phase.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`

	// Revision is a Rollout's.
	// +optional
	Revision int64 `json:"revision,omitempty"`

	// Step is a canary's status.currentStepIndex, from 0. It equals steps once all are done.
	// +optional
	Step *int32 `json:"step,omitempty"`

	// Steps is how many a canary has.
	// +optional
	Steps int32 `json:"steps,omitempty"`

	// Weight is the share of traffic that a canary's new revision is meant to have.
	// +optional
	Weight *int32 `json:"weight,omitempty"`

	// Images are those of a Rollout's newest revision, in the order of its first 32 containers.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	// +optional
	Images []string `json:"images,omitempty"`

	// Replicas is how many pods a Rollout wants.
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// Progress is a Rollout's available pods out of those that it wants, or a Workflow's own, such as 2/3.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Progress string `json:"progress,omitempty"`
}
