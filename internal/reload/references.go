package reload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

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
		if slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name }) {
			refs = append(refs, volumeReferences(volume)...)
		}
	}
	return distinct(refs)
}

func distinct(refs []Ref) []Ref {
	slices.SortFunc(refs, compareRefs)
	return slices.Clone(slices.Compact(refs))
}
