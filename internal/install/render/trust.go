package render

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

const (
	trustVolume = "trusted-ca"
	trustDir    = "/etc/argo-rollouts/trusted-ca"
)

// TrustedCAKey returns the key of the ConfigMap that holds the extra roots.
func TrustedCAKey(spec *v1alpha1.TrustedCASpec) string {
	return cmp.Or(spec.Key, "ca-bundle.crt")
}

// trustStep holds back the pods, which could not mount their roots, until those are there.
func (in install) trustStep() plan.Step {
	step := plan.Step{Name: StepTrustedCA, Unused: in.spec.TrustedCA == nil}
	if in.facts.TrustedCAMissing {
		step.Obstacle = &plan.Obstacle{Kind: plan.Invalid, Message: fmt.Sprintf(
			"spec.trustedCA: the ConfigMap %q does not exist or has no key %q; create it, or correct the field",
			in.spec.TrustedCA.Name, TrustedCAKey(in.spec.TrustedCA))}
	}
	return step
}

func (in install) addTrust(pod *corev1.PodSpec) {
	trusted := in.spec.TrustedCA
	if trusted == nil {
		return
	}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: trustVolume, VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: trusted.Name},
			Items:                []corev1.KeyToPath{{Key: TrustedCAKey(trusted), Path: "ca-bundle.crt"}},
		},
	}})
	container := &pod.Containers[0]
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: trustVolume, MountPath: trustDir, ReadOnly: true})
	// Go reads these directories as well as the image's own bundle, so the public roots stay.
	container.Env = append(container.Env, corev1.EnvVar{Name: trustVariable, Value: "/etc/ssl/certs:" + trustDir})
}

const trustVariable = "SSL_CERT_DIR"
