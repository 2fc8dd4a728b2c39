// Package set decides what a RolloutManagerSet writes next, and what its status is. It is pure, and remembers nothing
// but what is in that status.
package set

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

// Input is all that a decision depends on.
type Input struct {
	Set *Set
	// Secrets and Managers are those of the set's namespace, sorted by name.
	Secrets  []*Secret
	Managers []*Manager
	// DefaultImage is the operator's.
	DefaultImage image.Reference
	// Refused has the errors of the writes that have just failed, by cluster.
	Refused map[string]error
	Now     time.Time
}

// Decision is what to do now.
type Decision struct {
	// Writes are made in order, up to the first that fails.
	Writes []Write
	// Status is about the input, so it must be decided again after any write.
	Status v1alpha1.RolloutManagerSetStatus
	// RecheckAt is when time alone may change the decision. It is zero for never.
	RecheckAt time.Time
	// Released says that a set which is being deleted has nothing left to wait for.
	Released bool
}

// Verb says what a Write does to a RolloutManager.
type Verb string

// The writes of a set.
const (
	Create Verb = "create"
	Update Verb = "update"
	// Orphan sets spec.deletionPolicy, and changes nothing else.
	Orphan Verb = "orphan"
	Delete Verb = "delete"
)

// Write is one request about the RolloutManager of a cluster.
type Write struct {
	Verb          Verb
	Cluster, Name string
	// Current is what the request must find unchanged. It is nil for Create.
	Current *Manager
	// Spec is set for Create and Update. That of an Update has no hostCluster, which cannot change.
	Spec Spec
}

// IsDoneIn reports whether the API server has stored what a Create or an Update sent.
func (w Write) IsDoneIn(stored *Manager) bool {
	return w.Spec == nil || stored.has(w.Spec, w.Spec.digest())
}

// has takes the digest of spec too, since that is costly.
func (m *Manager) has(spec Spec, digest Digest) bool {
	return m.Digest == digest && (m.Orphans || !spec.orphans())
}

// change is one decision in the making.
type change struct {
	Input
	template Spec
	digest   Digest
	// completed is the last template that went through every wave, or nil.
	completed Spec
	// joinable says that a new cluster may have that one at once.
	joinable bool
	waves    []wave
}

// Decide returns the next writes of a set, and its status.
func Decide(in Input) Decision {
	if in.Set.DeletionTimestamp != nil && !in.Set.Deletes() {
		return Decision{Status: in.Set.Status, Released: true}
	}
	c := &change{Input: in}
	if stored := in.Set.Status.LastCompleted; stored != nil {
		// The CRD lets only an object be stored there.
		_ = json.Unmarshal(stored.Raw, &c.completed)
	}
	c.template = in.Set.Spec.Template.Spec.pinned(in.DefaultImage, c.completed)
	c.digest = c.template.digest()
	c.joinable = c.completed != nil && !in.Set.Status.LastCompletedFailed && !c.isUndone(c.completed.digest())
	var err error
	c.waves, err = c.assignWaves()
	if err == nil && in.Set.DeletionTimestamp == nil {
		err = c.template.checkSize()
	}
	if err != nil {
		return Refuse(in.Set, v1alpha1.RolloutManagerReasonInvalidSpec, err, in.Now)
	}
	if in.Set.DeletionTimestamp != nil {
		return c.decideDeletion()
	}

	decision := Decision{Status: c.status(), RecheckAt: c.recheckAt()}
	if !in.Set.Spec.Suspend {
		decision.Writes = slices.Concat(c.joins(), c.nextInWave())
	}
	return decision
}

// isUndone reports whether a cluster has had to undo a template. A first install of that would have nothing to go back
// to.
func (c *change) isUndone(template Digest) bool {
	return slices.ContainsFunc(c.Managers, func(m *Manager) bool {
		return m.Set == c.Set.Name && m.RolledBack && m.Digest == template
	})
}

// joins give each new cluster the last template that completed, whatever becomes of the present one.
func (c *change) joins() (writes []Write) {
	for _, m := range c.members() {
		if m.joining && !m.blocked {
			writes = append(writes, c.write(m, c.completed))
		}
	}
	return writes
}

