package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// AnnotationAllowTriggers is "true" on a ServiceAccount that RolloutTriggers may act as.
const AnnotationAllowTriggers = "rolloutmanager.argoproj.io/allow-triggers"

// AnnotationRunNow on a RolloutTrigger starts, with each new value, one run for each state that holds.
const AnnotationRunNow = "rolloutmanager.argoproj.io/run-now"

// RolloutTrigger runs actions when Rollouts in its namespace reach a state.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Succeeded",type=integer,JSONPath=`.status.succeeded`
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=`.status.failed`
// +kubebuilder:printcolumn:name="Last Run",type=string,JSONPath=`.status.runs[0].phase`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type RolloutTrigger struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says when to run, and what.
	Spec RolloutTriggerSpec `json:"spec"`

	// Status has the latest runs, and all that the operator must remember.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status RolloutTriggerStatus `json:"status,omitempty"`
}

// RolloutTriggerList is a list of RolloutTriggers.
//
// +kubebuilder:object:root=true
type RolloutTriggerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RolloutTrigger `json:"items"`
}

// RolloutTriggerSpec joins events to actions.
type RolloutTriggerSpec struct {
	// ServiceAccountName is the account that does every action. It must have the annotation
	// rolloutmanager.argoproj.io/allow-triggers: "true".
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:MaxLength=253
	ServiceAccountName string `json:"serviceAccountName"`

	// Dependencies are the events that the trigger waits for. One that is met stays so until a run starts.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	Dependencies []TriggerDependency `json:"dependencies"`

	// When is CEL over the dependencies' names. The default is that all of them are met.
	// +optional
	When Expression `json:"when,omitempty"`

	// Actions run one after the other.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	Actions []TriggerAction `json:"actions"`

	// OnFailure runs after an action has failed.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	// +optional
	OnFailure []TriggerAction `json:"onFailure,omitempty"`

	// RateLimit makes runs over the limit wait.
	// +optional
	RateLimit *TriggerRateLimit `json:"rateLimit,omitempty"`

	// Suspend starts no new runs. Those under way finish.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// SuspendOnFailure holds new runs after a failed one, until the spec changes.
	// +optional
	SuspendOnFailure bool `json:"suspendOnFailure,omitempty"`
}

// Expression is written in the Common Expression Language.
//
// +kubebuilder:validation:MaxLength=2048
type Expression string

// TriggerDependency is one event of one Rollout, or of any that a selector matches.
//
// +kubebuilder:validation:XValidation:rule="has(self.rollout) != has(self.selector)",message="set either rollout or selector"
type TriggerDependency struct {
	// Name stands for the dependency in when and in events.
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][-_A-Za-z0-9]*$`
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// Rollout is the name of a Rollout.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Rollout string `json:"rollout,omitempty"`

	// Selector matches Rollouts by their labels.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// Event is what must happen.
	Event TriggerEventType `json:"event"`

	// Filter is CEL over event and rollout. An event for which it is false does not count.
	// +optional
	Filter Expression `json:"filter,omitempty"`
}

// TriggerEventType is a state that a Rollout can reach.
//
// +kubebuilder:validation:Enum=Progressing;Paused;Completed;Aborted;Degraded;AnalysisSucceeded;AnalysisFailed;AnalysisInconclusive
type TriggerEventType string

// The events of a Rollout.
const (
	EventProgressing          TriggerEventType = "Progressing"
	EventPaused               TriggerEventType = "Paused"
	EventCompleted            TriggerEventType = "Completed"
	EventAborted              TriggerEventType = "Aborted"
	EventDegraded             TriggerEventType = "Degraded"
	EventAnalysisSucceeded    TriggerEventType = "AnalysisSucceeded"
	EventAnalysisFailed       TriggerEventType = "AnalysisFailed"
	EventAnalysisInconclusive TriggerEventType = "AnalysisInconclusive"
)

// TriggerAction creates an object, or acts on the Rollout whose event started the run.
//
// +kubebuilder:validation:XValidation:rule="has(self.create) != has(self.rollout)",message="set either create or rollout"
// +kubebuilder:validation:XValidation:rule="!has(self.wait) || has(self.create)",message="wait needs create"
type TriggerAction struct {
	// Name stands for the action in the status, and for what it created in actions.
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][-_A-Za-z0-9]*$`
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// If is CEL. The action is skipped if it is false.
	// +optional
	If Expression `json:"if,omitempty"`

	// Create makes an object in the trigger's namespace.
	// +optional
	Create *TriggerCreate `json:"create,omitempty"`

	// Wait holds the run until the created object has succeeded or failed.
	// +optional
	Wait *TriggerWait `json:"wait,omitempty"`

	// Rollout acts on the revision and pause that started the run.
	// +optional
	Rollout RolloutAction `json:"rollout,omitempty"`

	// Retry tries a failed action again. Each try creates an object of its own.
	// +optional
	Retry *TriggerRetry `json:"retry,omitempty"`

	// ContinueOnError goes on with the next action even if this one fails.
	// +optional
	ContinueOnError bool `json:"continueOnError,omitempty"`
}

// RolloutAction is something that a trigger can do to a Rollout.
//
// +kubebuilder:validation:Enum=Promote;PromoteFull;Abort;Retry;Pause;Resume;Restart
type RolloutAction string

// The actions on a Rollout.
const (
	ActionPromote     RolloutAction = "Promote"
	ActionPromoteFull RolloutAction = "PromoteFull"
	ActionAbort       RolloutAction = "Abort"
	ActionRetry       RolloutAction = "Retry"
	ActionPause       RolloutAction = "Pause"
	ActionResume      RolloutAction = "Resume"
	ActionRestart     RolloutAction = "Restart"
)

// TriggerCreate is the template of an object. ${{ CEL }} in a string value fills that value.
//
// +kubebuilder:validation:ExactlyOneOf=resource;configMapRef
type TriggerCreate struct {
	// Resource is the template itself.
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Resource *runtime.RawExtension `json:"resource,omitempty"`

	// ConfigMapRef names the template, as YAML or JSON. The account reads it at each try.
	// +optional
	ConfigMapRef *TemplateReference `json:"configMapRef,omitempty"`
}

// TemplateReference names a key of a ConfigMap.
type TemplateReference struct {
	// Name is the ConfigMap's.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Key holds the template.
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key"`
}

// TriggerWait says when a created object is done. Jobs, Pods, Workflows and AnalysisRuns have defaults.
type TriggerWait struct {
	// Success is CEL on object.
	// +optional
	Success Expression `json:"success,omitempty"`

	// Failure is CEL on object. It wins if both are true.
	// +optional
	Failure Expression `json:"failure,omitempty"`

	// Timeout fails the action. The default is 1h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$`
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// ContinueOnTimeout makes a timeout count as success.
	// +optional
	ContinueOnTimeout bool `json:"continueOnTimeout,omitempty"`
}

// TriggerRetry bounds the tries of an action.
type TriggerRetry struct {
	// Limit is the number of tries after the first.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10
	Limit int32 `json:"limit"`

	// Backoff is the wait before the first retry, and doubles for each further one, up to an hour. The default is 10s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$`
	// +optional
	Backoff *metav1.Duration `json:"backoff,omitempty"`
}

// TriggerRateLimit allows a number of runs to start in any period of a length.
type TriggerRateLimit struct {
	// Runs is that number.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	Runs int32 `json:"runs"`

	// Per is that length.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$`
	Per metav1.Duration `json:"per"`
}
