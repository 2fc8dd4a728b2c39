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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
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
	// MissingRight is the answer of Program.MissingRight.
	MissingRight string
	RunNow       RunNow
	Client       Client
	Now          func() time.Time

	status, stored *v1alpha1.RolloutTriggerStatus
	notices        []Notice
	matching       metav1.Condition
	// restored says that the status came from a backup, and has not been stored under this trigger yet.
	restored bool
	// runsNow says that the annotation run-now has a new value, which the cursors have yet to follow.
	runsNow   bool
	requeueAt time.Time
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
	m.noteRestore()
	m.noteRunNow()
	m.matching = m.checkMatching(ctx)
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
	m.notices, m.restored = nil, false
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
