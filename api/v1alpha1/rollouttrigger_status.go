package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// RolloutTriggerStatus reports on runs.
type RolloutTriggerStatus struct {
	// ObservedGeneration is the generation that the status is about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready and Matching, and while they hold Stalled and Suspended.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Succeeded counts the runs that ended so.
	// +optional
	Succeeded int64 `json:"succeeded"`

	// Failed counts the runs that ended so.
	// +optional
	Failed int64 `json:"failed"`

	// Runs are the latest 20, newest first.
	// +listType=atomic
	// +optional
	Runs []TriggerRun `json:"runs,omitempty"`

	// Waiting are the runs that may not start yet, oldest first.
	// +listType=atomic
	// +optional
	Waiting []TriggerRun `json:"waiting,omitempty"`

	// Met has the event of each dependency that is met.
	// +optional
	Met map[string]TriggerEvent `json:"met,omitempty"`

	// LastError is the latest failure of a filter or of when, for this spec.
	// +optional
	LastError string `json:"lastError,omitempty"`

	// Memory is the operator's own, and may change between releases.
	// +optional
	Memory TriggerMemory `json:"memory,omitzero"`
}

// TriggerRun is one pass through the actions.
type TriggerRun struct {
	// ID follows from the occurrence. It is the label rolloutmanager.argoproj.io/run of what the run creates.
	ID string `json:"id"`

	// Rollout is the one whose event started the run.
	Rollout string `json:"rollout"`

	// Revision is that Rollout's, at the time.
	Revision int64 `json:"revision"`

	// Phase is Running, Succeeded, Failed or Superseded. It is empty while the run waits to start.
	// +optional
	Phase TriggerPhase `json:"phase,omitempty"`

	// Message says why the run failed, or was superseded.
	// +optional
	Message string `json:"message,omitempty"`

	// StartedAt is when the run started.
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`

	// FinishedAt is when it ended.
	// +optional
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`

	// Actions are those that have begun, in order.
	// +listType=atomic
	// +optional
	Actions []TriggerActionStatus `json:"actions,omitempty"`

	// Failing says that the run has gone over to onFailure.
	// +optional
	Failing bool `json:"failing,omitempty"`

	// Event started the run. It is dropped when the run ends.
	// +optional
	Event *TriggerEvent `json:"event,omitempty"`

	// Events are those of the dependencies that were met. They are dropped when the run ends.
	// +optional
	Events map[string]TriggerEvent `json:"events,omitempty"`
}

// TriggerPhase is how far a run or an action has come.
type TriggerPhase string

// The phases. Only an action can be Skipped.
const (
	TriggerRunning    TriggerPhase = "Running"
	TriggerSucceeded  TriggerPhase = "Succeeded"
	TriggerFailed     TriggerPhase = "Failed"
	TriggerSuperseded TriggerPhase = "Superseded"
	TriggerSkipped    TriggerPhase = "Skipped"
)

// TriggerActionStatus is the state of one action in one run.
type TriggerActionStatus struct {
	// Name is the action's.
	Name string `json:"name"`

	// Phase is Running, Succeeded, Failed, Superseded or Skipped.
	Phase TriggerPhase `json:"phase"`

	// Message says what the action waits for, or why it ended.
	// +optional
	Message string `json:"message,omitempty"`

	// Retries counts the tries after the first.
	// +optional
	Retries int32 `json:"retries,omitempty"`

	// StartedAt is when the present try began, or will.
	StartedAt metav1.MicroTime `json:"startedAt"`

	// TroubledSince is when the API server began to fail for it.
	// +optional
	TroubledSince *metav1.Time `json:"troubledSince,omitempty"`

	// Planned is stored before an object is created, so that a template that changes during a crash makes no second one.
	// +optional
	Planned *CreatedObject `json:"planned,omitempty"`

	// Object is what the present try created.
	// +optional
	Object *CreatedObject `json:"object,omitempty"`

	// TimedOut says that the wait is over, and that the object is being deleted.
	// +optional
	TimedOut bool `json:"timedOut,omitempty"`

	// Earlier is what earlier tries created.
	// +listType=atomic
	// +optional
	Earlier []CreatedObject `json:"earlier,omitempty"`

	// Intent is stored before a Rollout is patched, so that a change found after a crash is known as ours.
	// +optional
	Intent RolloutAction `json:"intent,omitempty"`

	// AbortedAt identifies the abort that a Retry is to clear, in Unix time.
	// +optional
	AbortedAt *int64 `json:"abortedAt,omitempty"`

	// Generation is the Rollout's, as that patch left it.
	// +optional
	Generation int64 `json:"generation,omitempty"`
}

