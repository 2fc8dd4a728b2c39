package framework

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// Local labels the specs that only the cluster of hack/cluster can run. They alone may use what is in this file.
var Local = Label("local")

func clusterScript() Tool {
	GinkgoHelper()
	return ToolAt("E2E_CLUSTER_SCRIPT")
}

// StopAPIServer kills the API server. It stays down until StartAPIServer, or else until the spec ends.
func (c *Cluster) StopAPIServer(ctx context.Context) {
	GinkgoHelper()
	By("killing the API server")
	DeferCleanup(func(ctx context.Context) { clusterScript().Run(ctx, "start-api") })
	clusterScript().Run(ctx, "stop-api")
}

// StartAPIServer waits until the API server is ready again. Its clients may take longer.
func (c *Cluster) StartAPIServer(ctx context.Context) {
	GinkgoHelper()
	By("starting the API server")
	clusterScript().Run(ctx, "start-api")
}

// Signal sends a signal, such as STOP, to the one container of a pod.
func (c *Cluster) Signal(ctx context.Context, pod *corev1.Pod, signal string) {
	GinkgoHelper()
	By("sending " + signal + " to " + pod.Name)
	Expect(pod.Status.ContainerStatuses).To(HaveLen(1))
	id := strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://")
	clusterScript().Run(ctx, "signal", signal, id)
}

// Kill ends the operator with no time to tidy up, and does not wait for the next.
func (o *Operator) Kill(ctx context.Context) {
	GinkgoHelper()
	pod := o.cluster.AwaitOnlyPod(ctx, o.Deployment())
	o.cluster.Signal(ctx, pod, "KILL")
	// The kubelet would wait longer after each kill before it started this pod's container again.
	Expect(o.cluster.Delete(ctx, pod)).To(Succeed())
}

// RecordRequests starts a recording of the operator's requests.
func (o *Operator) RecordRequests(ctx context.Context) *testenv.Recording {
	GinkgoHelper()
	logs := strings.TrimSpace(clusterScript().Run(ctx, "logs"))
	recording, err := (&testenv.Cluster{Dir: logs}).Record(testenv.OperatorUser)
	Expect(err).NotTo(HaveOccurred())
	return recording
}
