package rollback

import (
	"cmp"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/serving"
)

const (
	// maxOnProbation keeps the running configuration and the one before it, which is where a rollback goes first.
	maxOnProbation = 2
	// maxPluginBytes is the room that the largest spec leaves in etcd for the plugin lists of all entries.
	maxPluginBytes = 128 << 10
)

// History lists the configurations that have served, newest first. The last is status.lastGood, and the others are on
// probation.
type History []v1alpha1.LastGood

// HistoryOf returns the history in a status.
func HistoryOf(status *v1alpha1.RolloutManagerStatus) History {
	if status.LastGood == nil {
		return nil
	}
	return append(slices.Clone(status.Probation), *status.LastGood)
}

// StoreIn puts the history into a status. An empty one changes nothing.
func (h History) StoreIn(status *v1alpha1.RolloutManagerStatus) {
	if last := len(h) - 1; last >= 0 {
		status.Probation, status.LastGood = h[:last], &h[last]
	}
}

// Newest returns the configuration that served last, or nil.
func (h History) Newest() *v1alpha1.LastGood {
	if len(h) == 0 {
		return nil
	}
	return &h[0]
}

// FallbackFor returns what to go back to if a template fails, or nil if that template is no change.
func (h History) FallbackFor(template string) *v1alpha1.LastGood {
	if h.startsWith(template) {
		return h[1:].Newest()
	}
	return h.Newest()
}

func (h History) startsWith(template string) bool {
	return len(h) > 0 && h[0].Template == template
}

func (h History) index(template string) int {
	return slices.IndexFunc(h, func(entry v1alpha1.LastGood) bool { return entry.Template == template })
}

// Observation is what a reconcile has found out about the controller.
type Observation struct {
	Controller observed.Controller
	Verdict    serving.Verdict
	// Plugins are the live ConfigMap's keys.
	Plugins map[string]string
	Now     time.Time
}

// Record returns the history that follows from an observation.
func (h History) Record(seen Observation) History {
	h = slices.Clone(h)
	if failure := seen.Verdict.Failure; failure != nil && failure.Kind == serving.Crashes {
		// The last entry stays, since a poor fallback is better than none.
		if i := h.index(failure.Template); i >= 0 && i < len(h)-1 {
			return slices.Delete(h, i, i+1)
		}
		return h
	}
	entry := h.served(seen)
	if entry == nil {
		return h
	}
	h = h.with(*entry, seen.Now)
	if end := h.ProbationEnd(seen.Controller); !end.IsZero() && !seen.Now.Before(end) {
		h[0].ServedAt = nil
		return h[:1]
	}
	return h
}

// with returns the history in which a configuration is the newest.
func (h History) with(entry v1alpha1.LastGood, now time.Time) History {
	if i := h.index(entry.Template); i >= 0 {
		entry.RBAC, entry.ServedAt, entry.Replicas = h[i].RBAC, h[i].ServedAt, cmp.Or(entry.Replicas, h[i].Replicas)
		return slices.Concat(History{entry}, h[i+1:])
	}
	// A first install has nothing to go back to. Nor has one that gives up its ClusterRole by serving without it.
	if len(h) == 0 || (entry.Scope == v1alpha1.ScopeNamespace && h[0].Scope == v1alpha1.ScopeCluster) {
		return History{entry}
	}
	entry.Replicas = cmp.Or(entry.Replicas, h[0].Replicas)
	last := len(h) - 1
	next := slices.Concat(History{entry}, h[:min(last, maxOnProbation-1)], h[last:])
	if next.pluginBytes() > maxPluginBytes {
		return History{entry}
	}
	next[0].ServedAt = new(metav1.NewTime(now).Rfc3339Copy())
	return next
}

func (h History) pluginBytes() (total int) {
	for _, entry := range h {
		for _, list := range entry.Plugins {
			total += len(list)
		}
	}
	return total
}

// served returns the configuration that has been proven to serve, or nil.
func (h History) served(seen Observation) *v1alpha1.LastGood {
	entry := readyConfiguration(seen.Controller, seen.Plugins)
	if entry == nil || !seen.Verdict.Serves || seen.Verdict.Leader.Pod.ReplicaSet != entry.ReplicaSet ||
		seen.Verdict.Leader.Pod.Plugins != render.PluginDigest(seen.Plugins) {
		return nil
	}
	// A template that is on its way out, as after a rollback, gets no new entry.
	if len(h) > 0 && entry.Template != seen.Controller.Deployment.Digest {
		return nil
	}
	return entry
}

// Inherit returns the history of a controller that is being taken over, and so is about to be replaced unproven.
// plugins are the live ConfigMap's keys.
func Inherit(controller observed.Controller, plugins map[string]string) History {
	entry := readyConfiguration(controller, plugins)
	// A pod that another operator made does not say which list it loaded. Until we write, that is the live one.
	if entry == nil || (entry.Template != "" && controller.Ready()[0].Pod.Plugins != render.PluginDigest(plugins)) {
		return nil
	}
	return History{*entry}
}

// readyConfiguration describes the ready pods, or returns nil unless they are of one ReplicaSet.
func readyConfiguration(controller observed.Controller, plugins map[string]string) *v1alpha1.LastGood {
	ready, deployment := controller.Ready(), controller.Deployment
	ofAnotherSet := func(pod *observed.Object) bool { return pod.Pod.ReplicaSet != ready[0].Pod.ReplicaSet }
	if len(ready) == 0 || slices.ContainsFunc(ready, ofAnotherSet) {
		return nil
	}
	pod := ready[0].Pod
	entry := &v1alpha1.LastGood{
		ReplicaSet: pod.ReplicaSet, Template: pod.Digest, Image: pod.Image, Plugins: maps.Clone(plugins),
		Scope: v1alpha1.ScopeCluster,
	}
	if pod.Namespaced {
		entry.Scope = v1alpha1.ScopeNamespace
	}
	if deployment.Complete() {
		entry.Replicas = deployment.Wanted
	}
	return entry
}

// ProbationEnd returns when the newest entry becomes the last good one, or zero if it is. Each new container starts
// the time anew, for whatever reason it is new, so a template that has never stayed up never gets there.
func (h History) ProbationEnd(controller observed.Controller) time.Time {
	if len(h) < 2 || h[0].ServedAt == nil {
		return time.Time{}
	}
	start := h[0].ServedAt.Time
	for _, pod := range controller.Pods {
		if pod.Pod.Digest == h[0].Template && pod.Pod.StartedAt.After(start) {
			start = pod.Pod.StartedAt
		}
	}
	return start.Add(serving.Probation)
}

// WithRights notes a spec's rights if its template is the one that serves. A change of rights alone replaces no pod.
func (h History) WithRights(change Change) History {
	if !h.startsWith(change.Template) {
		return h
	}
	h = slices.Clone(h)
	h[0].RBAC = change.RBAC
	return h
}
