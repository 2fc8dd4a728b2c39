package overview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
)

// These are the phases of a trigger's row, beside Failed, Running, Pending and Unknown.
const (
	phaseStuck     = "Stuck"
	phaseNotReady  = "NotReady"
	phaseUnmatched = "Unmatched"
	phaseSuspended = "Suspended"
	phaseReady     = "Ready"
)

// Trigger is a RolloutTrigger.
type Trigger struct {
	Row
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
	// Waiting counts the runs that may not start yet.
	Waiting int `json:"waiting,omitempty"`
	// Run is the one that the phase is about, or else the latest.
	Run *Run `json:"run,omitempty"`
}

// Run names a run of a trigger.
type Run struct {
	ID       string `json:"id"`
	Rollout  string `json:"rollout"`
	Revision int64  `json:"revision"`
}

// ReadTrigger gives a trigger the phase of its worst run, or else of its conditions.
func ReadTrigger(object *unstructured.Unstructured) *Trigger {
	status, err := statusOf[v1alpha1.RolloutTriggerStatus](object)
	phase, message, at := triggerPhase(status)
	switch {
	case err != nil:
		phase, message = fleet.PhaseUnknown, err.Error()
	case status.ObservedGeneration < object.GetGeneration():
		phase, message = string(v1alpha1.PhasePending), notSeenYet
	}
	t := &Trigger{
		Row:       newRow(object.GetNamespace(), object.GetName(), phase, message),
		Succeeded: status.Succeeded, Failed: status.Failed, Waiting: len(status.Waiting),
	}
	if len(status.Runs) > 0 {
		run := status.Runs[at]
		t.Run = &Run{ID: clean(run.ID), Rollout: clean(run.Rollout), Revision: run.Revision}
	}
	return t
}

// triggerPhase also returns the index of the run that it speaks of.
func triggerPhase(status v1alpha1.RolloutTriggerStatus) (phase, message string, at int) {
	notReady := messageIf(status.Conditions, v1alpha1.ConditionReady, metav1.ConditionFalse)
	ready := cmp.Or(meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady), &metav1.Condition{})
	isHalted := ready.Reason == v1alpha1.RolloutManagerReasonInvalidSpec ||
		ready.Reason == v1alpha1.TriggerReasonAccountNotAllowed
	for i, run := range status.Runs {
		// A later run for the same Rollout has put a failure in the past.
		sameRollout := func(other v1alpha1.TriggerRun) bool { return other.Rollout == run.Rollout }
		switch {
		case isRunning(run) && isHalted:
			return phaseStuck, notReady, i
		case isRunning(run) && isStuck(run):
			return phaseStuck, doing(run), i
		case run.Phase == v1alpha1.TriggerFailed && !slices.ContainsFunc(status.Runs[:i], sameRollout):
			return string(v1alpha1.TriggerFailed), run.Message, i
		}
	}
	unmatched := messageIf(status.Conditions, v1alpha1.ConditionMatching, metav1.ConditionFalse)
	suspended := messageIf(status.Conditions, v1alpha1.ConditionSuspended, metav1.ConditionTrue)
	running := slices.IndexFunc(status.Runs, isRunning)
	switch {
	case notReady != "":
		return phaseNotReady, notReady, 0
	case unmatched != "":
		return phaseUnmatched, unmatched, 0
	case suspended != "":
		return phaseSuspended, suspended, 0
	case running >= 0:
		return string(v1alpha1.TriggerRunning), doing(status.Runs[running]), running
	default:
		return phaseReady, "", 0
	}
}

func isRunning(run v1alpha1.TriggerRun) bool { return run.Phase == v1alpha1.TriggerRunning }

// isStuck reports whether a run waits for something else than its own object's result or its next try.
func isStuck(run v1alpha1.TriggerRun) bool {
	action := lastAction(run)
	waitsForRollout := action.Object == nil && strings.HasPrefix(action.Message, "waiting for")
	return action.Phase == v1alpha1.TriggerRunning && (action.TroubledSince != nil || action.TimedOut || waitsForRollout)
}

func doing(run v1alpha1.TriggerRun) string {
	if action := lastAction(run); action.Message != "" {
		return fmt.Sprintf("action %s: %s", action.Name, action.Message)
	}
	return ""
}

func lastAction(run v1alpha1.TriggerRun) (none v1alpha1.TriggerActionStatus) {
	if len(run.Actions) == 0 {
		return none
	}
	return run.Actions[len(run.Actions)-1]
}
