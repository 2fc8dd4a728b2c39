package reload

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// restoreInterval keeps us out of a duel with a tool that removes the record as soon as it is there.
const restoreInterval = time.Hour

// memory is what is known of a Rollout beyond its own state. Losing it costs at most a debounce, a
// repeated Event, and a baseline that could not be written.
type memory struct {
	uid          types.UID
	waitingSince time.Time
	// unwritten is a record that has not been seen on the Rollout: it waits, or was removed on its way.
	unwritten  *reload.Record
	hadRecord  bool
	restoredAt time.Time
	// warnings has the last message for each reason.
	warnings map[string]string
}

func (m *memory) recordOf(subject *reload.Subject, epoch string) *reload.Record {
	stored := subject.Record(epoch)
	m.hadRecord = m.hadRecord || stored != nil
	if m.unwritten != nil && m.unwritten.Epoch == epoch && (stored == nil || m.unwritten.After == stored.Serial) {
		return m.unwritten
	}
	m.unwritten = nil
	return stored
}

// nextRestore returns the earliest time at which a record may be written.
func (m *memory) nextRestore(subject *reload.Subject) time.Time {
	if !subject.LostRecord() || m.restoredAt.IsZero() {
		return time.Time{}
	}
	return m.restoredAt.Add(restoreInterval)
}

// wrote notes that the subject's record was replaced, or removed for nil.
func (m *memory) wrote(subject *reload.Subject, record *reload.Record, now time.Time) {
	switch {
	case subject.LostRecord() && (m.hadRecord || record == nil):
		m.restoredAt = now
	case record == nil:
		m.restoredAt = time.Time{}
	}
	m.hadRecord, m.unwritten = record != nil, record
}
