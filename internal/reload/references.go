package reload

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// A site is one place where a pod refers to a config.
type site struct {
	Ref
	// path is the JSON pointer to the config's name, from the pod's spec.
	path     string
	optional bool
}

type sites []site

func sitesOf(pod *corev1.PodSpec) sites {
	var found sites
	for i := range pod.InitContainers {
		found.addContainer(fmt.Sprintf("/initContainers/%d", i), &pod.InitContainers[i])
	}
	for i := range pod.Containers {
		found.addContainer(fmt.Sprintf("/containers/%d", i), &pod.Containers[i])
	}
	for i := range pod.Volumes {
		found.addVolume(fmt.Sprintf("/volumes/%d", i), &pod.Volumes[i])
	}
	return found
}

func (s *sites) add(kind Kind, name string, optional *bool, path string) {
	*s = append(*s, site{Ref: Ref{kind, name}, path: path, optional: ptr.Deref(optional, false)})
}

func (s *sites) addContainer(path string, container *corev1.Container) {
	for i, variable := range container.Env {
		from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if ref := from.ConfigMapKeyRef; ref != nil {
			s.add(ConfigMap, ref.Name, ref.Optional, fmt.Sprintf("%s/env/%d/valueFrom/configMapKeyRef/name", path, i))
		}
		if ref := from.SecretKeyRef; ref != nil {
			s.add(Secret, ref.Name, ref.Optional, fmt.Sprintf("%s/env/%d/valueFrom/secretKeyRef/name", path, i))
		}
	}
	for i, from := range container.EnvFrom {
		if ref := from.ConfigMapRef; ref != nil {
			s.add(ConfigMap, ref.Name, ref.Optional, fmt.Sprintf("%s/envFrom/%d/configMapRef/name", path, i))
		}
		if ref := from.SecretRef; ref != nil {
			s.add(Secret, ref.Name, ref.Optional, fmt.Sprintf("%s/envFrom/%d/secretRef/name", path, i))
		}
	}
}

func (s *sites) addVolume(path string, volume *corev1.Volume) {
	if ref := volume.ConfigMap; ref != nil {
		s.add(ConfigMap, ref.Name, ref.Optional, path+"/configMap/name")
	}
	if ref := volume.Secret; ref != nil {
		s.add(Secret, ref.SecretName, ref.Optional, path+"/secret/secretName")
	}
	for i, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if ref := source.ConfigMap; ref != nil {
			s.add(ConfigMap, ref.Name, ref.Optional, fmt.Sprintf("%s/projected/sources/%d/configMap/name", path, i))
		}
		if ref := source.Secret; ref != nil {
			s.add(Secret, ref.Name, ref.Optional, fmt.Sprintf("%s/projected/sources/%d/secret/name", path, i))
		}
	}
}

// refs returns each config once, sorted.
func (s sites) refs() []Ref {
	refs := make([]Ref, len(s))
	for i, place := range s {
		refs[i] = place.Ref
	}
	return Distinct(refs)
}

// Distinct sorts refs in place, and returns each once.
func Distinct(refs []Ref) []Ref {
	slices.SortFunc(refs, compareRefs)
	return slices.Clone(slices.Compact(refs))
}

// References returns the configs that a pod refers to, sorted.
func References(pod *corev1.PodSpec) []Ref { return sitesOf(pod).refs() }

// Renames has the new name for each config that a pod template is to stop referring to.
type Renames map[Ref]string

// operations returns the steps that make the renames in a template, which is at the given JSON pointer.
func (r Renames) operations(root string, template *corev1.PodTemplateSpec) []operation {
	var operations []operation
	for _, place := range sitesOf(&template.Spec) {
		if name, ok := r[place.Ref]; ok && name != place.Name {
			operations = append(operations, operation{"replace", root + "/spec" + place.path, name})
		}
	}
	return operations
}
