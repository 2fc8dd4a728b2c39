package trigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger/expression"
)

const (
	defaultTimeout = time.Hour
	// deletionTimeout is how long an object that has timed out may take to go. A pod's usual grace period is 30 seconds.
	deletionTimeout = 5 * time.Minute
)

type outcome struct {
	succeeded, failed bool
	// detail is the object's own message about a failure.
	detail string
	// evalErr is why a condition could not be evaluated, which is usual while the status is still empty.
	evalErr error
}

var defaultOutcomes = map[schema.GroupKind]func(*unstructured.Unstructured) outcome{
	{Group: "batch", Kind: "Job"}:               jobOutcome,
	{Kind: "Pod"}:                               byPhase("Succeeded", "Failed"),
	{Group: "argoproj.io", Kind: "Workflow"}:    byPhase("Succeeded", "Failed", "Error"),
	{Group: "argoproj.io", Kind: "AnalysisRun"}: analysisOutcome,
}

// analysisOutcome does not take one that was told to stop as passed, although its phase is then Successful.
func analysisOutcome(object *unstructured.Unstructured) outcome {
	o := byPhase(rollout.AnalysisSuccessful, rollout.AnalysisFailed, rollout.AnalysisError,
		rollout.AnalysisInconclusive)(object)
	if stopped, _, _ := unstructured.NestedBool(object.Object, "spec", "terminate"); stopped && o.succeeded {
		return outcome{failed: true, detail: "it was terminated before it had a result"}
	}
	return o
}

func byPhase(good string, bad ...string) func(*unstructured.Unstructured) outcome {
	return func(object *unstructured.Unstructured) outcome {
		phase, _, _ := unstructured.NestedString(object.Object, "status", "phase")
		message, _, _ := unstructured.NestedString(object.Object, "status", "message")
		detail := cmp.Or(message, "its phase is "+phase)
		return outcome{succeeded: phase == good, failed: slices.Contains(bad, phase), detail: detail}
	}
}

func jobOutcome(object *unstructured.Unstructured) (o outcome) {
	var job batchv1.Job
	o.evalErr = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &job)
	for _, condition := range job.Status.Conditions {
		if condition.Status == corev1.ConditionTrue && condition.Type == batchv1.JobFailed {
			o.failed, o.detail = true, cmp.Or(condition.Message, condition.Reason)
		}
		o.succeeded = o.succeeded || (condition.Status == corev1.ConditionTrue && condition.Type == batchv1.JobComplete)
	}
	return o
}

// await checks the object before the timeout, so that a result which came while the operator was down counts.
func (m *Machine) await(ctx context.Context, s step) error {
	name := describe(s.state.Object)
	wait := s.action.Wait
	if wait == nil {
		s.end(v1alpha1.TriggerSucceeded, "created "+name)
		return nil
	}
	seen := m.Client.Watch(*s.state.Object)
	if seen.Err != nil || seen == (WatchState{}) {
		return seen.Err
	}
	o, err := m.outcomeOf(ctx, s, seen.Object)
	if err != nil {
		return err
	}
	timeout := cmp.Or(wait.Timeout, &metav1.Duration{Duration: defaultTimeout}).Duration
	var hint string
	if o.evalErr != nil {
		hint = fmt.Sprintf(" (%s)", o.evalErr)
	}

	switch deadline := s.state.StartedAt.Add(timeout); {
	case s.state.TimedOut:
		return m.stop(ctx, s, seen, fmt.Sprintf("%s timed out after %s%s", name, timeout, hint))
	case o.failed:
		return Terminalf("%s failed: %s", name, m.explain(ctx, seen.Object, o.detail))
	case o.succeeded:
		s.end(v1alpha1.TriggerSucceeded, name+" succeeded")
	case seen.Gone:
		return Terminalf("%s was deleted before its result was seen", name)
	case m.Now().Before(deadline):
		m.waitUntil(deadline, s, shorten("waiting for "+name+hint))
	case wait.ContinueOnTimeout:
		s.end(v1alpha1.TriggerSucceeded, fmt.Sprintf("%s timed out after %s, which continueOnTimeout allows", name, timeout))
	default:
		// This is stored before the deletion, which would otherwise be taken for the cause after a crash.
		s.state.TimedOut = true
	}
	return nil
}

// stop deletes an object that has timed out, and fails the try once it is gone. One that stays gets no retry, which
// would run beside it.
func (m *Machine) stop(ctx context.Context, s step, seen WatchState, timedOut string) error {
	if seen.Gone {
		return Terminalf("%s, and was deleted", timedOut)
	}
	deleted := seen.Object.GetDeletionTimestamp()
	if deleted == nil {
		dependents := metav1.DeletePropagationBackground
		if job, isJob := asJob(seen.Object); isJob && job.Status.Active > 0 {
			dependents = metav1.DeletePropagationForeground
		}
		if err := m.Client.Delete(ctx, *s.state.Object, dependents); isTerminal(err) {
			m.giveUp(s, fmt.Errorf("%s, and could not be deleted: %w", timedOut, err))
			return nil
		} else if err != nil {
			return err
		}
		deleted = new(metav1.NewTime(m.Now()))
	}
	if deadline := deleted.Add(deletionTimeout); m.Now().Before(deadline) {
		m.waitUntil(deadline, s, shorten(timedOut+", and is being deleted"))
	} else {
		m.giveUp(s, fmt.Errorf("%s, and is still there %s after its deletion", timedOut, deletionTimeout))
	}
	return nil
}

func (m *Machine) outcomeOf(ctx context.Context, s step, object *unstructured.Unstructured) (o outcome, err error) {
	if object == nil {
		return o, nil
	}
	if byDefault := defaultOutcomes[object.GroupVersionKind().GroupKind()]; byDefault != nil {
		o = byDefault(object)
	}
	success, failure := s.action.success, s.action.failure
	uses := func(variable string) bool { return success.Uses(variable) || failure.Uses(variable) }
	values, err := m.valuesFor(ctx, s.run, uses)
	if err != nil {
		return o, err
	}
	values[expression.Object] = object.Object

	var successErr, failureErr error
	if success != nil {
		o.succeeded, successErr = success.IsTrue(ctx, values)
		// An object that meets wait.success has not failed, whatever the default for its kind says.
		o.failed = o.failed && !o.succeeded
	}
	if failure != nil {
		o.failed, failureErr = failure.IsTrue(ctx, values)
		o.detail = s.action.field + ".wait.failure is true"
	}
	for _, err := range []error{successErr, failureErr} {
		if errors.Is(err, expression.ErrTooCostly) {
			return o, TerminalError{err}
		}
	}
	o.evalErr = cmp.Or(successErr, failureErr, o.evalErr)
	return o, nil
}
