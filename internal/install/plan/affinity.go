package plan

import corev1 "k8s.io/api/core/v1"

// RepelsPods reports whether a pod has a required anti-affinity.
func RepelsPods(pod *corev1.PodSpec) bool {
	return pod.Affinity != nil && pod.Affinity.PodAntiAffinity != nil &&
		len(pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0
}
