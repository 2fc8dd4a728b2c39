package framework

import (
	"context"
	"io"
	"net"
	"net/url"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// DeployAgent joins the target to the hub under a name, as docs/fleet.md says. It does not wait for the pod.
func (h *Hub) DeployAgent(ctx context.Context, clusterName string) {
	GinkgoHelper()
	By("deploying the agent")
	kubeconfig, err := h.plane.AdmitAgent(ctx, clusterName)
	Expect(err).NotTo(HaveOccurred())
	config, err := clientcmd.LoadFromFile(kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	for _, server := range config.Clusters {
		server.Server, server.TLSServerName = "https://"+h.relayForPods(ctx), "localhost"
	}
	Expect(clientcmd.WriteToFile(*config, kubeconfig)).To(Succeed())

	c := h.target
	manifests := filepath.Join(filepath.Dir(c.Operator.installer), "agent.yaml")
	c.Kubectl(ctx, "apply", "--server-side", "--filename", manifests)
	DeferCleanup(func(ctx context.Context) {
		if CurrentSpecReport().Failed() {
			c.show(ctx, warningsIn+testenv.AgentNamespace)
			c.show(ctx, "logs deployment/argo-rollouts-agent --namespace "+testenv.AgentNamespace)
		}
		c.Kubectl(ctx, "delete", "--filename", manifests, "--wait=false")
	})
	c.Kubectl(ctx, "create", "secret", "generic", "hub", "--namespace", testenv.AgentNamespace,
		"--from-file=kubeconfig="+kubeconfig, "--from-literal=cluster-name="+clusterName)
}

// relayForPods returns an address that leads to the hub's API server, which itself listens only on loopback.
func (h *Hub) relayForPods(ctx context.Context) string {
	GinkgoHelper()
	server, err := url.Parse(h.plane.Config.Host)
	Expect(err).NotTo(HaveOccurred())
	listener := h.target.listenForPods(ctx)
	open, cut := context.WithCancel(context.WithoutCancel(ctx))
	DeferCleanup(func() error {
		cut()
		return listener.Close()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(open, near, server.Host)
		}
	}()
	return listener.Addr().String()
}

func relay(ctx context.Context, near net.Conn, address string) {
	defer near.Close()
	far, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { far.Close() })
	go func() { _, _ = io.Copy(far, near) }()
	_, _ = io.Copy(near, far)
}
