package reload

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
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

// ReloadPatch returns a JSON patch with both the effect and the record. A restart goes to the Rollout,
// and any other effect to the workload.
func (s Situation) ReloadPatch(d Decision) ([]byte, error) {
	template := "/" + strings.Join(rollout.TemplatePath(s.Workload.kind), "/")
	switch s.Policy.Effect {
	case EffectRestart:
		restartAt := rollout.RestartTime(s.Now).Format(time.RFC3339)
		return s.Subject.patch(d.Record, operation{"add", "/spec/restartAt", restartAt}), nil
	case EffectEnv:
		if len(s.Workload.Template.containers) == 0 {
			return nil, errors.New("the pod template has no container to set a variable on")
		}
		return s.Workload.patch(d.Record, s.Workload.Template.setVariables(template, d)...), nil
	default:
		first := d.Changed[0]
		source := encode(map[string]string{
			"type": strings.ToUpper(string(first.Kind)), "namespace": s.Subject.Namespace, "name": first.Name,
			"hash": d.Record.Mark,
		})
		var operations []operation
		if !s.Workload.Template.hasMetadata {
			operations = append(operations, operation{"add", template + "/metadata", struct{}{}})
		}
		mark := annotate(template, s.Workload.Template.hasAnnotations, annotationReloaded, string(source))
		return s.Workload.patch(d.Record, append(operations, mark)...), nil
	}
}

// patch returns a patch that applies only to the version of the object that the decision was made from.
func (o *Object) patch(record *Record, effect ...operation) []byte {
	store := operation{Op: "remove", Path: "/metadata/annotations/" + escape(AnnotationRecord)}
	if record != nil {
		store = annotate("", o.hasAnnotations, AnnotationRecord, string(encode(record)))
	}
	precondition := operation{"replace", "/metadata/resourceVersion", o.resourceVersion}
	return encode(append([]operation{precondition, store}, effect...))
}

// encode is for values made of strings, which always encode.
func encode(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}

func annotate(root string, hasAnnotations bool, name, value string) operation {
	if !hasAnnotations {
		return operation{"add", root + "/metadata/annotations", map[string]string{name: value}}
	}
	return operation{"add", root + "/metadata/annotations/" + escape(name), value}
}

func escape(name string) string { return strings.ReplaceAll(name, "/", "~1") }

// setVariables marks the first container that uses each config, or else the first of all.
func (t *Template) setVariables(root string, d Decision) []operation {
	var operations []operation
	// written has each list and each variable that an earlier operation made. Two names can give one variable.
	written := map[string]bool{}
	for _, ref := range d.Changed {
		user := slices.IndexFunc(t.containers, func(c container) bool { return slices.Contains(c.references, ref) })
		c := t.containers[max(0, user)]
		list := fmt.Sprintf("%s/spec/containers/%d/env", root, c.index)
		if c.init {
			list = fmt.Sprintf("%s/spec/initContainers/%d/env", root, c.index)
		}
		variable := corev1.EnvVar{Name: VariableName(ref), Value: d.Record.Mark}
		switch position, exists := c.variables[variable.Name]; {
		case written[list+variable.Name]:
		case exists:
			operations = append(operations, operation{"replace", fmt.Sprintf("%s/%d", list, position), variable})
		case c.hasEnv || written[list]:
			operations = append(operations, operation{"add", list + "/-", variable})
		default:
			operations = append(operations, operation{"add", list, []corev1.EnvVar{variable}})
		}
		written[list], written[list+variable.Name] = true, true
	}
	return operations
}

var separators = regexp.MustCompile(`[^A-Z0-9]+`)

// VariableName returns the name that Reloader uses for a config.
func VariableName(ref Ref) string {
	return variablePrefix + separators.ReplaceAllString(strings.ToUpper(ref.Name+"_"+string(ref.Kind)), "_")
}
