package framework

import (
	"context"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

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

	h := &Hub{Cluster: &Cluster{WithWatch: plane.Client}, target: c, plane: plane}
	Expect(h.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: HubNamespace}})).To(Succeed())
	h.StartOperator(ctx)
	return h
}

// StartOperator starts the hub's operator, and waits until it is ready.
func (h *Hub) StartOperator(ctx context.Context) {
	GinkgoHelper()
	By("starting the hub's operator")
	env := []string{"REMOTE_CLUSTER_NAMESPACES=" + HubNamespace}
	if image := h.target.Operator.rolloutsImage; image != "" {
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

// RegisterTarget applies config/remote to the target, and puts a kubeconfig with that account's
// token into a Secret in HubNamespace.
func (h *Hub) RegisterTarget(ctx context.Context, secretName string) {
	GinkgoHelper()
	manifests := filepath.Join(h.plane.Root, "config", "remote")
	h.target.Kubectl(ctx, "apply", "--kustomize", manifests)
	// Kubernetes may delete the token first, along with its account.
	DeferCleanup(func(ctx context.Context) {
		h.target.Kubectl(ctx, "delete", "--kustomize", manifests, "--ignore-not-found")
	})

	token := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "argo-rollouts-manager-remote"}}
	Eventually(ctx, Fetch(ctx, h.target, token)).Should(HaveField("Data", HaveKey(corev1.ServiceAccountTokenKey)))

	// The suite's own kubeconfig supplies the address and the CA, and loses its credentials.
	config, err := clientcmd.Load([]byte(h.target.Kubectl(ctx, "config", "view", "--minify", "--flatten")))
	Expect(err).NotTo(HaveOccurred())
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{
		Token: string(Current(ctx, h.target, token).Data[corev1.ServiceAccountTokenKey]),
	}
	kubeconfig, err := clientcmd.Write(*config)
	Expect(err).NotTo(HaveOccurred())
	Expect(h.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: HubNamespace, Name: secretName},
		Data:       map[string][]byte{"kubeconfig": kubeconfig},
	})).To(Succeed())
}
