package set

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	installstatus "github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// A verdict is a set's phase, and why.
type verdict struct {
	phase           v1alpha1.SetPhase
	reason, message string
}

// Refuse returns the decision for a set that writes nothing. Only its last completed template is kept.
func Refuse(set *Set, reason string, cause error, now time.Time) Decision {
	kept := v1alpha1.RolloutManagerSetStatus{
		LastCompleted: set.Status.LastCompleted, LastCompletedFailed: set.Status.LastCompletedFailed,
	}
	return Decision{Status: withPhase(set, kept, verdict{v1alpha1.SetHalted, reason, cause.Error()}, now)}
}

func (c *change) status() v1alpha1.RolloutManagerSetStatus {
	status := v1alpha1.RolloutManagerSetStatus{
		Summary: &v1alpha1.SetSummary{}, LastCompleted: c.Set.Status.LastCompleted,
		LastCompletedFailed: c.completed != nil && !c.joinable,
	}
	for _, m := range c.members() {
		cluster := v1alpha1.SetCluster{Name: m.name, Wave: m.wave.name, State: m.state, Message: m.message}
		if !m.since.IsZero() {
			cluster.Since = new(metav1.NewTime(m.since))
		}
		if m.hasFailed {
			cluster.FailedWith = c.digest.short()
		}
		// A join that is refused would otherwise come first in every reconcile, and keep a correction from all clusters.
		status.LastCompletedFailed = status.LastCompletedFailed || (m.joining && c.Refused[m.name] != nil)
		status.Summary.Total++
		if m.updated {
			status.Summary.Updated++
		}
		if m.manager != nil {
			cluster.Version, cluster.Generation = m.manager.Version, m.manager.Generation
			if m.manager.Phase == v1alpha1.PhaseAvailable {
				status.Summary.Ready++
			}
		}
		status.Clusters = append(status.Clusters, cluster)
	}
	// A template that no cluster has run has not completed, or the first clusters to join would all get it at once.
	if c.openWave() == nil && c.first(v1alpha1.ClusterReady) != nil {
		status.LastCompleted = &runtime.RawExtension{Raw: encode(c.template)}
		status.LastCompletedFailed = c.isUndone(c.digest)
	}
	return withPhase(c.Set, status, c.verdict(), c.Now)
}

func (c *change) verdict() verdict {
	const skip = "label its Secret " + v1alpha1.LabelSkip + "=true"
	if failed := c.first(v1alpha1.ClusterFailed); failed != nil {
		return verdict{v1alpha1.SetHalted, v1alpha1.SetReasonClusterFailed, fmt.Sprintf(
			"%s in the wave %s has failed: %s. To go on, correct that or the template, or %s",
			failed.name, failed.wave.name, failed.message, skip)}
	}
	for _, m := range c.members() {
		if m.state == v1alpha1.ClusterUnreachable && !c.Now.Before(m.until) {
			return verdict{v1alpha1.SetHalted, v1alpha1.RolloutManagerReasonHostClusterUnreachable, fmt.Sprintf(
				"%s in the wave %s is unreachable: %s. To go on without it, %s",
				m.name, m.wave.name, m.message, skip)}
		}
	}

	progressing := func(format string, args ...any) verdict {
		return verdict{v1alpha1.SetProgressing, v1alpha1.RolloutManagerReasonProgressing, fmt.Sprintf(format, args...)}
	}
	switch open, silent := c.openWave(), c.first(v1alpha1.ClusterUnreachable); {
	case len(c.members()) == 0:
		return verdict{v1alpha1.SetAvailable, v1alpha1.SetReasonNoClusters,
			"spec.clusterSelector matches no Secret in this namespace; add a cluster with manager join"}
	case open == nil:
		return verdict{v1alpha1.SetAvailable, v1alpha1.RolloutManagerReasonSuccess, c.exceptions()}
	case c.Set.Spec.Suspend:
		return verdict{v1alpha1.SetProgressing, v1alpha1.RolloutManagerReasonSuspended,
			"spec.suspend holds the set in the wave " + open.name}
	case silent != nil:
		return progressing("waiting for %s to answer", silent.name)
	default:
		return progressing("the wave %s %s", open.name, open.progress())
	}
}

// exceptions names what keeps a set that is Available from running the same everywhere.
func (c *change) exceptions() string {
	for _, m := range c.members() {
		if m.state == v1alpha1.ClusterReady && m.message != "" {
			return fmt.Sprintf("on %s, %s", m.name, m.message)
		}
	}
	if skipped := c.first(v1alpha1.ClusterSkipped); skipped != nil {
		return "some clusters are skipped, such as " + skipped.name
	}
	return ""
}

func (w *wave) progress() string {
	var soakEnd time.Time
	through := 0
	for _, m := range w.members {
		if m.needsNoChange() {
			through++
		}
		if m.state == v1alpha1.ClusterSoaking && m.until.After(soakEnd) {
			soakEnd = m.until
		}
	}
	if through == len(w.members) {
		return "soaks until " + soakEnd.UTC().Format(time.RFC3339)
	}
	return fmt.Sprintf("has %d of %d clusters ready with the template", through, len(w.members))
}

// withPhase completes a status with the phase and the conditions that kstatus reads.
func withPhase(
	set *Set, status v1alpha1.RolloutManagerSetStatus, v verdict, now time.Time,
) v1alpha1.RolloutManagerSetStatus {
	status.ObservedGeneration, status.Phase = set.Generation, v.phase
	status.Conditions = slices.Clone(set.Status.Conditions)
	report := func(kind string, holds bool, reason, message string) {
		condition := metav1.Condition{
			Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: installstatus.Shorten(message),
			ObservedGeneration: set.Generation, LastTransitionTime: metav1.NewTime(now),
		}
		if holds {
			condition.Status = metav1.ConditionTrue
		}
		if holds || kind == v1alpha1.ConditionReady {
			meta.SetStatusCondition(&status.Conditions, condition)
		} else {
			meta.RemoveStatusCondition(&status.Conditions, kind)
		}
	}
	report(v1alpha1.ConditionReady, v.phase == v1alpha1.SetAvailable, v.reason, v.message)
	report(v1alpha1.ConditionReconciling, v.phase == v1alpha1.SetProgressing, v.reason, v.message)
	report(v1alpha1.ConditionStalled, v.phase == v1alpha1.SetHalted, v.reason, v.message)
	report(v1alpha1.ConditionSuspended, set.Spec.Suspend, v1alpha1.RolloutManagerReasonSuspended,
		"spec.suspend is true, so no RolloutManager is written")
	return status
}
