package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// RolloutManagerSet keeps a RolloutManager for each of many clusters, and takes a change through them in waves.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=roms
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name is a label's value on each RolloutManager, so it may have at most 63 characters"
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Clusters",type=integer,JSONPath=`.status.summary.total`
// +kubebuilder:printcolumn:name="Updated",type=integer,JSONPath=`.status.summary.updated`
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.summary.ready`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type RolloutManagerSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which clusters get which install, and in what order.
	Spec RolloutManagerSetSpec `json:"spec"`

	// Status is how far the present template has come.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status RolloutManagerSetStatus `json:"status,omitempty"`
}

// RolloutManagerSetList is a list of RolloutManagerSets.
//
// +kubebuilder:object:root=true
type RolloutManagerSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RolloutManagerSet `json:"items"`
}

// RolloutManagerSetSpec describes the installs of many clusters.
type RolloutManagerSetSpec struct {
	// ClusterSelector matches Secrets in this namespace. Each leads to one cluster.
	// +kubebuilder:validation:XValidation:rule="(has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) && size(self.matchExpressions) > 0)",message="must not be empty, or every Secret would count as a cluster; match the label rolloutmanager.argoproj.io/cluster"
	ClusterSelector metav1.LabelSelector `json:"clusterSelector"`

	// TargetNamespace is where the install goes on each cluster. It cannot be changed later.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable, as an install cannot move; make a new set"
	// +kubebuilder:default=argo-rollouts
	// +optional
	TargetNamespace string `json:"targetNamespace,omitempty"`

	// Template is what each cluster gets.
	// +optional
	Template RolloutManagerTemplate `json:"template,omitzero"`

	// Waves take a change in this order. A cluster is in the first that selects it, and the others form a last
	// wave named rest.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",message="two waves have the same name"
	// +optional
	Waves []Wave `json:"waves,omitempty"`

	// Suspend stops all writes to the RolloutManagers. The status is still kept, and deletion still works.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// DeletionPolicy is Orphan, the default, or Delete, which deletes the selected clusters' RolloutManagers
	// along with the set.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// RolloutManagerTemplate describes the RolloutManagers of a set.
type RolloutManagerTemplate struct {
	// Spec is a RolloutManager's, without hostCluster, reload and suspend.
	// +kubebuilder:validation:XValidation:rule="!has(self.hostCluster)",message="the set fills in hostCluster; use clusterSelector and targetNamespace"
	// +kubebuilder:validation:XValidation:rule="!has(self.reload)",message="reload works only on the operator's own cluster; remove it"
	// +kubebuilder:validation:XValidation:rule="!has(self.suspend) || !self.suspend",message="a suspended install takes no change; use the set's spec.suspend, or suspend one RolloutManager"
	// +optional
	Spec RolloutManagerSpec `json:"spec,omitzero"`
}

// LastWave is the name of the wave that has the clusters which no other selects.
const LastWave = "rest"

// Wave is a group of clusters that take a change before the next group does.
type Wave struct {
	// Name is for the status.
	// +kubebuilder:validation:XValidation:rule="self != 'rest'",message="rest is the wave of the clusters that no other selects; choose another name"
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([-_.A-Za-z0-9]*[A-Za-z0-9])?$`
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// Selector matches the labels of the clusters' Secrets. The default is all that no earlier wave has.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// Soak is how long each of these clusters must have been ready with a template before the next wave gets it.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$')",message="must be a duration such as 90s, 10m or 24h"
	// +optional
	Soak *metav1.Duration `json:"soak,omitempty"`

	// MaxConcurrent is how many of these clusters change at a time. The default is 1.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxConcurrent *int32 `json:"maxConcurrent,omitempty"`
}