// CreatedObject names an object in the trigger's namespace.
type CreatedObject struct {
	// APIVersion is the object's.
	APIVersion string `json:"apiVersion"`
	// Kind is the object's.
	Kind string `json:"kind"`
	// Name is the object's.
	Name string `json:"name"`
	// UID is the object's.
	UID types.UID `json:"uid"`
}

// TriggerEvent is one occurrence of a state.
type TriggerEvent struct {
	// Type is the state.
	Type TriggerEventType `json:"type"`
	// Rollout is the name of the Rollout.
	Rollout string `json:"rollout"`
	// RolloutUID is its UID.
	RolloutUID types.UID `json:"rolloutUID"`
	// Revision is its revision.
	Revision int64 `json:"revision"`
	// Step is its status.currentStepIndex, from 0.
	Step int32 `json:"step"`
	// Attempt counts how often this revision has started over, as after an abort.
	// +optional
	Attempt int32 `json:"attempt,omitempty"`
	// Images follow the order of the containers.
	// +listType=atomic
	// +optional
	Images []string `json:"images,omitempty"`
	// PodTemplateHash is the revision's.
	// +optional
	PodTemplateHash string `json:"podTemplateHash,omitempty"`
	// Message is the Rollout's or the AnalysisRun's.
	// +optional
	Message string `json:"message,omitempty"`
	// PausedAt identifies the controller's pause that was open, in Unix time.
	// +optional
	PausedAt *int64 `json:"pausedAt,omitempty"`
}

// TriggerMemory is what makes each occurrence start one run.
type TriggerMemory struct {
	// ArmedGeneration is the generation whose Rollouts have been seen once.
	// +optional
	ArmedGeneration int64 `json:"armedGeneration,omitempty"`

	// FailedGeneration is the generation during which a run last failed.
	// +optional
	FailedGeneration int64 `json:"failedGeneration,omitempty"`

	// RunNow is a digest of the value that the annotation run-now had last.
	// +optional
	RunNow string `json:"runNow,omitempty"`

	// RunNowCount counts its new values, and sets their runs' IDs apart.
	// +optional
	RunNowCount int64 `json:"runNowCount,omitempty"`

	// Rollouts has what was seen of each.
	// +listType=atomic
	// +optional
	Rollouts []RolloutCursor `json:"rollouts,omitempty"`

	// Starts are the times of the runs that count towards the rate limit.
	// +listType=atomic
	// +optional
	Starts []metav1.MicroTime `json:"starts,omitempty"`

	// Expired are the objects of runs that have left the history, until they are deleted.
	// +listType=atomic
	// +optional
	Expired []CreatedObject `json:"expired,omitempty"`
}

// RolloutCursor is what a trigger has seen of a Rollout's present revision.
type RolloutCursor struct {
	// UID is the Rollout's.
	UID types.UID `json:"uid"`
	// Version is its resourceVersion when the cursor last moved. An older state is ignored.
	// +optional
	Version string `json:"version,omitempty"`
	// Revision is the one that the rest is about.
	// +optional
	Revision int64 `json:"revision,omitempty"`
	// PodHash is that revision's.
	// +optional
	PodHash string `json:"podHash,omitempty"`
	// Attempt counts how often the revision has started over.
	// +optional
	Attempt int32 `json:"attempt,omitempty"`
	// Seen names the occurrences that have been dealt with.
	// +listType=atomic
	// +optional
	Seen []string `json:"seen,omitempty"`
	// Pause is the attempt's latest.
	// +optional
	Pause SeenPause `json:"pause,omitzero"`
	// AbortedAt identifies the attempt's abort, in Unix time. It is 0 until the controller has seen that.
	// +optional
	AbortedAt *int64 `json:"abortedAt,omitempty"`
	// Restored says that the revision came from a backup, so that the controller may yet give it another number.
	// +optional
	Restored bool `json:"restored,omitempty"`
}

// SeenPause tells a pause from a later one at the same step.
type SeenPause struct {
	// Step is the Rollout's.
	// +optional
	Step int32 `json:"step,omitempty"`
	// Reason is the controller's, or spec.paused.
	// +optional
	Reason string `json:"reason,omitempty"`
	// At is when the controller paused, in Unix time.
	// +optional
	At int64 `json:"at,omitempty"`
}

// ConditionMatching is false while a trigger cannot work as it is meant to with the Rollouts that there are.
const ConditionMatching = "Matching"

// The reasons of a RolloutTrigger's conditions, beside Success, InvalidSpec and Suspended.
const (
	TriggerReasonAccountNotAllowed  = "AccountNotAllowed"
	TriggerReasonAccountLacksRights = "AccountLacksRights"
	TriggerReasonRolloutNotFound    = "RolloutNotFound"
	TriggerReasonPauseHasDuration   = "PauseHasDuration"
	TriggerReasonTooManyRollouts    = "TooManyRollouts"
	TriggerReasonSuspendedOnFailure = "SuspendedOnFailure"
)
