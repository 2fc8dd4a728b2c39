package reload

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// Object is the summary of a Rollout or of its workload, with what a patch needs to know.
type Object struct {
	Template Template

	kind, resourceVersion string
	generation            int64
	hasAnnotations        bool
	// record is empty unless the annotation is as we wrote it. hasRecord is true whoever wrote it.
	record    string
	hasRecord bool
}

// ReadObject summarizes a workload.
func ReadObject(object *unstructured.Unstructured) *Object {
	annotations := object.GetAnnotations()
	o := &Object{
		Template: readTemplate(object), kind: object.GetKind(), resourceVersion: object.GetResourceVersion(),
		generation: object.GetGeneration(), hasAnnotations: len(annotations) > 0,
	}
	_, o.hasRecord = annotations[AnnotationRecord]
	if o.hasRecord && wroteRecord(object) {
		o.record = annotations[AnnotationRecord]
	}
	return o
}

// Inherit keeps the time of the template's last change from the previous version, or sets it to now if it differs.
func (o *Object) Inherit(before *Object, now time.Time) {
	o.Template.Changed = before.Template.Changed
	if o.Template.digest != before.Template.digest || o.Template.marks != before.Template.marks {
		o.Template.Changed = Stamp{At: now, ResourceVersion: o.resourceVersion}
	}
}

// Subject is the summary of a Rollout that may be reloaded.
type Subject struct {
	rollout.Rollout
	Object
	InstanceID  string
	Annotations map[string]string

	// promoted is when the stable revision was last seen to change.
	promoted Stamp
}

// ReadSubject summarizes a Rollout. It returns nil for one that is being deleted.
func ReadSubject(object *unstructured.Unstructured) *Subject {
	if object.GetDeletionTimestamp() != nil {
		return nil
	}
	return &Subject{
		Rollout: rollout.Read(object), Object: *ReadObject(object),
		InstanceID: object.GetLabels()[rollout.LabelInstanceID], Annotations: reloaderAnnotations(object.GetAnnotations()),
	}
}

// Inherit does what Object.Inherit does, and the same for the time of the last promotion.
func (s *Subject) Inherit(before *Subject, now time.Time) {
	s.Object.Inherit(&before.Object, now)
	s.promoted = before.promoted
	if s.StableHash != before.StableHash {
		s.promoted = Stamp{At: now, ResourceVersion: s.ResourceVersion}
	}
}

// observes reports whether the Rollout's status is about the workload's present template.
func (s *Subject) observes(workload *Object) bool {
	return s.Observed && (s.Workload == nil || s.WorkloadGeneration >= workload.generation)
}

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
