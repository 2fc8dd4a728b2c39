package framework

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// AddStandby runs a second replica until the spec ends. It returns the two pods once both are ready.
func (o *Operator) AddStandby(ctx context.Context) (leader, standby *corev1.Pod) {
	GinkgoHelper()
	DeferCleanup(func(ctx context.Context) { o.Restart(ctx, o.env) })
	deployment := o.Deployment()
	o.cluster.MergePatch(ctx, deployment, `{"spec": {"replicas": 2}}`)

	var pods corev1.PodList
	Eventually(ctx, func() ([]corev1.Pod, error) {
		pods = corev1.PodList{}
		err := o.cluster.List(ctx, &pods, client.InNamespace(testenv.OperatorNamespace),
			client.MatchingLabels(deployment.Spec.Selector.MatchLabels))
		return pods.Items, err
	}).Should(And(HaveLen(2), HaveEach(Satisfy(isServing))))

	name, err := o.Leader(ctx)
	Expect(err).NotTo(HaveOccurred())
	index := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Name == name })
	Expect(index).NotTo(Equal(-1), "the Lease is held by %q, which is neither replica", name)
	return &pods.Items[index], &pods.Items[1-index]
}

// Leader names the pod that holds the Lease, if any. It suits Eventually: Eventually(ctx, operator.Leader).
func (o *Operator) Leader(ctx context.Context) (string, error) {
	lease, err := Fetch(ctx, o.cluster, o.lease())()
	if err != nil || lease.Spec.HolderIdentity == nil {
		return "", err
	}
	pod, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_")
	return pod, nil
}
