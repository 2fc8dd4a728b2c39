package reload

import (
	"time"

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
