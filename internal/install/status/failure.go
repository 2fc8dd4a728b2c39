package status

import (
	"fmt"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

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
	return f.phase() == v1alpha1.PhaseFailure && !f.Retryable()
}

// phase is Failure, but for the two reasons that only say that a host cluster has not answered.
func (f *Failure) phase() v1alpha1.RolloutControllerPhase {
	switch f.Reason {
	case v1alpha1.RolloutManagerReasonHostClusterUnreachable:
		return v1alpha1.PhaseUnknown
	case v1alpha1.RolloutManagerReasonProgressing:
		return v1alpha1.PhasePending
	default:
		return v1alpha1.PhaseFailure
	}
}
