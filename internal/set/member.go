package set

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

const (
	// silenceGrace outlasts the restart of an API server.
	silenceGrace = time.Minute
	// progressDeadline outlasts a Deployment's own, after which a RolloutManager mostly names its failure itself.
	progressDeadline = 15 * time.Minute
)

// A member is a selected cluster.
type member struct {
	name string
	wave *wave
	// manager is nil if the set has no RolloutManager for it.
	manager *Manager
	// updated says that manager has the template, and joining that one is due with the template that completed.
	updated, joining bool
	// blocked says that its RolloutManager cannot be written, and hasFailed that it has failed with the template.
	blocked, hasFailed bool
	state              v1alpha1.ClusterState
	message            string
	// since is when the state began, and until is when time alone changes what it means. Either may be zero.
	since, until time.Time
}

func (m *member) isDone() bool {
	return m.state == v1alpha1.ClusterReady || m.state == v1alpha1.ClusterSkipped
}

// needsNoChange is isDone but for the soak.
func (m *member) needsNoChange() bool { return m.isDone() || m.state == v1alpha1.ClusterSoaking }

// isInTransit reports whether a cluster's install is being removed, or is about to be made by a join.
func (m *member) isInTransit() bool {
	return m.joining || (m.manager != nil && m.manager.DeletedAt != nil)
}

// A judge gives each cluster its state.
type judge struct {
	*change
	// soaked says that the template has been through every wave before.
	soaked bool
	// own has the set's RolloutManagers by their Secret, and taken has the names of all.
	own      map[string]*Manager
	taken    map[string]bool
	previous map[string]v1alpha1.SetCluster
}

func (c *change) newJudge() judge {
	j := judge{
		change: c, soaked: c.completed != nil && c.completed.digest() == c.digest,
		own: map[string]*Manager{}, taken: map[string]bool{}, previous: map[string]v1alpha1.SetCluster{},
	}
	for _, manager := range c.Managers {
		j.taken[manager.Name] = true
		// A RolloutManager of any name can be handed to a set by its label.
		cluster := manager.Host.SecretRef.Name
		if manager.Set == c.Set.Name && (j.own[cluster] == nil || manager.Name == c.nameFor(cluster)) {
			j.own[cluster] = manager
		}
	}
	for _, cluster := range c.Set.Status.Clusters {
		j.previous[cluster.Name] = cluster
	}
	return j
}

func (j judge) member(secret *Secret, in *wave) *member {
	m := &member{name: secret.Name, wave: in, manager: j.own[secret.Name], state: v1alpha1.ClusterWaiting}
	m.updated = m.manager != nil && m.manager.DeletedAt == nil && m.manager.has(j.template, j.digest)
	m.joining = m.manager == nil && j.joinable && !secret.Skip
	switch obstacle := j.obstacle(m); {
	case secret.Skip:
		m.state = v1alpha1.ClusterSkipped
		return m
	case obstacle != "":
		m.state, m.message, m.blocked = v1alpha1.ClusterFailed, printable.Cut(obstacle, maxMessageBytes), true
		m.hasFailed = j.Refused[m.name] != nil && !m.joining
	case m.manager != nil:
		j.judgeManager(m)
	}
	j.keepFailure(m)
	return m
}

// keepFailure lets a failure stand until the cluster is ready with the template, or else each try, edit by hand or
// deletion of its RolloutManager would let other clusters go. A refused write, which has no time, ends with a write.
func (j judge) keepFailure(m *member) {
	previous := j.previous[m.name]
	isOver := m.updated && (m.manager.Phase == v1alpha1.PhaseAvailable || previous.Since == nil)
	if previous.FailedWith != j.digest.short() || isOver {
		return
	}
	m.hasFailed = true
	if m.state != v1alpha1.ClusterUnreachable {
		m.state, m.message = v1alpha1.ClusterFailed, cmp.Or(m.message, previous.Message)
		m.since, m.until = ptr.Deref(previous.Since, metav1.Time{}).Time, time.Time{}
	}
}

// obstacle says what keeps the set from writing a cluster's RolloutManager, if anything does.
func (j judge) obstacle(m *member) string {
	name := j.nameFor(m.name)
	switch {
	case j.Refused[m.name] != nil:
		return j.Refused[m.name].Error()
	case m.manager != nil && m.manager.Host.Namespace != j.Set.Spec.TargetNamespace:
		return fmt.Sprintf("the RolloutManager %s installs into %s, and cannot move to spec.targetNamespace; delete it",
			m.manager.Name, m.manager.Host.Namespace)
	case m.manager != nil:
		return ""
	case j.taken[name]:
		return fmt.Sprintf("a RolloutManager %s exists that is not this set's for this cluster; "+
			"if it has this Secret, hand it over with the label %s=%s", name, v1alpha1.LabelSet, j.Set.Name)
	case len(name) > validation.DNS1123SubdomainMaxLength:
		return "the names of the set and the Secret are too long to name a RolloutManager together; shorten one"
	default:
		return ""
	}
}

func (j judge) judgeManager(m *member) {
	manager, soak := m.manager, m.wave.soak
	m.message = manager.Message
	switch {
	case manager.Phase == v1alpha1.PhaseUnknown:
		m.state, m.since = v1alpha1.ClusterUnreachable, j.since(m, v1alpha1.ClusterUnreachable)
		m.until = m.since.Add(silenceGrace)
	case manager.DeletedAt != nil:
		m.until = manager.DeletedAt.Add(progressDeadline)
		if manager.Phase == v1alpha1.PhaseFailure || !j.Now.Before(m.until) {
			m.state, m.message, m.blocked = v1alpha1.ClusterFailed, "its deletion is stuck: "+m.message, true
		}
	case !m.updated:
		// A failure with an earlier template halts nothing, or no edit could correct it.
	case manager.Held && !j.soaked:
		// It is ready with the version before, which proves nothing to the clusters after it.
		m.state = v1alpha1.ClusterFailed
	case manager.Phase == v1alpha1.PhaseAvailable:
		m.state, m.since = v1alpha1.ClusterReady, j.since(m, v1alpha1.ClusterReady, v1alpha1.ClusterSoaking)
		if manager.ReadyChangedAt.After(m.since) {
			// It was not ready for a moment that the set did not see.
			m.since = manager.ReadyChangedAt.Add(time.Second)
		}
		if end := m.since.Add(soak); soak > 0 && !j.soaked && j.Now.Before(end) {
			m.state, m.until = v1alpha1.ClusterSoaking, end
		}
	default:
		m.state, m.since = v1alpha1.ClusterUpdating, j.since(m, v1alpha1.ClusterUpdating, v1alpha1.ClusterFailed)
		m.until = m.since.Add(progressDeadline)
		if manager.Phase != v1alpha1.PhaseFailure && !j.Now.Before(m.until) {
			m.message = fmt.Sprintf("not ready after %.0f minutes: %s", progressDeadline.Minutes(), m.message)
		}
		if manager.Phase == v1alpha1.PhaseFailure || !j.Now.Before(m.until) {
			m.state, m.until, m.hasFailed = v1alpha1.ClusterFailed, time.Time{}, true
		}
	}
}

// since returns when a cluster entered one of the states with its present spec. A status has whole seconds, so now is
// rounded up.
func (j judge) since(m *member, states ...v1alpha1.ClusterState) time.Time {
	previous := j.previous[m.name]
	if previous.Since != nil && previous.Generation == m.manager.Generation && slices.Contains(states, previous.State) {
		return previous.Since.Time
	}
	return j.Now.Truncate(time.Second).Add(time.Second)
}
