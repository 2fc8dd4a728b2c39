package fleet

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"
	"unique"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

const (
	defaultStaleAfter = 2 * time.Minute
	maxListed         = 50
)

// Cluster is a member of a fleet. On the hub it is the namespace that its agent writes to.
type Cluster struct {
	Name   string
	Labels labels.Set
	// RenewedAt is when its last heartbeat came, by the hub's clock. It is zero if none ever did.
	RenewedAt time.Time
	// Workloads returns its reports in a stable order. It is called only if the cluster is selected.
	Workloads func() []*Workload
}

// StaleAfter returns how long a cluster of this fleet may be silent.
func StaleAfter(spec *v1alpha1.RolloutFleetSpec) time.Duration {
	return cmp.Or(spec.StaleAfter, &metav1.Duration{Duration: defaultStaleAfter}).Duration
}

// Summarize returns a fleet's status, and the time at which the next cluster goes stale without a heartbeat, or zero.
// The clusters must be sorted by name.
func Summarize(
	fleet *v1alpha1.RolloutFleet, clusters []Cluster, now time.Time,
) (status v1alpha1.RolloutFleetStatus, expires time.Time) {
	clusterSelector, selector, err := selectorsOf(&fleet.Spec)
	status = statusOf(fleet, err, now)
	if err != nil {
		return status, expires
	}
	t := tally{
		selector: selector, matches: map[unique.Handle[string]]bool{}, counts: map[string]int32{},
		listed: map[string][]v1alpha1.FleetWorkload{},
	}
	summary := &v1alpha1.FleetSummary{}
	for _, cluster := range clusters {
		if !clusterSelector.Matches(cluster.Labels) {
			continue
		}
		summary.Clusters++
		deadline := cluster.RenewedAt.Add(StaleAfter(&fleet.Spec))
		stale := !now.Before(deadline)
		if stale {
			summary.StaleClusters++
			if len(status.StaleClusters) < maxListed {
				status.StaleClusters = append(status.StaleClusters, cluster.Name)
			}
		} else if expires.IsZero() || deadline.Before(expires) {
			expires = deadline
		}
		for _, workload := range cluster.Workloads() {
			t.add(cluster.Name, stale, workload)
		}
	}

	summary.Healthy = t.counts[rollout.PhaseHealthy]
	summary.Progressing = t.counts[rollout.PhaseProgressing]
	summary.Paused = t.counts[rollout.PhasePaused]
	summary.Degraded = t.counts[rollout.PhaseDegraded]
	summary.Unknown = t.counts[PhaseUnknown]
	for _, phase := range worstFirst {
		summary.Total += t.counts[phase]
		status.Attention = append(status.Attention, t.listed[phase]...)
	}
	status.Summary = summary
	status.Attention = status.Attention[:min(len(status.Attention), maxListed)]
	return status, expires
}

type tally struct {
	selector labels.Selector
	matches  map[unique.Handle[string]]bool
	// counts and listed are by phase.
	counts map[string]int32
	listed map[string][]v1alpha1.FleetWorkload
}

func (t *tally) add(cluster string, stale bool, w *Workload) {
	matches, known := t.matches[w.labels]
	if !known {
		matches = t.selector.Empty() || t.selector.Matches(w.Labels())
		t.matches[w.labels] = matches
	}
	if !matches {
		return
	}
	phase, message := w.Phase, w.Message
	if stale {
		phase, message = PhaseUnknown, "the cluster is silent; it last reported "+w.Phase
	}
	t.counts[phase]++
	if phase != rollout.PhaseHealthy && len(t.listed[phase]) < maxListed {
		t.listed[phase] = append(t.listed[phase], v1alpha1.FleetWorkload{
			Cluster: cluster, Kind: w.Kind, Namespace: w.Namespace, Name: w.Name, Phase: phase, Message: message,
		})
	}
}

func selectorsOf(spec *v1alpha1.RolloutFleetSpec) (clusters, workloads labels.Selector, err error) {
	clusters, err = metav1.LabelSelectorAsSelector(&spec.ClusterSelector)
	if err != nil {
		return nil, nil, fmt.Errorf("spec.clusterSelector: %w", err)
	}
	workloads, err = metav1.LabelSelectorAsSelector(cmp.Or(spec.Selector, &metav1.LabelSelector{}))
	if err != nil {
		return nil, nil, fmt.Errorf("spec.selector: %w", err)
	}
	return clusters, workloads, nil
}

func statusOf(fleet *v1alpha1.RolloutFleet, invalid error, now time.Time) v1alpha1.RolloutFleetStatus {
	status := v1alpha1.RolloutFleetStatus{
		ObservedGeneration: fleet.Generation, Conditions: slices.Clone(fleet.Status.Conditions),
	}
	condition := metav1.Condition{
		Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue, Reason: v1alpha1.RolloutManagerReasonSuccess,
		Message: "the summary follows the reports", ObservedGeneration: fleet.Generation,
		LastTransitionTime: metav1.NewTime(now),
	}
	if invalid == nil {
		meta.SetStatusCondition(&status.Conditions, condition)
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionStalled)
		return status
	}
	condition.Status, condition.Reason = metav1.ConditionFalse, v1alpha1.RolloutManagerReasonInvalidSpec
	condition.Message = printable.Cut(invalid.Error(), maxMessageBytes)
	meta.SetStatusCondition(&status.Conditions, condition)
	condition.Type, condition.Status = v1alpha1.ConditionStalled, metav1.ConditionTrue
	meta.SetStatusCondition(&status.Conditions, condition)
	return status
}

// Heartbeat is an agent's Lease. The time that the agent wrote into it is only compared for equality,
// since its clock may be anywhere.
type Heartbeat struct {
	// RenewedAt is when the Lease was last renewed, by the hub's clock.
	RenewedAt time.Time
	renewal   string
}

// ReadHeartbeat takes the time at which the API server last saw the Lease renewed, so that a restart of
// the operator does not revive a silent cluster.
func ReadHeartbeat(lease *unstructured.Unstructured, now time.Time) *Heartbeat {
	renewal, _, _ := unstructured.NestedString(lease.Object, "spec", "renewTime")
	if renewal == "" {
		// An agent claims its Lease before it has written any report.
		return &Heartbeat{}
	}
	h := &Heartbeat{RenewedAt: lease.GetCreationTimestamp().Time, renewal: renewal}
	for _, entry := range lease.GetManagedFields() {
		renews := entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:renewTime"`))
		if renews && entry.Time != nil && entry.Time.After(h.RenewedAt) {
			h.RenewedAt = entry.Time.Time
		}
	}
	// The times in managedFields are cut to whole seconds, so the renewal may be up to a second later.
	h.RenewedAt = h.RenewedAt.Add(time.Second)
	if h.RenewedAt.After(now) {
		h.RenewedAt = now
	}
	return h
}

// Inherit counts a change that arrived at the given time as a heartbeat, if it renewed the Lease.
func (h *Heartbeat) Inherit(before *Heartbeat, now time.Time) {
	h.RenewedAt = before.RenewedAt
	if h.renewal != before.renewal {
		h.RenewedAt = now
	}
}
