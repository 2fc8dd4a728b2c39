package simnode

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// podReconciler makes the two reports of a kubelet that others wait for: started, and stopped.
type podReconciler struct {
	client client.Client
}

func (r podReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var pod corev1.Pod
	err := r.client.Get(ctx, request.NamespacedName, &pod)
	switch {
	case err != nil:
	case pod.DeletionTimestamp != nil:
		err = r.client.Delete(ctx, &pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
	case pod.Status.Phase == corev1.PodPending:
		markRunning(&pod, metav1.Now())
		err = r.client.Status().Update(ctx, &pod)
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

func markRunning(pod *corev1.Pod, now metav1.Time) {
	status := &pod.Status
	status.Phase = corev1.PodRunning
	status.StartTime = &now
	for _, condition := range []corev1.PodConditionType{
		corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady,
	} {
		status.Conditions = append(status.Conditions,
			corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}

	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}
	completed := corev1.ContainerState{
		Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: now, FinishedAt: now},
	}
	for _, container := range pod.Spec.InitContainers {
		state := completed
		policy := container.RestartPolicy
		if policy != nil && *policy == corev1.ContainerRestartPolicyAlways {
			state = running
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, containerStatus(container, state))
	}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, containerStatus(container, running))
	}
}

func containerStatus(container corev1.Container, state corev1.ContainerState) corev1.ContainerStatus {
	return corev1.ContainerStatus{
		Name:    container.Name,
		Image:   container.Image,
		State:   state,
		Ready:   true,
		Started: new(state.Running != nil),
	}
}

// Exit reports that the containers of a running pod have ended with this code.
func Exit(ctx context.Context, c client.Client, pod *corev1.Pod, code int32) error {
	patch := client.MergeFrom(pod.DeepCopy())
	ended := corev1.ContainerStateTerminated{ExitCode: code, Reason: "Completed", FinishedAt: metav1.Now()}
	pod.Status.Phase = corev1.PodSucceeded
	if code != 0 {
		pod.Status.Phase, ended.Reason = corev1.PodFailed, "Error"
	}
	for i, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady || condition.Type == corev1.ContainersReady {
			pod.Status.Conditions[i].Status = corev1.ConditionFalse
		}
	}
	for i := range pod.Status.ContainerStatuses {
		status := &pod.Status.ContainerStatuses[i]
		status.State, status.Ready, status.Started = corev1.ContainerState{Terminated: &ended}, false, new(false)
	}
	return c.Status().Patch(ctx, pod, patch)
}
