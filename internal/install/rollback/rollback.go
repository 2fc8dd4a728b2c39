// Package rollback decides when a change is taken back, and when it is tried again. It is pure.
//
// A rolling update keeps the old pod while the new one cannot start. That leaves two gaps. The plugin ConfigMap and the
// roles have fixed names, so the old pod meets their new content when it restarts. And a new pod that starts may still
// not serve. What it takes to go back is kept in the RolloutManager's status, and stored before it is acted on.
package rollback

import (
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/serving"
)

// Each try puts the doubtful list in front of the old pod for some seconds, so tries are rare.
const (
	firstBackoff   = 30 * time.Second
	longestBackoff = 10 * time.Minute
	maxDoublings   = 5
)

// Change is what the present spec wants.
type Change struct {
	Generation int64
	// Template and Plugins are the digests in its pod template.
	Template, Plugins string
	RBAC              *v1alpha1.RBACSpec
}

// reachesOldPods reports whether the change has a plugin list or rights other than the fallback's.
func (c Change) reachesOldPods(fallback *v1alpha1.LastGood) bool {
	// An empty list of providers is not the same as none, which Kubernetes' semantic equality would take it for.
	return render.PluginDigest(fallback.Plugins) != c.Plugins ||
		(fallback.RBAC != nil && !reflect.DeepEqual(fallback.RBAC, c.RBAC))
}

// Condemns reports whether an observation is reason to leave a template for good. Silence is none if the template has
// served before, since a leader can freeze or lose its Lease for reasons of its node.
func (h History) Condemns(template string, seen Observation) bool {
	failure := seen.Verdict.Failure
	return failure.Is(serving.Crashes, template) || (failure.Is(serving.Silent, template) && !h.startsWith(template))
}

// Next returns the state that follows previous. It is nil unless this very change has failed.
func Next(previous *v1alpha1.Rollback, change Change, history History, seen Observation) *v1alpha1.Rollback {
	fallback, failure := history.FallbackFor(change.Template), seen.Verdict.Failure
	if fallback == nil {
		return nil
	}
	if previous != nil && (previous.Generation != change.Generation || previous.Template != change.Template) {
		previous = nil
	}
	hasServed := history.startsWith(change.Template)
	serves := hasServed && seen.Verdict.Serves && seen.Verdict.Leader.Pod.Digest == change.Template
	if previous.IsInForce() && !serves {
		return retryIfDue(previous, seen)
	}

	next := v1alpha1.Rollback{Generation: change.Generation, Template: change.Template}
	if previous != nil {
		next.Failures, next.Cause = previous.Failures, previous.Cause
	}
	problem, _ := seen.Controller.Trouble(seen.Now)
	switch {
	case history.Condemns(change.Template, seen):
		next.Cause, next.Final = failure.Cause, true
	case previous != nil && previous.TryUntil != nil && seen.Now.Before(previous.TryUntil.Time) && !serves:
		return previous
	case failure.Is(serving.CannotStart, change.Template):
		next.Cause = failure.Cause
	case serves, hasServed && previous == nil:
		return nil
	case !change.reachesOldPods(fallback):
		return previous
	case problem != nil && seen.Controller.Deployment.Digest == change.Template:
		next.Cause = problem.Message
	case previous != nil && len(seen.Controller.Ready()) == 0:
		// The old pod is restarting in the middle of a try, and needs its list back.
	default:
		return previous
	}
	next.Failures++
	next.RetryAt = afterBackoff(next.Failures, seen.Now)
	return &next
}

// retryIfDue ends a rollback's wait, or returns it as it is.
func retryIfDue(previous *v1alpha1.Rollback, seen Observation) *v1alpha1.Rollback {
	verdict, failure := seen.Verdict, seen.Verdict.Failure
	// A silent fallback may only be slow, and another try would make it start over.
	fallbackFails := failure != nil && failure.Kind != serving.Silent && failure.Template != previous.Template &&
		!verdict.Serves && !verdict.InHandover
	// The failed pod must be gone, or its old trouble would end the next try at once.
	cleared := !slices.ContainsFunc(seen.Controller.Pods, func(pod *observed.Object) bool {
		return pod.Pod.Digest == previous.Template && !pod.Deleting
	})
	retry := *previous
	retry.RetryAt, retry.Final = nil, false
	switch {
	case seen.Now.Before(previous.RetryAt.Time):
		return previous
	case fallbackFails:
		// There is no pod left to protect, so the two configurations take turns until one of them serves.
		retry.TryUntil = afterBackoff(previous.Failures+1, seen.Now)
		return &retry
	case !previous.Final && cleared && len(seen.Controller.Ready()) > 0:
		return &retry
	default:
		return previous
	}
}

func afterBackoff(failures int32, now time.Time) *metav1.Time {
	backoff := min(firstBackoff<<min(max(failures-1, 0), maxDoublings), longestBackoff)
	return new(metav1.NewTime(now.Add(backoff)).Rfc3339Copy())
}
