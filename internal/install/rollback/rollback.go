// Package rollback decides when a plugin change is taken back, and when it is tried again. It is pure.
//
// A rolling update protects the old pod from a bad template, but not from a bad plugin list: the
// ConfigMap has a fixed name, and the old pod reads it when it restarts. What it takes to go back is
// kept in the RolloutManager's status, and stored before it is acted on.
package rollback

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// Each try puts the doubtful list in front of the old pod for some seconds, so tries are rare.
const (
	firstBackoff   = 30 * time.Second
	longestBackoff = 10 * time.Minute
	maxDoublings   = 5
)

// LastGood returns the newest configuration that is known to start. plugins are the live ConfigMap's keys.
func LastGood(before *v1alpha1.LastGood, running observed.Controller, plugins map[string]string) *v1alpha1.LastGood {
	serving := running.Serving()
	if len(serving) == 0 {
		return before
	}
	pod := serving[0].Pod
	mixed := slices.ContainsFunc(serving, func(o *observed.Object) bool { return o.Pod.ReplicaSet != pod.ReplicaSet })
	// A pod that another operator made does not say what it loaded. Until we write, that is the live list.
	loadedLiveList := pod.Plugins == render.PluginDigest(plugins) || (pod.Digest == "" && before == nil)
	if mixed || !loadedLiveList {
		return before
	}
	next := &v1alpha1.LastGood{
		ReplicaSet: pod.ReplicaSet, Template: pod.Digest, Image: pod.Image, Plugins: maps.Clone(plugins),
	}
	if running.Deployment.Complete() {
		next.Replicas = running.Deployment.Wanted
	} else if before != nil {
		next.Replicas = before.Replicas
	}
	return next
}

// Change is what the present spec wants.
type Change struct {
	Generation int64
	// Template and Plugins are the digests in its pod template.
	Template, Plugins string
}

// Unproven reports whether the change has a plugin list other than the last good one.
func (c Change) Unproven(lastGood *v1alpha1.LastGood) bool {
	return lastGood != nil && render.PluginDigest(lastGood.Plugins) != c.Plugins
}

// Next returns the state that follows previous. It is nil unless this very change has failed.
func Next(previous *v1alpha1.Rollback, change Change, lastGood *v1alpha1.LastGood, controller observed.Controller,
	now time.Time,
) *v1alpha1.Rollback {
	if !change.Unproven(lastGood) {
		return nil
	}
	if previous != nil && (previous.Generation != change.Generation || previous.Template != change.Template) {
		previous = nil
	}
	serving := len(controller.Serving()) > 0

	if previous.IsInForce() {
		// The failed pod must be gone, or its old trouble would end the next try at once.
		cleared := !slices.ContainsFunc(controller.Pods, func(pod *observed.Object) bool {
			return pod.Pod.Digest == change.Template && !pod.Deleting
		})
		if now.Before(previous.RetryAt.Time) || !serving || !cleared {
			return previous
		}
		retrying := *previous
		retrying.RetryAt = nil
		return &retrying
	}

	next := v1alpha1.Rollback{Generation: change.Generation, Template: change.Template}
	if previous != nil {
		next = *previous
	}
	problem, _ := controller.Trouble(now)
	switch {
	case problem != nil && controller.Deployment.Digest == change.Template:
		next.Cause = problem.Message
	case previous != nil && !serving:
		// The old pod is restarting in the middle of a try, and needs its list back.
	default:
		return previous
	}
	next.Failures++
	backoff := min(firstBackoff<<min(max(next.Failures-1, 0), maxDoublings), longestBackoff)
	next.RetryAt = new(metav1.NewTime(now.Add(backoff)).Rfc3339Copy())
	return &next
}
