package apply

import (
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// ConflictError says that an object which the plan needs belongs to someone else.
type ConflictError struct {
	Ref plan.Ref
	// HomeCluster is set if the operator of another cluster made the object.
	HomeCluster string
}

func (e *ConflictError) Error() string {
	if e.HomeCluster != "" {
		return fmt.Sprintf("%s belongs to a RolloutManager in the cluster with ID %q; delete that RolloutManager, "+
			"or remove the object's annotation %s if that cluster is gone", e.Ref, e.HomeCluster, plan.AnnotationHomeCluster)
	}
	return e.Ref.String() +
		" exists and was not made by this operator; set spec.adopt to true to take it over, or delete it"
}

// WaitingError says that an object is not usable yet. A watch event will follow when it is.
type WaitingError struct {
	Ref plan.Ref
	For string
}

func (e *WaitingError) Error() string {
	return fmt.Sprintf("waiting for %s to be %s", e.Ref, e.For)
}

// notListed takes what the cache's CheckRef returned.
func notListed(ref plan.Ref, cause error) *WaitingError {
	switch {
	case errors.Is(cause, observed.ErrNotSynced):
		return &WaitingError{Ref: ref, For: "listed"}
	case apierrors.IsServiceUnavailable(cause):
		return &WaitingError{Ref: ref, For: "listed, but its API is unavailable; see kubectl get apiservices"}
	default:
		return &WaitingError{Ref: ref, For: "listed: " + cause.Error()}
	}
}

// PendingError says that an object needs a write, which the caller only checked for.
type PendingError struct {
	Ref plan.Ref
}

func (e *PendingError) Error() string {
	return e.Ref.String() + " is not as the spec wants it"
}

// BackoffError says that another writer keeps reverting an object, and that its next repair has to wait.
type BackoffError struct {
	Ref plan.Ref
	// Current is nil if the writer deletes the object.
	Current *observed.Object
	Until   time.Time
}

// Error leaves out the time, so that a status which quotes it does not change with each repair.
func (e *BackoffError) Error() string {
	cause := "something keeps deleting " + e.Ref.String()
	if e.Current != nil && e.Current.LastWriter != "" {
		cause = fmt.Sprintf("the field manager %q keeps changing %s", e.Current.LastWriter, e.Ref)
	} else if e.Current != nil {
		cause = "something keeps removing fields from " + e.Ref.String()
	}
	return cause + ", so its repairs slow down to one a minute; stop that writer, or put its change into the spec"
}

var errKeepsChanging = errors.New("it keeps being changed; look in its managedFields for the other writer")
