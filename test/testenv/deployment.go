package testenv

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ReadyPod is what a kubelet reports of a pod that serves.
var ReadyPod = corev1.PodStatus{
	Phase:      corev1.PodRunning,
	Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
}

// ReportReplicas plays the Deployment controller. It reports that all pods have the present template, and that
// this many are ready. It fails with a conflict if the Deployment has changed since it was read.
func ReportReplicas(ctx context.Context, c client.Client, deployment *appsv1.Deployment, ready int32) error {
	deployment = deployment.DeepCopy()
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation,
		Replicas:           *deployment.Spec.Replicas,
		UpdatedReplicas:    *deployment.Spec.Replicas,
		ReadyReplicas:      ready,
		AvailableReplicas:  ready,
	}
	return c.Status().Update(ctx, deployment)
}

// RunPod plays the Deployment controller and the kubelet. It creates a ReplicaSet and a pod from the Deployment's
// template, and reports the pod's status.
func RunPod(
	ctx context.Context, c client.Client, deployment *appsv1.Deployment, hash string, status corev1.PodStatus,
) (*corev1.Pod, error) {
	controlledBy := func(owner metav1.Object, kind string) []metav1.OwnerReference {
		return []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))}
	}
	template := deployment.Spec.Template.DeepCopy()
	template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: deployment.Namespace, Name: deployment.Name + "-" + hash},
		Spec:       appsv1.ReplicaSetSpec{Selector: deployment.Spec.Selector, Template: *template},
	}
	set.OwnerReferences = controlledBy(deployment, "Deployment")
	// After a rollback, the template's ReplicaSet is still there.
	if err := c.Create(ctx, set); client.IgnoreAlreadyExists(err) != nil {
		return nil, err
	}
	if err := c.Get(ctx, client.ObjectKeyFromObject(set), set); err != nil {
		return nil, err
	}

	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.GenerateName = set.Namespace, set.Name+"-"
	pod.OwnerReferences = controlledBy(set, "ReplicaSet")
	if err := c.Create(ctx, pod); err != nil {
		return nil, err
	}
	pod.Status = *status.DeepCopy()
	return pod, c.Status().Update(ctx, pod)
}
