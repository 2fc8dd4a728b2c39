// Package trigger is the state machine of a RolloutTrigger. Its whole state is the trigger's status, and it
// has no client or clock of its own. It stores before it acts, and every act can be repeated or recognized,
// so a crash at any point neither loses a run nor doubles one.
package trigger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// Kind is the kind of a trigger, for owner references and Events.
const Kind = "RolloutTrigger"

// Machine advances one trigger during one reconcile.
type Machine struct {
	// Trigger comes from the cache, and is only read.
	Trigger *v1alpha1.RolloutTrigger
	Program *Program
	// Rollouts are those that the trigger's Selection matches, in a stable order.
	Rollouts []*View
	// AccountAllowed says that the ServiceAccount exists, and is annotated to allow triggers.
	AccountAllowed bool
	Client         Client
	Now            func() time.Time

	status, stored *v1alpha1.RolloutTriggerStatus
	notices        []Notice
	requeueAt      time.Time
	// transientErrs are returned at the end, so that one run's error does not stop the others.
	transientErrs []error
	// stalled has the runs, Rollouts and kinds that must wait, and are left alone for the rest of this call.
	stalled map[string]bool
	// filled has the objects that this call has planned and not yet tried to create, by name.
	filled map[string]*unstructured.Unstructured
}

// Advance goes as far as it can without waiting, and returns when to requeue, or zero for never. Each round decides,
// stores the status, and only then makes the writes that the stored status announces.
func (m *Machine) Advance(ctx context.Context) (requeueAt time.Time, err error) {
	m.stored = &m.Trigger.Status
	m.status = m.Trigger.Status.DeepCopy()
	m.stalled = map[string]bool{}
	m.filled = map[string]*unstructured.Unstructured{}
	for first := true; ; first = false {
		m.observe(ctx)
		m.startRuns()
		m.eachRun(ctx, m.prepare)
		m.setConditions()
		m.trimStatus()
		if !equality.Semantic.DeepEqual(m.stored, m.status) {
			if err := m.store(ctx); err != nil {
				return time.Time{}, err
			}
		} else if !first {
			return m.requeueAt, errors.Join(m.transientErrs...)
		}
		m.eachRun(ctx, m.perform)
		m.deleteExpired(ctx)
	}
}

func (m *Machine) store(ctx context.Context) error {
	// A CEL evaluation that was cut short by the end of ctx must not be stored as a failure.
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := m.Client.Store(ctx, m.status, m.notices); err != nil {
		return err
	}
	m.stored = m.status.DeepCopy()
	m.notices = nil
	return nil
}

func (m *Machine) eachRun(ctx context.Context, advance func(context.Context, *v1alpha1.TriggerRun)) {
	canAct := m.Program.Err == nil && m.AccountAllowed
	for i := len(m.status.Runs) - 1; i >= 0 && canAct; i-- {
		if run := &m.status.Runs[i]; isRunning(*run) && !m.stalled[run.ID] {
			advance(ctx, run)
		}
	}
}

// stall leaves a run, a Rollout or a kind alone for the rest of this reconcile, after a transient error.
func (m *Machine) stall(key string, err error) {
	m.transientErrs = append(m.transientErrs, err)
	m.stalled[key] = true
}

// waitUntil leaves a step's run alone for the rest of this reconcile, and shows in the status what it waits for.
func (m *Machine) waitUntil(deadline time.Time, s step, message string) {
	s.state.Message = message
	s.state.TroubledSince = nil
	m.stalled[s.run.ID] = true
	m.requeueBy(deadline)
}

func (m *Machine) requeueBy(at time.Time) {
	if m.requeueAt.IsZero() || at.Before(m.requeueAt) {
		m.requeueAt = at
	}
}

func (m *Machine) warn(reason, format string, args ...any) {
	m.notices = append(m.notices, Notice{Reason: reason, Message: shorten(fmt.Sprintf(format, args...)), Warning: true})
}

// holdReason returns why no run may start, or nothing. Occurrences are not handled during a hold, just as while the
// operator is down: a state that lasts beyond the hold starts its run, and one that came and went does not.
func (m *Machine) holdReason() (reason, message string) {
	spec := &m.Trigger.Spec
	switch {
	case m.Program.Err != nil:
		return v1alpha1.RolloutManagerReasonInvalidSpec, m.Program.Err.Error()
	case !m.AccountAllowed:
		return v1alpha1.TriggerReasonAccountNotAllowed, fmt.Sprintf(
			`ServiceAccount %q is missing or has not agreed; annotate it with %s: "true"`,
			spec.ServiceAccountName, v1alpha1.AnnotationAllowTriggers)
	case len(m.Rollouts) > MaxRollouts:
		return v1alpha1.TriggerReasonTooManyRollouts, fmt.Sprintf(
			"the dependencies match more than %d Rollouts; narrow their selectors", MaxRollouts)
	case countAnalyses(m.Rollouts) > maxAnalyses:
		return v1alpha1.TriggerReasonTooManyRollouts, fmt.Sprintf(
			"the Rollouts that the dependencies match have more than %d AnalysisRuns; narrow their selectors", maxAnalyses)
	case spec.Suspend:
		return v1alpha1.RolloutManagerReasonSuspended, "spec.suspend is true, so no run starts"
	case spec.SuspendOnFailure && m.status.Memory.FailedGeneration == m.Trigger.Generation:
		return v1alpha1.TriggerReasonSuspendedOnFailure, "a run has failed, so no other starts; change the spec to go on"
	}
	return "", ""
}

func (m *Machine) isHeld() bool {
	reason, _ := m.holdReason()
	return reason != ""
}

// setConditions leaves a trigger that was suspended on purpose Ready.
func (m *Machine) setConditions() {
	m.status.ObservedGeneration = m.Trigger.Generation
	reason, message := m.holdReason()
	condition := metav1.Condition{
		Reason: reason, Message: shorten(message), ObservedGeneration: m.Trigger.Generation,
		LastTransitionTime: metav1.NewTime(m.Now()),
	}
	broken := reason != "" && reason != v1alpha1.RolloutManagerReasonSuspended
	if reason == "" {
		condition.Reason, condition.Message = v1alpha1.RolloutManagerReasonSuccess, "waiting for events"
		if m.status.LastError != "" {
			condition.Message += "; an expression has failed, see status.lastError"
		}
	}

	ready := condition
	ready.Type, ready.Status = v1alpha1.ConditionReady, metav1.ConditionTrue
	if broken {
		ready.Status = metav1.ConditionFalse
	}
	if meta.SetStatusCondition(&m.status.Conditions, ready) && broken {
		m.warn(reason, "%s", message)
	}
	setWhile := func(kind string, holds bool) {
		condition.Type, condition.Status = kind, metav1.ConditionTrue
		if holds {
			meta.SetStatusCondition(&m.status.Conditions, condition)
		} else {
			meta.RemoveStatusCondition(&m.status.Conditions, kind)
		}
	}
	setWhile(v1alpha1.ConditionStalled, broken)
	suspended := reason == v1alpha1.RolloutManagerReasonSuspended || reason == v1alpha1.TriggerReasonSuspendedOnFailure
	setWhile(v1alpha1.ConditionSuspended, suspended)
}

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
	Delete(ctx context.Context, object v1alpha1.CreatedObject) error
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
}
