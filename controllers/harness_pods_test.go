package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	d := get(deployment(ns))
	d.Spec.Template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	set := &appsv1.ReplicaSet{
		ObjectMeta: named(ns, appName+"-"+hash),
		Spec:       appsv1.ReplicaSetSpec{Selector: d.Spec.Selector, Template: d.Spec.Template},
	}
	set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(d, appsv1.SchemeGroupVersion.WithKind("Deployment"))}
	create(set)

	pod := &corev1.Pod{ObjectMeta: d.Spec.Template.ObjectMeta, Spec: d.Spec.Template.Spec}
	pod.Namespace, pod.Name = ns, set.Name+"-pod"
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
	create(pod)
	pod.Status = parse[corev1.PodStatus](state)
	Expect(admin.Status().Update(ctx, pod)).To(Succeed())
	return pod
}
