package apply

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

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
	return fmt.Sprintf("%s exists and was not made by this operator; set spec.adopt to true to take it over, or delete it", e.Ref)
}

// WaitingError says that an object is not usable yet. A watch event will follow when it is.
type WaitingError struct {
	Ref plan.Ref
	For string
}

func (e *WaitingError) Error() string {
	return fmt.Sprintf("waiting for %s to be %s", e.Ref, e.For)
}

// notListed takes the API server's refusal of the list, which is nil while no answer has come.
func notListed(ref plan.Ref, refusal error) *WaitingError {
	switch {
	case refusal == nil:
		return &WaitingError{Ref: ref, For: "listed"}
	case apierrors.IsServiceUnavailable(refusal):
		return &WaitingError{Ref: ref, For: "listed, but its API is unavailable; see kubectl get apiservices"}
	default:
		return &WaitingError{Ref: ref, For: "listed: " + refusal.Error()}
	}
}

// FrozenError says that an object is not as planned, and that the applier may not write.
type FrozenError struct {
	Ref plan.Ref
}

func (e *FrozenError) Error() string {
	return e.Ref.String() + " is not as the spec wants it"
}

// ErrUnsettled says that someone kept changing an object while it was being written.
var ErrUnsettled = errors.New("it keeps being changed; look in its managedFields for the other writer")
