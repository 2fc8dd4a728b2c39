package render

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// minReadySeconds keeps the old pod until the new one has stayed up for a moment.
const minReadySeconds = 3

const leastHAReplicas = 2

func (in install) deployment(template corev1.PodTemplateSpec) plan.Object {
	replicas := int32(1)
	if in.spec.HA.IsEnabled() {
		replicas = ptr.Deref(in.spec.HA.Replicas, leastHAReplicas)
	}
	update := &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(1)), MaxUnavailable: new(intstr.FromInt32(0))}
	if in.needsNodePerReplica() {
		// With as many nodes as replicas, the anti-affinity leaves no room for a surge.
		update.MaxSurge, update.MaxUnavailable = new(intstr.FromInt32(0)), new(intstr.FromInt32(1))
	}
	return present(plan.Deployment, plan.Exclusive, &appsv1.Deployment{
		ObjectMeta: in.meta(Name),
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
	if err != nil {
		return template, err
	}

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

// Fallback takes the place of the spec's plugins and pod template after a failed plugin change.
type Fallback struct {
	// Plugins are our keys of the ConfigMap, as they last worked.
	Plugins map[string]string
	// Template is that of the last good ReplicaSet. If it is gone, the spec's is used with Plugins.
	Template *corev1.PodTemplateSpec
}

// restoredTemplate returns a Deployment's template that selects the last good ReplicaSet again.
func restoredTemplate(ofReplicaSet *corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	template := *ofReplicaSet.DeepCopy()
	delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	// kubectl rollout restart owns this annotation, so it stays on the Deployment without us.
	delete(template.Annotations, "kubectl.kubernetes.io/restartedAt")
	return template
}

// FallbackStep renders a rollback where there is no valid spec: it keeps the live objects as they are, except for what
// the fallback has. As in Plan, the template goes back first.
func FallbackStep(deployment *appsv1.Deployment, configMap *corev1.ConfigMap, fallback Fallback) plan.Step {
	step := plan.Step{Name: StepPlugins}
	if fallback.Template != nil {
		restored := &appsv1.Deployment{ObjectMeta: appliedMeta(deployment), Spec: deployment.Spec}
		restored.Spec.Template = restoredTemplate(fallback.Template)
		step.Objects = objects(present(plan.Deployment, plan.Exclusive, restored))
	}
	plugins := &corev1.ConfigMap{ObjectMeta: appliedMeta(configMap), Data: fallback.Plugins}
	step.Objects = append(step.Objects, present(plan.ConfigMap, plan.Merged, plugins))
	return step
}

// appliedMeta repeats a live object's metadata, which an apply would otherwise take away as far as it is ours.
func appliedMeta(live metav1.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:       live.GetNamespace(),
		Name:            live.GetName(),
		Labels:          live.GetLabels(),
		Annotations:     withoutPrefix(live.GetAnnotations(), deploymentControllerPrefix),
		OwnerReferences: live.GetOwnerReferences(),
	}
}

func (in install) budgetStep() plan.Step {
	if !in.spec.HA.IsEnabled() {
		// With one replica, a budget could only block every drain.
		return unusedStep(StepDisruptionBudget, absent(plan.PodDisruptionBudget, in.namespace(), Name))
	}
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: in.meta(Name), Spec: policyv1.PodDisruptionBudgetSpec{
		MaxUnavailable: new(intstr.FromInt32(1)),
		Selector:       &metav1.LabelSelector{MatchLabels: in.podSelector()},
		// The pod of a failed change must not hold up a drain.
		UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
	}}
	object := present(plan.PodDisruptionBudget, plan.Exclusive, budget)
	return plan.Step{Name: StepDisruptionBudget, Objects: objects(object)}
}

// needsNodePerReplica reports whether two of the controller's pods may never share a node.
func (in install) needsNodePerReplica() bool {
	return in.spec.HA.IsEnabled() && in.spec.HA.AntiAffinity != v1alpha1.AntiAffinityPreferred
}

func (in install) affinity() *corev1.Affinity {
	if !in.spec.HA.IsEnabled() {
		return nil
	}
	selector := &metav1.LabelSelector{MatchLabels: in.selector()}
	byNode := corev1.PodAffinityTerm{LabelSelector: selector, TopologyKey: corev1.LabelHostname}
	byZone := corev1.PodAffinityTerm{LabelSelector: selector, TopologyKey: corev1.LabelTopologyZone}
	required := []corev1.PodAffinityTerm{byNode}
	preferred := []corev1.WeightedPodAffinityTerm{{Weight: 100, PodAffinityTerm: byZone}}
	if !in.needsNodePerReplica() {
		required = nil
		preferred = append(preferred, corev1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: byNode})
	}
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution:  required,
		PreferredDuringSchedulingIgnoredDuringExecution: preferred,
	}}
}
