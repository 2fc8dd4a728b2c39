package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Leadership is what the operator remembers of the controller's leader from one reconcile to the next.
type Leadership struct {
	// Term identifies the leader's process, by its pod and its container's count of restarts.
	// +optional
	Term string `json:"term,omitempty"`

	// Proven says that this process has answered the probe.
	// +optional
	Proven bool `json:"proven,omitempty"`

	// Wait is set while no leader serves, unless the pods are merely on their way.
	// +optional
	Wait *LeaderWait `json:"wait,omitempty"`

	// Exits is set from the exit of a leader until five minutes have passed without another.
	// +optional
	Exits *LeaderExits `json:"exits,omitempty"`
}

// LeaderWait times the absence of a leader that serves.
type LeaderWait struct {
	// For is Start, Handover or Service.
	For Awaited `json:"for"`

	// Template is the digest of the pod template that is waited for.
	// +optional
	Template string `json:"template,omitempty"`

	// Since is when the operator began to wait for this.
	Since metav1.Time `json:"since"`

	// LastError is the last error in the pod's log, once the wait has grown long.
	// +optional
	LastError string `json:"lastError,omitempty"`
}

// Awaited is what has to happen before a leader serves.
type Awaited string

const (
	// AwaitedStart is the start of a pod that has failed to pull its image or to run.
	AwaitedStart Awaited = "Start"
	// AwaitedHandover is the end of another template's pod, or of a stranger's hold on the Lease.
	AwaitedHandover Awaited = "Handover"
	// AwaitedService is for a ready pod, which nothing is in the way of, to lead and to reconcile.
	AwaitedService Awaited = "Service"
)

// LeaderExits counts the leaders of one pod template that ended without being told to.
type LeaderExits struct {
	// Template is the digest of that template.
	// +optional
	Template string `json:"template,omitempty"`

	// Count is their number.
	Count int32 `json:"count"`

	// QuietSince is when the operator saw the last one, or after that a new leader.
	QuietSince metav1.Time `json:"quietSince"`

	// Cause is how the last one ended.
	Cause string `json:"cause"`
}

// LastGood is a configuration that has served, and that the operator can go back to.
type LastGood struct {
	// ReplicaSet holds the pod template. It is empty for a controller that was adopted under another name.
	// +optional
	ReplicaSet string `json:"replicaSet,omitempty"`

	// Template is the digest of that template. It is empty if another operator made it.
	// +optional
	Template string `json:"template,omitempty"`

	// Image is the controller's image.
	Image string `json:"image"`

	// Replicas is the number of pods when all were last ready.
	// +optional
	Replicas int32 `json:"replicas,omitempty"`

	// Plugins holds the operator's keys of the plugin ConfigMap.
	// +optional
	Plugins map[string]string `json:"plugins,omitempty"`

	// Scope is the controller's reach.
	// +optional
	Scope Scope `json:"scope,omitempty"`

	// RBAC is how its rights were narrowed. If that is not known, a rollback keeps those of the spec.
	// +optional
	RBAC *RBACSpec `json:"rbac,omitempty"`

	// ServedAt is when its probation began. It is unset once that is over.
	// +optional
	ServedAt *metav1.Time `json:"servedAt,omitempty"`
}

// Rollback is the record of a change that failed.
type Rollback struct {
	// Generation is that of the spec which failed.
	Generation int64 `json:"generation"`

	// Template is the digest of the pod template which failed.
	Template string `json:"template"`

	// Failures counts the tries that failed.
	Failures int32 `json:"failures"`

	// Cause is why the new pod did not start, or did not serve.
	Cause string `json:"cause"`

	// Final says that the pod started and did not serve. Each try would stop all Rollouts, so there is
	// another only if the spec changes, or if the last good configuration no longer runs.
	// +optional
	Final bool `json:"final,omitempty"`

	// RetryAt is the earliest time of the next try. It is unset while one is under way.
	// +optional
	RetryAt *metav1.Time `json:"retryAt,omitempty"`

	// TryUntil is how long a try may take to start, when the last good configuration does not run either.
	// +optional
	TryUntil *metav1.Time `json:"tryUntil,omitempty"`
}

// IsInForce reports whether the last good configuration stands in for the spec's.
func (r *Rollback) IsInForce() bool {
	return r != nil && r.RetryAt != nil
}