// RolloutManagerSetStatus is the state of a set.
type RolloutManagerSetStatus struct {
	// ObservedGeneration is the generation that the status is about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Phase is Available when every cluster is ready with the template, Halted while a failure or a silent cluster
	// stops the set, and otherwise Progressing.
	// +optional
	Phase SetPhase `json:"phase,omitempty"`

	// Summary counts the clusters.
	// +optional
	Summary *SetSummary `json:"summary,omitempty"`

	// Clusters are listed by wave, and then by name.
	// +listType=atomic
	// +optional
	Clusters []SetCluster `json:"clusters,omitempty"`

	// LastCompleted is the last spec that went through every wave. A cluster that joins gets it.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	LastCompleted *runtime.RawExtension `json:"lastCompleted,omitempty"`

	// LastCompletedFailed says that a cluster has since undone or refused that spec. Until another completes, a cluster
	// that joins waits for its wave.
	// +optional
	LastCompletedFailed bool `json:"lastCompletedFailed,omitempty"`

	// Conditions are Ready, and while they hold Reconciling, Stalled and Suspended.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// SetPhase sums up a set in one word.
type SetPhase string

// The phases of a set.
const (
	SetProgressing SetPhase = "Progressing"
	SetAvailable   SetPhase = "Available"
	SetHalted      SetPhase = "Halted"
)

// SetSummary counts the clusters of a set.
type SetSummary struct {
	// Total counts all that are selected, the skipped ones too.
	Total int32 `json:"total"`
	// Updated counts those whose RolloutManager has the present template.
	Updated int32 `json:"updated"`
	// Ready counts those whose RolloutManager is ready, with whichever template.
	Ready int32 `json:"ready"`
}

// SetCluster is the state of one cluster in a set.
type SetCluster struct {
	// Name is that of the cluster's Secret.
	Name string `json:"name"`

	// Wave is the name of its wave.
	Wave string `json:"wave"`

	// State is Waiting, Updating, Soaking, Ready, Failed, Unreachable or Skipped.
	State ClusterState `json:"state"`

	// Version is the one that runs there.
	// +optional
	Version string `json:"version,omitempty"`

	// Message says what the cluster waits for, or what is wrong.
	// +optional
	Message string `json:"message,omitempty"`

	// Since is when the state began. Soaking and Ready count as one.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`

	// Generation is that of its RolloutManager, which State and Since are about.
	// +optional
	Generation int64 `json:"generation,omitempty"`

	// FailedWith is a digest of the template that the cluster has failed with. While that is the present one, the
	// cluster halts the set until it is ready with it.
	// +optional
	FailedWith string `json:"failedWith,omitempty"`
}

// ClusterState is how far a cluster has come with a set's present template.
type ClusterState string

// The states of a cluster in a set.
const (
	ClusterWaiting     ClusterState = "Waiting"
	ClusterUpdating    ClusterState = "Updating"
	ClusterSoaking     ClusterState = "Soaking"
	ClusterReady       ClusterState = "Ready"
	ClusterFailed      ClusterState = "Failed"
	ClusterUnreachable ClusterState = "Unreachable"
	ClusterSkipped     ClusterState = "Skipped"
)

// ConditionReconciling is present, and true, while a set is Progressing.
const ConditionReconciling = "Reconciling"

// The condition reasons that a set has beside those of a RolloutManager.
const (
	SetReasonClusterFailed = "ClusterFailed"
	SetReasonNoClusters    = "NoClusters"
)

// ReasonTokenNotRenewed is that of the warning Event about a joined cluster's token.
const ReasonTokenNotRenewed = "TokenNotRenewed"

// These marks are stored in users' clusters: renaming one needs a migration.
const (
	// LabelCluster is "true" on the Secret of each cluster that has joined.
	LabelCluster = "rolloutmanager.argoproj.io/cluster"
	// LabelSkip is set to "true" by a user, on a cluster's Secret, to make sets leave it out. An annotation counts too.
	LabelSkip = "rolloutmanager.argoproj.io/skip"
	// LabelSet names the set that a RolloutManager belongs to.
	LabelSet = "rolloutmanager.argoproj.io/set"
	// LabelRenew is "true" on a Secret whose kubeconfig has a token that is to be renewed.
	LabelRenew = "rolloutmanager.argoproj.io/renew"
	// AnnotationRenewNow asks for a renewal at once, and is removed by it.
	AnnotationRenewNow = "rolloutmanager.argoproj.io/renew-now"
	// AnnotationClusterID is the UID of a cluster's kube-system, on its Secret, namespace and Lease on the hub.
	AnnotationClusterID = "rolloutmanager.argoproj.io/cluster-id"
	// FinalizerUninstall holds a RolloutManager whose install is out of the garbage collector's reach, and a set that
	// deletes its RolloutManagers.
	FinalizerUninstall = "rolloutmanager.argoproj.io/uninstall"
)
