package reload

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// Object is the summary of a Rollout or of its workload, with what a patch needs to know.
type Object struct {
	Template Template
	// Record is empty unless the annotation is as we wrote it. HasRecord is true whoever wrote it.
	Record    StoredRecord
	HasRecord bool

	// AsOwner makes a pin last as long as the object.
	AsOwner metav1.OwnerReference

	resourceVersion string
	generation      int64
	hasAnnotations  bool
}

// ReadObject summarizes a workload.
func ReadObject(object *unstructured.Unstructured) *Object {
	annotations := object.GetAnnotations()
	o := &Object{
		Template: readTemplate(object), resourceVersion: object.GetResourceVersion(),
		AsOwner: metav1.OwnerReference{
			APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Name: object.GetName(), UID: object.GetUID(),
		},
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

	hasRollbackWindow bool
}

// ReadSubject summarizes a Rollout. It returns nil for one that is being deleted.
func ReadSubject(object *unstructured.Unstructured) *Subject {
	if object.GetDeletionTimestamp() != nil {
		return nil
	}
	window, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "rollbackWindow")
	return &Subject{
		Rollout: rollout.Read(object), Object: *ReadObject(object),
		InstanceID: object.GetLabels()[rollout.LabelInstanceID], Annotations: reloaderAnnotations(object.GetAnnotations()),
		hasRollbackWindow: window != nil,
	}
}

// observes reports whether the Rollout's status is about the workload's present template.
func (s *Subject) observes(workload *Object) bool {
	return s.Observed && (s.Workload == nil || s.WorkloadGeneration >= workload.generation)
}

// MayRenew reports whether a ReplicaSet that is used again may get the present config. Argo Rollouts skips the steps
// on a return to the stable one, and within a rollbackWindow, so there that config has to follow as a revision.
func (s *Subject) MayRenew(rs *ReplicaSet, workload *Object, hashing rollout.Hashing) bool {
	return rs.Hash != s.StableHash && !s.hasRollbackWindow && s.findsByHash(rs, workload, hashing)
}

// findsByHash reports whether Argo Rollouts recognizes a ReplicaSet by its label. After an undo, or an upgrade that
// changed the hashes, it compares the templates instead, and would answer a pin with a new revision.
func (s *Subject) findsByHash(rs *ReplicaSet, workload *Object, hashing rollout.Hashing) bool {
	return rs.Hash == workload.Template.hash.Label(hashing, s.Collisions)
}
