package reload

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// operation is one step of a JSON patch. A merge patch would have to repeat the whole list of containers.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// RecordPatch returns a JSON patch that stores the record, or removes it for nil.
func (o *Object) RecordPatch(record *Record) []byte { return o.patch(record) }

// RestartPatch returns a JSON patch for the Rollout, with both the restart and the record.
func (s Situation) RestartPatch(d Decision) []byte {
	return s.Subject.patch(d.Record, operation{"add", "/spec/restartAt", rollout.RestartTime(s.Now).Format(time.RFC3339)})
}

// TemplateRenames returns what a reload changes in the pod template besides its mark, which is nothing unless there
// was an undo. A changed config gets its own name back, and a return to the undone revision gets the pins back.
func (s Situation) TemplateRenames(d Decision) Renames {
	renames := Renames{}
	for ref := range s.Contents {
		if pin, ok := s.undone(ref); ok && slices.Contains(d.Changed, ref) {
			renames[pin] = ref.Name
		} else if d.Stable != nil && s.recorded().Undone[ref.String()] == d.Stable.Hash {
			if pin, ok := s.Pins.among(d.Stable.References(), ref); ok {
				renames[ref] = pin.Name
			}
		}
	}
	return renames
}

// ReloadPatch returns a JSON patch for the workload, with both the new mark and the record. The workload's template
// is needed only if there are TemplateRenames.
func (s Situation) ReloadPatch(d Decision, template *corev1.PodTemplateSpec) []byte {
	root := "/" + strings.Join(rollout.TemplatePath(s.Workload.AsOwner.Kind), "/")
	operations := s.TemplateRenames(d).operations(root, template)
	first := d.Changed[0]
	mark := string(encode(map[string]string{
		"type": strings.ToUpper(string(first.Kind)), "namespace": s.Subject.Namespace, "name": first.Name,
		"hash": d.Record.Mark,
	}))
	if d.Stable != nil {
		mark = d.Stable.annotation
	}
	if !s.Workload.Template.hasMetadata {
		operations = append(operations, operation{"add", root + "/metadata", struct{}{}})
	}
	operations = append(operations, annotate(root, s.Workload.Template.hasAnnotations, annotationReloaded, mark))
	return s.Workload.patch(d.Record, operations...)
}

// RepinPatch returns a JSON patch that renames in the template of this version of the ReplicaSet. addsPin says that
// its pods will be left with a live name.
func (rs *ReplicaSet) RepinPatch(template *corev1.PodTemplateSpec, renames Renames, addsPin bool) []byte {
	operations := append(renames.operations("/spec/template", template), precondition(rs.resourceVersion))
	if addsPin && rs.HasPods {
		operations = append(operations, annotate("", rs.hasAnnotations, annotationPinnedLate, "true"))
	}
	return encode(operations)
}

// AdmissionPatch returns a JSON patch that renames in a ReplicaSet's template, or nil if that changes nothing.
func (r Renames) AdmissionPatch(template *corev1.PodTemplateSpec) []byte {
	if operations := r.operations("/spec/template", template); len(operations) > 0 {
		return encode(operations)
	}
	return nil
}

func (o *Object) patch(record *Record, effect ...operation) []byte {
	text := ""
	if record != nil {
		text = string(encode(record))
	}
	store := annotate("", o.hasAnnotations, AnnotationRecord, text)
	return encode(append([]operation{precondition(o.resourceVersion), store}, effect...))
}

// precondition makes a patch apply only to the version of the object that the decision was made from.
func precondition(resourceVersion string) operation {
	return operation{"replace", "/metadata/resourceVersion", resourceVersion}
}

// encode is for values that were decoded from JSON or are made of strings, which always encode.
func encode(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}

// annotate removes the annotation for an empty value.
func annotate(root string, hasAnnotations bool, name, value string) operation {
	path := root + "/metadata/annotations/" + strings.ReplaceAll(name, "/", "~1")
	switch {
	case value == "":
		return operation{Op: "remove", Path: path}
	case hasAnnotations:
		return operation{"add", path, value}
	default:
		return operation{"add", root + "/metadata/annotations", map[string]string{name: value}}
	}
}
