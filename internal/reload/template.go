package reload

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

const variablePrefix = "STAKATER_"

// Template is what reload needs to know of a pod template.
type Template struct {
	// Err is set if the template is malformed.
	Err error
	// Changed is when the template was seen to change. It is zero if that was before the watch started.
	Changed Stamp

	// digest leaves out what reloads have written, which is in marks.
	digest, marks               string
	annotations                 map[string]string
	hasMetadata, hasAnnotations bool
	references                  []Ref
	// containers has the init containers last.
	containers []container
}

type container struct {
	init       bool
	index      int
	references []Ref
	hasEnv     bool
	// variables has the position in env of each variable that a reload has set.
	variables map[string]int
}

func readTemplate(object *unstructured.Unstructured) Template {
	pod, err := rollout.Template(object)
	if err != nil {
		return Template{Err: err}
	}
	t := Template{
		annotations: reloaderAnnotations(pod.Annotations), marks: pod.Annotations[annotationReloaded],
		hasMetadata: rollout.RawTemplate(object)["metadata"] != nil, hasAnnotations: len(pod.Annotations) > 0,
	}
	delete(pod.Annotations, annotationReloaded)
	t.readContainers(pod.Spec.Containers, pod.Spec.Volumes, false)
	t.readContainers(pod.Spec.InitContainers, pod.Spec.Volumes, true)
	for _, volume := range pod.Spec.Volumes {
		t.references = append(t.references, volumeReferences(volume)...)
	}
	t.references = distinct(t.references)

	// The digest is of the Go type, so that it stays the same when Argo Rollouts rewrites empty fields.
	encoded, err := json.Marshal(pod)
	sum := sha256.Sum256(encoded)
	t.digest = hex.EncodeToString(sum[:8])
	t.Err = err
	return t
}

// readContainers also removes the variables of reloads from the containers.
func (t *Template) readContainers(containers []corev1.Container, volumes []corev1.Volume, init bool) {
	isMark := func(variable corev1.EnvVar) bool { return strings.HasPrefix(variable.Name, variablePrefix) }
	for i, source := range containers {
		c := container{init: init, index: i, references: containerReferences(source, volumes), hasEnv: len(source.Env) > 0}
		for position, variable := range source.Env {
			if isMark(variable) {
				if c.variables == nil {
					c.variables = map[string]int{}
				}
				c.variables[variable.Name] = position
				t.marks += " " + variable.Value
			}
		}
		containers[i].Env = slices.DeleteFunc(source.Env, isMark)
		t.containers = append(t.containers, c)
		t.references = append(t.references, c.references...)
	}
}

// reloaderAnnotations drops the annotations that no policy reads.
func reloaderAnnotations(all map[string]string) map[string]string {
	var kept map[string]string
	for name, value := range all {
		if strings.Contains(name, reloaderDomain) && name != annotationReloaded {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[name] = value
		}
	}
	return kept
}

func volumeReferences(volume corev1.Volume) []Ref {
	var refs []Ref
	if source := volume.ConfigMap; source != nil {
		refs = append(refs, Ref{ConfigMap, source.Name})
	}
	if source := volume.Secret; source != nil {
		refs = append(refs, Ref{Secret, source.SecretName})
	}
	if volume.Projected != nil {
		for _, source := range volume.Projected.Sources {
			if source.ConfigMap != nil {
				refs = append(refs, Ref{ConfigMap, source.ConfigMap.Name})
			}
			if source.Secret != nil {
				refs = append(refs, Ref{Secret, source.Secret.Name})
			}
		}
	}
	return refs
}

func containerReferences(container corev1.Container, volumes []corev1.Volume) []Ref {
	var refs []Ref
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
			refs = append(refs, Ref{ConfigMap, from.ConfigMapKeyRef.Name})
		} else if from != nil && from.SecretKeyRef != nil {
			refs = append(refs, Ref{Secret, from.SecretKeyRef.Name})
		}
	}
	for _, from := range container.EnvFrom {
		if from.ConfigMapRef != nil {
			refs = append(refs, Ref{ConfigMap, from.ConfigMapRef.Name})
		}
		if from.SecretRef != nil {
			refs = append(refs, Ref{Secret, from.SecretRef.Name})
		}
	}
	for _, volume := range volumes {
		mountsVolume := func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name }
		if slices.ContainsFunc(container.VolumeMounts, mountsVolume) {
			refs = append(refs, volumeReferences(volume)...)
		}
	}
	return distinct(refs)
}

func distinct(refs []Ref) []Ref {
	slices.SortFunc(refs, compareRefs)
	return slices.Clone(slices.Compact(refs))
}
