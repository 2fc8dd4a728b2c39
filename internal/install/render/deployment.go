package render

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// minReadySeconds keeps the old pod until the new one has stayed up for a moment.
const minReadySeconds = 3

func (in install) deployment(pluginData map[string]string) (plan.Object, error) {
	template, err := in.podTemplate(pluginData)
	if err != nil {
		return plan.Object{}, err
	}
	surge, unavailable := int32(1), int32(0)
	if in.needsNodePerReplica() {
		// With as many nodes as replicas, the anti-affinity leaves no room for a surge.
		surge, unavailable = 0, 1
	}
	return present(plan.Deployment, plan.Exclusive, &appsv1.Deployment{
		ObjectMeta: in.meta(Name),
		Spec: appsv1.DeploymentSpec{
			Replicas:        new(in.replicas()),
			MinReadySeconds: minReadySeconds,
			Selector:        &metav1.LabelSelector{MatchLabels: in.selector()},
			Strategy: appsv1.DeploymentStrategy{
				Type: appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{
					MaxSurge: new(intstr.FromInt32(surge)), MaxUnavailable: new(intstr.FromInt32(unavailable)),
				},
			},
			Template: template,
		},
	}), nil
}

// TemplateOf returns the controller's pod template in a plan that Plan rendered.
func TemplateOf(rendered plan.Plan) *corev1.PodTemplateSpec {
	for _, step := range rendered.Steps {
		if step.Name != StepController {
			continue
		}
		if deployment, ok := step.Objects[0].Body.(*appsv1.Deployment); ok {
			return &deployment.Spec.Template
		}
	}
	return nil
}

// Revision identifies the pods that a spec asks for.
type Revision struct {
	Image string
	// Template and Plugins are digests of the pod template and of the plugin lists.
	Template, Plugins string
}

// RevisionOf renders only the controller's pod template.
func RevisionOf(manager *v1alpha1.RolloutManager, operator settings.Settings, facts Facts) (Revision, error) {
	in := install{manager: manager, spec: &manager.Spec, settings: operator, facts: facts}
	pluginData, err := in.pluginData()
	if err != nil {
		return Revision{}, err
	}
	template, err := in.podTemplate(pluginData)
	return Revision{
		Image:    template.Annotations[plan.AnnotationImage],
		Template: template.Annotations[plan.AnnotationTemplate],
		Plugins:  template.Annotations[plan.AnnotationPlugins],
	}, err
}

func (in install) podLabels() map[string]string {
	return merged(in.additional().Labels, standardLabels(), in.selector())
}

func (in install) podTemplate(pluginData map[string]string) (corev1.PodTemplateSpec, error) {
	if fallback := in.facts.Fallback; fallback != nil && fallback.Template != nil {
		return restoredTemplate(fallback.Template), nil
	}
	container, err := in.container()
	if err != nil {
		return corev1.PodTemplateSpec{}, err
	}
	pod := in.podSpec(Name, container)
	pod.Affinity = in.affinity()
	pod.Volumes = []corev1.Volume{emptyDir(pluginVolume), emptyDir(tmpVolume)}
	in.addPluginImages(&pod)
	in.addTrust(&pod)
	template, err := patched(corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: in.podLabels(), Annotations: merged(in.additional().Annotations)},
		Spec:       pod,
	}, in.spec.PodTemplate, specPath.Child("podTemplate"), in.selector())
	if err != nil {
		return template, err
	}

	if annotations := in.accountAnnotations(); len(annotations) > 0 {
		template.Annotations[plan.AnnotationAccount] = digestOf(annotations)
	}
	template.Annotations[plan.AnnotationImage] = template.Spec.Containers[0].Image
	template.Annotations[plan.AnnotationPlugins] = PluginDigest(pluginData)
	encoded, err := json.Marshal(template)
	if err != nil {
		return corev1.PodTemplateSpec{}, fmt.Errorf("encoding the pod template: %w", err)
	}
	template.Annotations[plan.AnnotationTemplate] = shortDigest(encoded)
	// This comes after the digest, which must be the same with and without a cluster.
	if in.facts.TrustedCA != "" {
		template.Annotations[plan.AnnotationTrustedCA] = in.facts.TrustedCA
	}
	return template, nil
}

// podSpec is what the controller's pods and the dashboard's have in common.
func (in install) podSpec(account string, container corev1.Container) corev1.PodSpec {
	pod := corev1.PodSpec{
		ServiceAccountName: account,
		ImagePullSecrets:   firstOfEach(in.spec.ImagePullSecrets, func(secret corev1.LocalObjectReference) string { return secret.Name }),
		NodeSelector:       map[string]string{corev1.LabelOSStable: "linux"},
		// No user or group ID: OpenShift assigns those.
		SecurityContext: &corev1.PodSecurityContext{RunAsNonRoot: new(true), SeccompProfile: runtimeDefaultSeccomp()},
		Containers:      []corev1.Container{container},
	}
	if placement := in.spec.NodePlacement; placement != nil {
		pod.NodeSelector = merged(pod.NodeSelector, placement.NodeSelector)
		pod.Tolerations = placement.Tolerations
	}
	return pod
}

func emptyDir(name string) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}
}

// PluginDigest stands for our keys of the plugin ConfigMap.
func PluginDigest(pluginData map[string]string) string {
	return digestOf(pluginData)
}

func digestOf(entries map[string]string) string {
	// fmt prints a map in key order.
	return shortDigest(fmt.Appendf(nil, "%q", entries))
}

func shortDigest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
