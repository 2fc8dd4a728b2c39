package trigger

import (
	"context"
	"errors"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// Client has every request that the machine makes, all in the trigger's namespace. An error other than a
// TerminalError is taken to be transient, and to leave open whether a write happened.
type Client interface {
	// Store writes the status unless someone else has changed the trigger, and then records the notices as Events.
	Store(ctx context.Context, status *v1alpha1.RolloutTriggerStatus, notices []Notice) error
	// Rollout reads from the API server, not from a cache. It returns nil for a Rollout that is gone.
	Rollout(ctx context.Context, name string) (*unstructured.Unstructured, error)
	// Images returns the images of the workload that a workloadRef names.
	Images(ctx context.Context, workload rollout.Workload) ([]string, error)

	// The other requests are made as the trigger's ServiceAccount.

	// ReadTemplate returns a ConfigMap's value.
	ReadTemplate(ctx context.Context, ref v1alpha1.TemplateReference) (string, error)
	// Create returns the object of that name if the trigger has made it before.
	Create(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error)
	// Get returns nil for an object that is gone.
	Get(ctx context.Context, object v1alpha1.CreatedObject) (*unstructured.Unstructured, error)
	// Watch returns the object's last known state without blocking, and enqueues the trigger when that changes.
	Watch(object v1alpha1.CreatedObject) WatchState
	// Delete succeeds if the object is already gone.
	Delete(ctx context.Context, object v1alpha1.CreatedObject, dependents metav1.DeletionPropagation) error
	// Pods returns the first few pods of a Job.
	Pods(ctx context.Context, job *batchv1.Job) ([]corev1.Pod, error)
	// Patch returns the Rollout's new generation.
	Patch(ctx context.Context, name string, patch rollout.Patch) (int64, error)
}

// WatchState is what a watch knows of an object. It is zero until the first event or read.
type WatchState struct {
	// Object is its last state, even if it is Gone.
	Object *unstructured.Unstructured
	Gone   bool
	Err    error
}

// TerminalError is an error that trying again at once would repeat. It fails the action.
type TerminalError struct{ Err error }

func (r TerminalError) Error() string { return r.Err.Error() }
func (r TerminalError) Unwrap() error { return r.Err }

// Terminalf formats a TerminalError.
func Terminalf(format string, args ...any) error { return TerminalError{fmt.Errorf(format, args...)} }

func isTerminal(err error) bool { return errors.As(err, &TerminalError{}) }

// ErrConflict says that a Patch was rejected, because the Rollout has changed since it was read.
var ErrConflict = errors.New("the Rollout has changed")

// Notice is something that happened, for an Event.
type Notice struct {
	Reason, Message string
	Warning         bool
	// Ended is the phase of a run that has just ended.
	Ended v1alpha1.TriggerPhase
	// On is set for an Event that goes on that event's Rollout, and not on the trigger.
	On *v1alpha1.TriggerEvent
}
