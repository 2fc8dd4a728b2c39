package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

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
