package webhook

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
)

// Registration says whether the webhook's configuration exists. Pins are made only while it does, and it stays until
// they are taken out, so that a restarted operator learns from one request whether any are left.
type Registration int

// These are the values of Registration.
const (
	Unknown Registration = iota
	Absent
	Present
)

// Reach is the namespaces whose ReplicaSets the webhook sees.
type Reach struct {
	Cluster bool
	// Namespaces are those of the RolloutManagers that pin config, sorted.
	Namespaces []string
}

// State is what the leader knows of the webhook.
type State struct {
	Registration Registration
	// Checked has the namespaces that pinned at the last check. A restart alone causes none.
	Checked []string
	// Problem is what that check found, or "".
	Problem string
}

func pinningManagers(ctx context.Context, store *stored.Store) ([]*stored.RolloutManager, error) {
	managers, err := store.ListReloading(ctx)
	return slices.DeleteFunc(managers, func(m *stored.RolloutManager) bool { return !m.Status.Reload.Pins() }), err
}

// isWanted is for informer.OnDemand. Its list fails only once ctx has ended.
func isWanted(ctx context.Context, store *stored.Store) func() bool {
	return func() bool {
		managers, _ := pinningManagers(ctx, store)
		return len(managers) > 0
	}
}

func reachOf(managers []*stored.RolloutManager) Reach {
	var reach Reach
	for _, manager := range managers {
		reach.Cluster = reach.Cluster || manager.Status.Reload.Scope == v1alpha1.ScopeCluster
		reach.Namespaces = append(reach.Namespaces, manager.Namespace)
	}
	reach.Namespaces = slices.Compact(slices.Sorted(slices.Values(reach.Namespaces)))
	return reach
}

// State returns the present state.
func (r *Reconciler) State() State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

// Subscribe has notify called now, and after each change of the state.
func (r *Reconciler) Subscribe(notify func()) {
	r.mu.Lock()
	r.subscribers = append(r.subscribers, notify)
	r.mu.Unlock()
	notify()
}

func (r *Reconciler) update(change func(*State)) {
	r.mu.Lock()
	before := r.state
	change(&r.state)
	isSame, subscribers := reflect.DeepEqual(before, r.state), r.subscribers
	r.mu.Unlock()
	if isSame {
		return
	}
	for _, notify := range subscribers {
		notify()
	}
}

// RequestCheck has the webhook checked, unless it has answered since the given time.
func (r *Reconciler) RequestCheck(since time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.checkRequestedAt.IsZero() && since.After(r.answeredAt) {
		r.checkRequestedAt = time.Now()
		r.queue.Add(theWebhook)
	}
}

// IsStarting reports whether a revision had better wait, because the API server may not reach a new operator yet. That
// lasts no longer than patience.
func (r *Reconciler) IsStarting() bool {
	isStarting := len(r.State().Checked) == 0
	if isStarting {
		r.RequestCheck(time.Now())
	}
	return isStarting
}
