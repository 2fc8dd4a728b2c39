package reload

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// Object is the summary of a Rollout or of its workload, with what a patch needs to know.
type Object struct {
	Template Template
	// Record is empty unless the annotation is as we wrote it. HasRecord is true whoever wrote it.
	Record    StoredRecord
	HasRecord bool

	kind, resourceVersion string
	generation            int64
	hasAnnotations        bool
}

// ReadObject summarizes a workload.
func ReadObject(object *unstructured.Unstructured) *Object {
	annotations := object.GetAnnotations()
	o := &Object{
		Template: readTemplate(object), kind: object.GetKind(), resourceVersion: object.GetResourceVersion(),
		generation: object.GetGeneration(), hasAnnotations: len(annotations) > 0,
	}
	_, o.HasRecord = annotations[AnnotationRecord]
	if o.HasRecord && wroteRecord(object) {
		o.Record = StoredRecord(annotations[AnnotationRecord])
	}
	return o
}

// MissingWorkload stands for one that a workloadRef names, and that does not exist.
var MissingWorkload = &Object{Template: Template{Err: errors.New("the workload does not exist")}}

// Subject is the summary of a Rollout that may be reloaded.
type Subject struct {
	rollout.Rollout
	Object
	InstanceID  string
	Annotations map[string]string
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

// observes reports whether the Rollout's status is about the workload's present template.
func (s *Subject) observes(workload *Object) bool {
	return s.Observed && (s.Workload == nil || s.WorkloadGeneration >= workload.generation)
}

// FindsByHash reports whether Argo Rollouts recognizes a ReplicaSet by its label. After an undo, or an upgrade that
// changed the hashes, it compares the templates instead, and would answer a pin with a new revision.
func (s *Subject) FindsByHash(rs *ReplicaSet, workload *Object, hashing rollout.Hashing) bool {
	return rs.Hash == workload.Template.hash.Label(hashing, s.Collisions)
}
