package status

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/rollback"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/serving"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/upgrade"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

const pinsRecheck = 5 * time.Second

// Outcome is what one reconcile found and did.
type Outcome struct {
	// Manager has the status from before the reconcile.
	Manager *v1alpha1.RolloutManager
	Now     time.Time
	// ClusterID is set on the first contact with a host cluster.
	ClusterID string
	// DeletionPolicy is Orphan once a local install has lost its owner references.
	DeletionPolicy v1alpha1.DeletionPolicy
	// History replaces that of the status, unless it is nil.
	History rollback.History
	// Serving is nil unless the RolloutManager had a controller to judge.
	Serving *serving.Verdict
	// Decision is nil if the reconcile did not get as far.
	Decision *Decision
	// Refusal says why the spec was not applied.
	Refusal *Failure
	Steps   []Step

	// Unobserved says that the reconcile did not get to read the install, so the fields below say nothing.
	Unobserved bool
	// Controller is empty unless the RolloutManager has a Deployment of its own.
	Controller observed.Controller
	// Dashboard is nil unless it has one.
	Dashboard *observed.Deployment
	CRDGaps   upgrade.Gaps
	// Protection is nil if the RolloutManager has no install to protect.
	Protection *Protection
	// Pinning is nil until reload's webhook has been checked.
	Pinning *Pinning
}

// Decision is how a reconcile chose the controller's image and plugins.
type Decision struct {
	// Running is zero on a first install, and Target is the image that the spec leads to.
	Running, Target image.Reference
	Hold            *upgrade.Hold
	Rollback        *v1alpha1.Rollback
	// Unverified names the plugins that are downloaded with no checksum.
	Unverified []string
}

// Step is the outcome of one step. With neither Waiting nor Failure, it is done.
type Step struct {
	Name    string
	Waiting string
	Failure *Failure
	// Note is the message of a step that is done.
	Note string
	// Reason replaces Progressing for a step that is waiting.
	Reason string
	// RetryAt is set if the wait ends with time, and not with a watch event.
	RetryAt time.Time
	// Written says that every object is written, and that only pods are awaited or have failed.
	Written bool
	// Pending says that the wait is for a write by the reconciler of shared objects.
	Pending bool
}

// Done reports whether nothing is left to do.
func (s Step) Done() bool {
	return s.Waiting == "" && s.Failure == nil
}

// RetryableError returns the failures that may pass by themselves. The others wait for a watch event.
func (o Outcome) RetryableError() error {
	var errs []error
	for _, step := range append([]Step{{Failure: o.Refusal}}, o.Steps...) {
		if step.Failure != nil && step.Failure.Retryable() {
			errs = append(errs, step.Failure)
		}
	}
	return errors.Join(errs...)
}

// RecheckAfter returns how long until time alone may change the outcome, or zero if it never does. It counts the given
// time too, unless that is zero.
func (o Outcome) RecheckAfter(also time.Time) time.Duration {
	_, troubleAt := o.Controller.Trouble(o.Now)
	times := []time.Time{also, troubleAt, o.History.ProbationEnd(o.Controller)}
	if o.Serving != nil {
		times = append(times, o.Serving.RecheckAt...)
	}
	for _, step := range o.Steps {
		times = append(times, step.RetryAt)
	}
	if o.Decision != nil && o.Decision.Hold != nil && o.Decision.Hold.ForPins {
		// No event tells an install that its last pin is gone. Asking costs no request.
		times = append(times, o.Now.Add(pinsRecheck))
	}
	if o.Decision != nil && o.Decision.Rollback != nil {
		times = append(times, cmp.Or(o.Decision.Rollback.RetryAt, o.Decision.Rollback.TryUntil, &metav1.Time{}).Time)
	}
	for _, pod := range o.Controller.Pods {
		// A volume that cannot be mounted shows only in the pod's Events, which have no watch.
		if pod.IsCreating() {
			times = append(times, pod.Pod.CreatingSince.Add(observed.Patience), o.Now.Add(observed.Patience))
		}
	}
	times = slices.DeleteFunc(times, func(at time.Time) bool { return !at.After(o.Now) })
	if len(times) == 0 {
		return 0
	}
	return slices.MinFunc(times, time.Time.Compare).Sub(o.Now)
}

// Failure is an error with the condition reason that reports it.
type Failure struct {
	Reason string
	Err    error
}

// Fail returns a Failure with a formatted message.
func Fail(reason, format string, args ...any) *Failure {
	return &Failure{Reason: reason, Err: fmt.Errorf(format, args...)}
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// Retryable reports whether only trying again can show that the failure has passed.
func (f *Failure) Retryable() bool {
	return f.Reason == v1alpha1.RolloutManagerReasonErrorOccurred
}

// Terminal reports whether waiting is pointless until someone changes something.
func (f *Failure) Terminal() bool {
	return Step{Failure: f}.phase() == v1alpha1.PhaseFailure && !f.Retryable()
}
