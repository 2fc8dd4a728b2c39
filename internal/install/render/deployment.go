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
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// minReadySeconds keeps the old pod until the new one has stayed up for a moment.
const minReadySeconds = 3

func (in install) deployment(template corev1.PodTemplateSpec) plan.Object {
	replicas := int32(1)
	if in.spec.HA.IsEnabled() {
		replicas = ptr.Deref(in.spec.HA.Replicas, leastHAReplicas)
	}
	if fallback := in.facts.Fallback; fallback != nil && fallback.Template != nil && fallback.Replicas > 0 {
		// The old template may have no leader election.
		replicas = fallback.Replicas
	}
	update := &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(1)), MaxUnavailable: new(intstr.FromInt32(0))}
	if replicas > 1 && (plan.RepelsPods(&template.Spec) || in.facts.PodsRepel) {
		// With as many nodes as replicas, the anti-affinity of the new pods or the old leaves no room for a surge.
		update.MaxSurge, update.MaxUnavailable = new(intstr.FromInt32(0)), new(intstr.FromInt32(1))
	}
	return present(plan.Deployment, plan.Exclusive, &appsv1.Deployment{
		ObjectMeta: in.metaWith(Name, deploymentMetadata(in.spec.DeploymentMetadata)),
		Spec: appsv1.DeploymentSpec{
			Replicas:        &replicas,
			MinReadySeconds: minReadySeconds,
			Selector:        &metav1.LabelSelector{MatchLabels: in.selector()},
			Strategy:        appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType, RollingUpdate: update},
			Template:        template,
		},
	})
}

// TemplateOf returns the controller's pod template in a plan that Plan rendered.
func TemplateOf(rendered plan.Plan) *corev1.PodTemplateSpec {
	for _, step := range rendered.Steps {
		if step.Name == StepController {
			return &step.Objects[0].Body.(*appsv1.Deployment).Spec.Template
		}
	}
	return nil
}

// Revision identifies the pods that a spec asks for.
type Revision struct {
	Image string
	// Template and Plugins are digests of the pod template and of the plugin lists.
	Template, Plugins string
	RBAC              *v1alpha1.RBACSpec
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
		RBAC:     in.rights(),
	}, err
}

func (in install) podTemplate(pluginData map[string]string) (corev1.PodTemplateSpec, error) {
	if in.facts.Fallback != nil && in.facts.Fallback.Template != nil {
		return restoredTemplate(in.facts.Fallback.Template), nil
	}
	reference, invalid := in.image()
	if invalid != nil {
		return corev1.PodTemplateSpec{}, invalid
	}
	pod := in.podSpec(Name, reference, in.container())
	pod.Affinity = in.affinity()
	pod.Volumes = []corev1.Volume{emptyDir(pluginVolume), emptyDir(tmpVolume)}
	in.addPluginImages(&pod)
	in.addTrust(&pod)
	template, err := patched(corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: in.podLabels(), Annotations: merged(in.additional().Annotations)},
		Spec:       pod,
	}, in.spec.PodTemplate, specPath.Child("podTemplate"), in.selector())
	if err == nil {
		err = in.checkContainer(template.Spec.Containers[0])
	}
	if err != nil {
		return template, err
	}

	followPortFlags(&template.Spec.Containers[0])
	in.pinToRoutePluginArch(&template.Spec)
	if len(in.accountAnnotations()) > 0 {
		template.Annotations[plan.AnnotationAccount] = digestOf("%q", in.accountAnnotations())
	}
	template.Annotations[plan.AnnotationImage] = template.Spec.Containers[0].Image
	template.Annotations[plan.AnnotationPlugins] = PluginDigest(pluginData)
	// The API's types always encode.
	encoded, _ := json.Marshal(template)
	template.Annotations[plan.AnnotationTemplate] = digestOf("%s", encoded)
	// The certificates' annotation comes after the digest, which must be the same with and without a cluster.
	if in.facts.TrustedCA != "" {
		template.Annotations[plan.AnnotationTrustedCA] = in.facts.TrustedCA
	}
	return template, nil
}

// PluginDigest stands for our keys of the plugin ConfigMap.
func PluginDigest(pluginData map[string]string) string {
	return digestOf("%q", pluginData)
}

// digestOf hashes values as fmt prints them, which for a map is in key order.
func digestOf(format string, values ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, format, values...))
	return hex.EncodeToString(sum[:8])
}
