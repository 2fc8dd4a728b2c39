package render

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// Fallback takes the place of the spec's pod template, plugins and rights after a failed change.
type Fallback struct {
	// Plugins are our keys of the ConfigMap, as they last worked.
	Plugins map[string]string
	// Template is that of the last good ReplicaSet. If it is gone, the spec's is used with Plugins.
	Template *corev1.PodTemplateSpec
	// Replicas and RBAC are zero if they are not known, and the spec's are used.
	Replicas int32
	RBAC     *v1alpha1.RBACSpec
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
		if fallback.Replicas > 0 {
			restored.Spec.Replicas = &fallback.Replicas
		}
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
