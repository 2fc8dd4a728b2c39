package reload

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These names are stored in users' clusters: renaming one makes a new baseline.
const (
	// AnnotationRecord holds a Record.
	AnnotationRecord = "rolloutmanager.argoproj.io/reload-record"
	// FieldManager is the name under which reloads are written.
	FieldManager = "argo-rollouts-manager"
)

// Record says which config a Rollout's pods have been given. It is written in the same patch as the effect
// of a reload, so that no crash can separate the two. With a workloadRef that patch goes to the workload,
// and the Record is copied to the Rollout afterwards.
type Record struct {
	Epoch string `json:"epoch"`
	// Serial is unique to this Record. After is the Serial of the one that the Rollout had at the time.
	Serial string `json:"serial"`
	After  string `json:"after,omitempty"`
	// Template and Mark identify the pod template that the last reload made.
	Template string `json:"template,omitempty"`
	Mark     string `json:"mark,omitempty"`
	// Digests are keyed by Kind/name.
	Digests map[string]string `json:"digests"`
}

// Record returns what we recorded on the object in this epoch, or nil.
func (o *Object) Record(epoch string) *Record {
	var record Record
	if json.Unmarshal([]byte(o.record), &record) != nil || record.Epoch != epoch {
		return nil
	}
	return &record
}

// HasRecord reports whether the annotation is there, whoever wrote it.
func (o *Object) HasRecord() bool { return o.hasRecord }

// LostRecord reports whether the annotation is missing, or was overwritten by someone else.
func (o *Object) LostRecord() bool { return o.record == "" }

// wroteRecord reports whether our field manager owns the record. A GitOps tool may apply an old copy again, whose
// digests would be taken for a change of config.
func wroteRecord(object metav1.Object) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == FieldManager && entry.FieldsV1 != nil &&
			bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+AnnotationRecord+`"`))
	})
}

func compareRefs(a, b Ref) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
}
