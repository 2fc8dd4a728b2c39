package render

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

const restartedAtAnnotation = "kubectl.kubernetes.io/restartedAt"

// Fallback takes the place of the spec's plugins and pod template after a failed plugin change.
type Fallback struct {
	// Plugins are our keys of the ConfigMap, as they last worked.
	Plugins map[string]string
	// Template is that of the last good ReplicaSet. If it is gone, the spec's is used with Plugins.
	Template *corev1.PodTemplateSpec
}

// RestoredTemplate returns a Deployment's template that selects the last good ReplicaSet again.
func RestoredTemplate(ofReplicaSet *corev1.PodTemplateSpec, account types.UID) corev1.PodTemplateSpec {
	template := *ofReplicaSet.DeepCopy()
	delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	// That one is its writer's, and stays on the Deployment without us.
	delete(template.Annotations, restartedAtAnnotation)
	if _, recorded := template.Annotations[plan.AnnotationAccountUID]; recorded {
		template.Annotations[plan.AnnotationAccountUID] = string(account)
	}
	return template
}
