package framework

import (
	"context"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/monitor"
)

// Leader waits until a ready pod holds the Lease, and returns it. Unlike AwaitLeader, it allows for other pods.
func (m *Manager) Leader(ctx context.Context) *corev1.Pod {
	GinkgoHelper()
	var pod corev1.Pod
	Eventually(ctx, func(g Gomega) {
		lease, err := Fetch(ctx, m.cluster, m.Lease())()
		g.Expect(lease, err).To(HaveField("Spec.HolderIdentity", HaveValue(ContainSubstring("_"))))
		name, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_")
		pod = corev1.Pod{}
		g.Expect(m.cluster.Get(ctx, client.ObjectKey{Namespace: m.Namespace, Name: name}, &pod)).To(Succeed())
		g.Expect(pod).To(Satisfy(isServing))
	}).Should(Succeed())
	return &pod
}

// StealLease makes the leader lose its Lease, and so exit. The thief never renews it.
func (m *Manager) StealLease(ctx context.Context) {
	GinkgoHelper()
	By("stealing the Lease in " + m.Namespace)
	m.cluster.MergePatch(ctx, m.Lease(), fmt.Sprintf(`{"spec": {"holderIdentity": %q, "renewTime": %q}}`,
		monitor.Thief, time.Now().UTC().Format(metav1.RFC3339Micro)))
}

// Evict does to one pod what a drain does.
func (c *Cluster) Evict(ctx context.Context, pod *corev1.Pod) {
	GinkgoHelper()
	By("evicting " + pod.Name)
	Expect(client.IgnoreNotFound(c.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{}))).To(Succeed())
}