// nextInWave gives the template to as many clusters of the first unfinished wave as that has room for. A cluster that
// is silent may be so because of the template, so it stops the others at once, and not only when it halts the set.
func (c *change) nextInWave() (writes []Write) {
	open, failed := c.openWave(), c.first(v1alpha1.ClusterFailed)
	switch {
	case open == nil, c.first(v1alpha1.ClusterUnreachable) != nil:
		return nil
	case failed != nil:
		return c.retry(failed)
	}
	var unsettled, settled []*member
	for _, m := range open.members {
		switch {
		case m.state != v1alpha1.ClusterWaiting, m.isInTransit():
		case m.manager != nil && m.manager.Phase == v1alpha1.PhasePending:
			// It is still busy with an earlier template, which may never get ready. Going first, it adds no disruption.
			unsettled = append(unsettled, m)
		default:
			settled = append(settled, m)
		}
	}
	queue := slices.Concat(unsettled, settled)
	for _, m := range queue[:min(len(queue), open.room())] {
		writes = append(writes, c.write(m, c.template))
	}
	return writes
}

// retry gives the template again to a cluster that has failed and does not have it: its write was refused, or someone
// has edited or deleted its RolloutManager. It has had its turn, and nothing else could lift the halt.
func (c *change) retry(failed *member) []Write {
	isFinal := func(m *member) bool { return m.state == v1alpha1.ClusterFailed && (m.updated || m.blocked) }
	if failed.isInTransit() || failed.wave.room() == 0 || slices.ContainsFunc(c.members(), isFinal) {
		return nil
	}
	return []Write{c.write(failed, c.template)}
}

// write never lifts a suspension or an Orphan policy, since a person may have set either to protect that install.
func (c *change) write(m *member, spec Spec) Write {
	if m.manager == nil {
		host := v1alpha1.HostClusterSpec{
			SecretRef: v1alpha1.KubeconfigReference{Name: m.name}, Namespace: c.Set.Spec.TargetNamespace,
		}
		return Write{Verb: Create, Cluster: m.name, Name: c.nameFor(m.name), Spec: spec.with(fieldHostCluster, encode(host))}
	}
	if m.manager.Suspended {
		spec = spec.with(fieldSuspend, encode(true))
	}
	if m.manager.Orphans {
		spec = spec.with(fieldDeletionPolicy, encode(string(v1alpha1.DeletionPolicyOrphan)))
	}
	return Write{Verb: Update, Cluster: m.name, Name: m.manager.Name, Current: m.manager, Spec: spec}
}

func (c *change) nameFor(cluster string) string { return c.Set.Name + "-" + cluster }

// decideDeletion is for a set that Deletes. The RolloutManager of a cluster that is skipped or not selected stays.
func (c *change) decideDeletion() Decision {
	var decision Decision
	var left []*member
	for _, m := range c.members() {
		if m.manager == nil || m.state == v1alpha1.ClusterSkipped {
			continue
		}
		left = append(left, m)
		write := Write{Verb: Delete, Cluster: m.name, Name: m.manager.Name, Current: m.manager}
		if c.template.orphans() && !m.manager.Orphans {
			// The template's policy has not reached this cluster yet.
			write.Verb = Orphan
		}
		if m.manager.DeletedAt == nil {
			decision.Writes = append(decision.Writes, write)
		}
	}
	if len(left) == 0 {
		return Decision{Status: c.Set.Status, Released: true}
	}
	message := fmt.Sprintf("waiting for %d RolloutManagers to go, such as %s", len(left), left[0].manager.Name)
	if left[0].message != "" {
		message += ": " + left[0].message
	}
	decision.Status = withPhase(c.Set, c.Set.Status, verdict{
		v1alpha1.SetProgressing, v1alpha1.RolloutManagerReasonUninstalling, message,
	}, c.Now)
	return decision
}

// Deletes reports whether deleting the set is to delete its RolloutManagers. kubectl delete --cascade=orphan says no.
func (s *Set) Deletes() bool {
	return s.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete &&
		!slices.Contains(s.Finalizers, metav1.FinalizerOrphanDependents)
}
