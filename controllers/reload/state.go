package reload

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// rolloutState is what is remembered of a Rollout between reconciles. A restart loses it, which costs at most one
// more debounce, a repeated Event, and a record that a tool had removed.
type rolloutState struct {
	uid    types.UID
	memory reload.Memory
	// pendingRecord has not been seen on the Rollout yet: its write has to wait, or a tool removed it again.
	pendingRecord *reload.Record
	// lastStored stands in for a record that a tool has removed, so that a change in the same sync is not missed.
	lastStored reload.StoredRecord
	hadRecord  bool
	restoredAt time.Time
	// warnings has the last message for each Event reason.
	warnings map[string]string
	// uses has the workload and the configs whose changes enqueue the Rollout. A Ref without a name stands for all
	// of its kind. It is the only field that event handlers read, and watches.mu guards it.
	uses []reload.Ref
}

func (s *rolloutState) recordOf(subject *reload.Subject, epoch string) *reload.Record {
	stored := subject.Record.In(epoch)
	s.hadRecord = s.hadRecord || stored != nil
	pending := s.pendingRecord
	if pending != nil && pending.Epoch == epoch && (stored == nil || pending.After == stored.Serial) {
		return pending
	}
	s.pendingRecord, s.lastStored = nil, cmp.Or(subject.Record, s.lastStored)
	if stored == nil {
		return s.lastStored.In(epoch)
	}
	return stored
}

// nextRestore returns the earliest time at which a record may be written.
func (s *rolloutState) nextRestore(subject *reload.Subject) time.Time {
	if subject.Record != "" || s.restoredAt.IsZero() {
		return time.Time{}
	}
	return s.restoredAt.Add(reload.RepeatInterval)
}

// wrote notes that the subject's record was replaced, or removed for nil.
func (s *rolloutState) wrote(subject *reload.Subject, record *reload.Record, now time.Time) {
	switch {
	case subject.Record == "" && (s.hadRecord || record == nil):
		s.restoredAt = now
	case record == nil:
		s.restoredAt = time.Time{}
	}
	s.hadRecord, s.pendingRecord, s.lastStored = record != nil, record, ""
}
