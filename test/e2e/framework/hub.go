package framework

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// HubNamespace is where a Hub admits RolloutManagers that install on another cluster.
const HubNamespace = "fleet"

// Hub is a second control plane, with no node. Its operator is a process under the shipped role.
type Hub struct {
	*Cluster

	target   *Cluster
	plane    *testenv.Cluster
	operator *testenv.Operator
}

// StartHub starts a hub and its operator, to install on c.
func (c *Cluster) StartHub(ctx context.Context) *Hub {
	GinkgoHelper()
	By("starting a second control plane")
	plane, err := testenv.Start()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(plane.Stop)

	h := &Hub{Cluster: &Cluster{WithWatch: plane.Client, appImages: c.appImages}, target: c, plane: plane}
	Expect(h.Create(ctx, testenv.Namespace(HubNamespace))).To(Succeed())
	h.StartOperator(ctx)
	return h
}

// StartOperator starts the hub's operator, and waits until it is ready.
func (h *Hub) StartOperator(ctx context.Context) {
	GinkgoHelper()
	By("starting the hub's operator")
	env := []string{
		"REMOTE_CLUSTER_NAMESPACES=" + HubNamespace,
		"CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES=" + h.target.allNamespaceNames(),
	}
	image := h.target.Operator.rolloutsImage
	if image != "" {
		env = append(env, "ARGO_ROLLOUTS_IMAGE="+image)
	}
	operator, err := h.plane.StartOperator(ctx, testenv.OperatorOptions{Env: env})
	Expect(err).NotTo(HaveOccurred())
	h.operator = operator
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			GinkgoWriter.Printf("The log of the hub's operator:\n%s", operator.Log())
		}
	})
}

// StopOperator takes the hub's operator down until StartOperator, or else until the spec ends.
func (h *Hub) StopOperator() {
	GinkgoHelper()
	By("stopping the hub's operator")
	stopped := h.operator
	DeferCleanup(func(ctx context.Context) {
		if h.operator == stopped {
			h.StartOperator(ctx)
		}
	})
	Expect(stopped.Stop()).To(Succeed())
}

// RegisterTarget gives the hub a Secret in HubNamespace, with a kubeconfig for the target.
func (h *Hub) RegisterTarget(ctx context.Context, secretName string) {
	GinkgoHelper()
	config := h.target.remoteCredentials(ctx, h.plane.Root)
	h.storeKubeconfig(ctx, testenv.Named(HubNamespace, secretName), config)
}
