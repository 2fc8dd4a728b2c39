package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// Pod states, as a kubelet reports them.
const (
	podReady   = `{phase: Running, conditions: [{type: Ready, status: "True"}]}`
	podCrashed = `{phase: Running, containerStatuses: [{name: argo-rollouts, image: i, imageID: i,
		state: {terminated: {exitCode: 1, message: 'level=fatal msg="cannot download"'}}}]}`
	podNotPulled = `{phase: Pending, containerStatuses: [{name: argo-rollouts, image: i, imageID: i,
		state: {waiting: {reason: ErrImagePull, message: not found}}}]}`
)

// runPod plays the Deployment controller and the kubelet: it makes a ReplicaSet and a pod from the
// present template, and reports the pod's state.
func runPod(ns, hash, state string) *corev1.Pod {
	GinkgoHelper()
	pod, err := testenv.RunPod(ctx, admin, get(deployment(ns)), hash, parse[corev1.PodStatus](state))
	Expect(err).NotTo(HaveOccurred())
	return pod
}

// leaderOf returns the pod that the status names as the leader.
func leaderOf(rm *v1alpha1.RolloutManager) *corev1.Pod {
	GinkgoHelper()
	return get(&corev1.Pod{ObjectMeta: named(rm.Namespace, awaitStatus(rm, HaveField("Leader", Not(BeEmpty()))).Leader)})
}

func takeLease(pod *corev1.Pod) {
	GinkgoHelper()
	Eventually(testenv.TakeLease).WithArguments(ctx, admin, pod).Should(Succeed())
}

func answerProbe(ns string) {
	GinkgoHelper()
	Eventually(testenv.AnswerProbe).WithArguments(ctx, admin, ns).Should(Succeed())
}

func leaseHolder(ns string) string {
	GinkgoHelper()
	return *get(testenv.ControllerLease(ns)).Spec.HolderIdentity
}

// endContainer plays a kubelet that reports the end of the controller's container.
func endContainer(pod *corev1.Pod, phase corev1.PodPhase, reason string, code int32) {
	GinkgoHelper()
	// A pod's times are in whole seconds, and this one must come after the Lease was taken.
	finishedAt := metav1.NewTime(time.Now().Add(time.Second))
	editContainer(pod, phase, corev1.ConditionFalse, func(container *corev1.ContainerStatus) {
		ended := &corev1.ContainerStateTerminated{Reason: reason, ExitCode: code, FinishedAt: finishedAt}
		container.State = corev1.ContainerState{Terminated: ended}
	})
}

// restartContainer plays a kubelet that has started the container again, once the time of its end has come.
func restartContainer(pod *corev1.Pod) {
	GinkgoHelper()
	editContainer(pod, corev1.PodRunning, corev1.ConditionTrue, func(container *corev1.ContainerStatus) {
		Eventually(time.Now).Should(BeTemporally(">", container.State.Terminated.FinishedAt.Time))
		container.RestartCount++
		container.LastTerminationState = container.State
		container.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	})
}

func editContainer(
	pod *corev1.Pod, phase corev1.PodPhase, ready corev1.ConditionStatus, change func(*corev1.ContainerStatus),
) {
	GinkgoHelper()
	pod = get(pod)
	pod.Status.Phase, pod.Status.Conditions = phase, []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
	if len(pod.Status.ContainerStatuses) == 0 {
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: appName}}
	}
	pod.Status.ContainerStatuses[0].Ready = ready == corev1.ConditionTrue
	change(&pod.Status.ContainerStatuses[0])
	Expect(admin.Status().Update(ctx, pod)).To(Succeed())
}
