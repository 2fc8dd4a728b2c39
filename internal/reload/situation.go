package reload

import (
	"cmp"
	"slices"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// Situation is everything that a decision about one Rollout depends on.
type Situation struct {
	Now     time.Time
	Epoch   string
	Hashing rollout.Hashing
	Subject *Subject
	// Workload has the pod template. Without a workloadRef it is the Subject's own Object.
	Workload    *Object
	ReplicaSets []*ReplicaSet
	// Aborted names a Rollout that a reload would revive: the Subject, or one that shares its workload.
	Aborted string
	Policy  *Policy
	// Configs has each existing config that the policy might select, and the sources of the Pins.
	Configs map[Ref]*Config
	// Contents has the selected configs.
	Contents map[Ref]*Content
	Pins     Pins
	// Record is nil when the Rollout is reconciled for the first time.
	Record *Record
	// Memory is copied from the previous Decision.
	Memory Memory
}

// recorded returns the Record, or an empty one.
func (s Situation) recorded() *Record { return cmp.Or(s.Record, &Record{}) }

// LatestRecord finishes a reload that reached the workload, but was not yet copied to the Rollout.
func (s Situation) LatestRecord(known *Record) *Record {
	if known != nil && s.Subject.Workload != nil {
		if newer := s.Workload.Record.In(s.Epoch); newer != nil && newer.After == known.Serial {
			return newer
		}
	}
	return known
}

// current returns the ReplicaSet of the present pod template, or nil until Argo Rollouts has said which that is.
func (s Situation) current() *ReplicaSet {
	rs := s.replicaSet(s.Subject.PodHash)
	if rs == nil || !s.Subject.observes(s.Workload) || rs.marks != s.Workload.Template.marks {
		return nil
	}
	return rs
}

// Stable returns the stable ReplicaSet, or nil.
func (s Situation) Stable() *ReplicaSet { return s.replicaSet(s.Subject.StableHash) }

func (s Situation) replicaSet(hash string) *ReplicaSet {
	for _, rs := range s.ReplicaSets {
		if rs.Hash == hash {
			return rs
		}
	}
	return nil
}

// undone returns the config's pin, if an undo has copied that into the pod template.
func (s Situation) undone(ref Ref) (Ref, bool) {
	return s.Pins.among(s.Workload.Template.references, ref)
}

// hasMoved reports whether a selected config differs from the one on record.
func (s Situation) hasMoved(ref Ref) bool {
	digest, isKnown := s.recorded().Digests[ref.String()]
	return isKnown && digest != s.Contents[ref].Digest
}

// isUnreleased reports whether the present revision has yet to get a selected config.
func (s Situation) isUnreleased(ref Ref) bool {
	content := s.Contents[ref]
	if pin, ok := s.undone(ref); ok {
		// The person who ran the undo wants the old config, until the source changes again.
		digest := s.Pins[pin].Digest
		return digest == "" || (s.hasMoved(ref) && digest != content.Digest && !content.Absent)
	}
	if current := s.current(); current != nil {
		return s.lacks(current, ref)
	}
	return s.hasMoved(ref) && !content.Absent
}

// lacks reports whether a ReplicaSet's pods run with something else than a selected config's present data. A pin says
// so exactly. Without one, it is so for the pods that may be older than a change.
func (s Situation) lacks(rs *ReplicaSet, ref Ref) bool {
	content := s.Contents[ref]
	if pin, ok := s.Pins.among(rs.References(), ref); ok && s.Pins[pin].Digest != "" {
		return s.Pins[pin].Digest != content.Digest
	}
	// An aborted ReplicaSet is empty too, but starts no pods with the change.
	startedLater := rs.emptyAt.after(content.Since) && !s.Subject.Aborted
	return s.isBehind(rs, ref) && !startedLater && !content.Absent
}

func (s Situation) isBehind(rs *ReplicaSet, ref Ref) bool {
	return s.hasMoved(ref) || slices.Contains(s.recorded().Behind[ref.String()], rs.Hash)
}
