package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RolloutManagerStatus is the state of an install.
type RolloutManagerStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Phase is Available when this spec is applied and its pods serve, Pending while it is on
	// its way, and Failure when it was refused, a change failed or the leader keeps exiting.
	// +optional
	Phase RolloutControllerPhase `json:"phase,omitempty"`

	// RolloutController says whether a controller is serving at all, whichever spec it came from.
	// +optional
	RolloutController RolloutControllerPhase `json:"rolloutController,omitempty"`

	// Scope is what the spec asks for: Cluster or Namespace.
	// +optional
	Scope Scope `json:"scope,omitempty"`

	// ClusterID is the UID of the host cluster's kube-system namespace, pinned on first contact.
	// +optional
	ClusterID string `json:"clusterID,omitempty"`

	// Version is the tag, or else the digest, of the image that is running.
	// +optional
	Version string `json:"version,omitempty"`

	// Image is that of the leader's container or, without a leader, the one that is starting.
	// +optional
	Image string `json:"image,omitempty"`

	// AvailableVersion is the operator's default version, while the install is held on another.
	// +optional
	AvailableVersion string `json:"availableVersion,omitempty"`

	// Leader is the pod that holds the controller's Lease.
	// +optional
	Leader string `json:"leader,omitempty"`

	// Leadership is the evidence behind the condition Serving.
	// +optional
	Leadership Leadership `json:"leadership,omitzero"`

	// Steps are the parts of the install, in the order in which they are applied.
	// +listType=atomic
	// +optional
	Steps []StepStatus `json:"steps,omitempty"`

	// LastGood is the newest configuration that has served, and is not on probation.
	// +optional
	LastGood *LastGood `json:"lastGood,omitempty"`

	// Probation holds the configurations that have served since LastGood, newest first. One becomes
	// LastGood when it has served for five minutes.
	// +listType=atomic
	// +optional
	Probation []LastGood `json:"probation,omitempty"`

	// Rollback is set while the change in this spec is failing.
	// +optional
	Rollback *Rollback `json:"rollback,omitempty"`

	// Reload is set while config changes are released.
	// +optional
	Reload *ReloadStatus `json:"reload,omitempty"`

	// DeletionPolicy is Orphan once deleting the RolloutManager would leave its local install running.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// Conditions are Reconciled, Ready, Serving, CRDsCurrent and Protected, and while they hold Stalled,
	// Suspended and UpgradeNotice.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// RolloutControllerPhase sums up an install in one word.
type RolloutControllerPhase string

// The phases of an install.
const (
	PhaseAvailable RolloutControllerPhase = "Available"
	PhasePending   RolloutControllerPhase = "Pending"
	PhaseUnknown   RolloutControllerPhase = "Unknown"
	PhaseFailure   RolloutControllerPhase = "Failure"
)

// Scope is the reach of a controller.
type Scope string

// The scopes of an install.
const (
	ScopeCluster   Scope = "Cluster"
	ScopeNamespace Scope = "Namespace"
)

// StepStatus is the state of one part of an install.
type StepStatus struct {
	// Name identifies the step.
	Name string `json:"name"`

	// State is Done, Waiting or Failed.
	State StepState `json:"state"`

	// Message says what the step waits for, or why it failed.
	// +optional
	Message string `json:"message,omitempty"`
}

// StepState is how far a step has come.
type StepState string

// The states of a step.
const (
	StepDone    StepState = "Done"
	StepWaiting StepState = "Waiting"
	StepFailed  StepState = "Failed"
)

// Condition types.
const (
	// RolloutManagerConditionType is true when the spec was accepted and every object written.
	RolloutManagerConditionType = "Reconciled"
	// ConditionReady is true when the phase is Available.
	ConditionReady = "Ready"
	// ConditionServing is true when the present leader has been seen to reconcile, and renews its Lease.
	ConditionServing = "Serving"
	// ConditionStalled is present, and true, when waiting will not help and someone must act.
	ConditionStalled = "Stalled"
	// ConditionCRDsCurrent is true when the cluster's CRDs have every field of the version being run.
	ConditionCRDsCurrent = "CRDsCurrent"
	// ConditionProtected is true when the API server refuses the deletions that would cost Rollouts or tokens.
	ConditionProtected = "Protected"
	// ConditionConfigPinned is present while spec.reload pins config, and true when new revisions are pinned from their
	// first pod.
	ConditionConfigPinned = "ConfigPinned"
	// ConditionSuspended is present, and true, while spec.suspend is.
	ConditionSuspended = "Suspended"
	// ConditionUpgradeNotice is present, and true, while an upgrade is held or has known hazards.
	ConditionUpgradeNotice = "UpgradeNotice"
)

// Condition reasons. docs/troubleshooting.md says what to do about each.
const (
	RolloutManagerReasonSuccess                               = "Success"
	RolloutManagerReasonProgressing                           = "Progressing"
	RolloutManagerReasonErrorOccurred                         = "ErrorOccurred"
	RolloutManagerReasonMultipleClusterScopedRolloutManager   = "MultipleClusterScopedRolloutManager"
	RolloutManagerReasonMultipleNamespaceScopedRolloutManager = "MultipleNamespaceScopedRolloutManager"
	RolloutManagerReasonInvalidScoped                         = "InvalidRolloutManagerScope"
	RolloutManagerReasonInvalidNamespace                      = "InvalidRolloutManagerNamespace"
	RolloutManagerReasonInvalidSpec                           = "InvalidSpec"
	RolloutManagerReasonConflict                              = "Conflict"
	RolloutManagerReasonChangeFailed                          = "ChangeFailed"
	RolloutManagerReasonSuspended                             = "Suspended"
	RolloutManagerReasonFieldsMissing                         = "FieldsMissing"
	RolloutManagerReasonVersionUnknown                        = "VersionUnknown"
	RolloutManagerReasonUpgradeHeld                           = "UpgradeHeld"
	RolloutManagerReasonUpgradeHazard                         = "UpgradeHazard"
	RolloutManagerReasonInvalidKubeconfig                     = "InvalidKubeconfig"
	RolloutManagerReasonHostClusterChanged                    = "HostClusterChanged"
	RolloutManagerReasonHostClusterUnreachable                = "HostClusterUnreachable"
	RolloutManagerReasonGuardUnavailable                      = "GuardUnavailable"
	RolloutManagerReasonWebhookUnavailable                    = "WebhookUnavailable"
	RolloutManagerReasonRepairDelayed                         = "RepairDelayed"
	RolloutManagerReasonUninstalling                          = "Uninstalling"
	RolloutManagerReasonNoLeader                              = "NoLeader"
	RolloutManagerReasonNotReconciling                        = "NotReconciling"
	RolloutManagerReasonCrashing                              = "Crashing"
	RolloutManagerReasonProbeFailed                           = "ProbeFailed"
)
