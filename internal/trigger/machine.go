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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// Kind is that of a trigger.
const Kind = "RolloutTrigger"

// Machine advances one trigger, once.
type Machine struct {
	// Trigger is not changed.
	Trigger *v1alpha1.RolloutTrigger
	Program *Program
	// Rollouts are those that its Selection follows, in a stable order.
	Rollouts []*View
	// AccountAllowed says that the account exists, and has agreed.
	AccountAllowed bool
	Client         Client
	Now            func() time.Time

	status, stored *v1alpha1.RolloutTriggerStatus
	notices        []Notice
	requeueAt      time.Time
	// transientErrs are the errors that may pass by themselves.
	transientErrs []error
	// stalled has the runs, Rollouts and kinds that must wait, and are left alone for the rest of this call.
	stalled map[string]bool
	// filled has the objects that this call has planned and not yet tried to create, by name.
	filled map[string]*unstructured.Unstructured
}

// Advance goes as far as it can without waiting. It returns when time alone will allow more, if ever.
func (m *Machine) Advance(ctx context.Context) (requeueAt time.Time, err error) {
	m.stored, m.status = &m.Trigger.Status, m.Trigger.Status.DeepCopy()
	m.stalled, m.filled = map[string]bool{}, map[string]*unstructured.Unstructured{}
	for first := true; ; first = false {
		m.observe(ctx)
		m.startRuns()
		m.eachRun(ctx, m.prepare)
		m.setConditions()
		m.trimStatus()
		if equality.Semantic.DeepEqual(m.stored, m.status) {
			if !first {
				return m.requeueAt, errors.Join(m.transientErrs...)
			}
		} else if err := m.store(ctx); err != nil {
			return time.Time{}, err
		}
		m.eachRun(ctx, m.perform)
		m.deleteExpired(ctx)
	}
}

func (m *Machine) store(ctx context.Context) error {
	// An evaluation that the end of ctx cut short must not go down as a failure.
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := m.Client.Store(ctx, m.status, m.notices); err != nil {
		return err
	}
	m.stored, m.notices = m.status.DeepCopy(), nil
	return nil
}

func (m *Machine) eachRun(ctx context.Context, advance func(context.Context, *v1alpha1.TriggerRun)) {
	for i := len(m.status.Runs) - 1; i >= 0 && m.canAct(); i-- {
		if run := &m.status.Runs[i]; run.Phase == v1alpha1.TriggerRunning && !m.stalled[run.ID] {
			advance(ctx, run)
		}
	}
}

func (m *Machine) canAct() bool { return m.Program.Err == nil && m.AccountAllowed }

// stall leaves a run, a Rollout or a kind alone after an error that may pass.
func (m *Machine) stall(key string, err error) {
	m.transientErrs, m.stalled[key] = append(m.transientErrs, err), true
}

func (m *Machine) requeueBy(at time.Time) {
	if m.requeueAt.IsZero() || at.Before(m.requeueAt) {
		m.requeueAt = at
	}
}

func (m *Machine) warn(reason, format string, args ...any) {
	m.notices = append(m.notices, Notice{Reason: reason, Message: shorten(fmt.Sprintf(format, args...)), Warning: true})
}
