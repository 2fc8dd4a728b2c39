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

const defaultTimeout = time.Hour

type outcome struct {
	succeeded, failed bool
	// detail is the object's own message about a failure.
	detail string
	// evalErr is why a condition could not be evaluated, which is usual while the status is still empty.
	evalErr error
}

var defaultOutcomes = map[schema.GroupKind]func(*unstructured.Unstructured) outcome{
	{Group: "batch", Kind: "Job"}:            jobOutcome,
	{Kind: "Pod"}:                            byPhase("Succeeded", "Failed"),
	{Group: "argoproj.io", Kind: "Workflow"}: byPhase("Succeeded", "Failed", "Error"),
	{Group: "argoproj.io", Kind: "AnalysisRun"}: byPhase(rollout.AnalysisSuccessful,
		rollout.AnalysisFailed, rollout.AnalysisError, rollout.AnalysisInconclusive),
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
	case o.failed:
		return Terminalf("%s failed: %s", name, o.detail)
	case o.succeeded:
		s.end(v1alpha1.TriggerSucceeded, name+" succeeded")
	case seen.Gone:
		return Terminalf("%s was deleted before its result was seen", name)
	case m.Now().Before(deadline):
		m.waitUntil(deadline, s, shorten("waiting for "+name+hint))
	case wait.ContinueOnTimeout:
		s.end(v1alpha1.TriggerSucceeded, fmt.Sprintf("%s timed out after %s, which continueOnTimeout allows", name, timeout))
	default:
		return Terminalf("%s timed out after %s%s", name, timeout, hint)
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
