package framework

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// StartMembers starts a cluster with a node for each name, linked to the suite's. For the rest of the spec, KUBECONFIG
// has a context of each name, and its current one leads to the suite's cluster. Pods reach the same addresses. The
// names are staging and production, which hack/e2e.sh knows of. It is for Local specs.
func (c *Cluster) StartMembers(ctx context.Context, names ...string) (members []*Cluster) {
	GinkgoHelper()
	By(fmt.Sprint("starting the clusters ", names))
	script, hub := string(clusterScript()), cmp.Or(os.Getenv("CLUSTER"), "e2e")
	on := func(ctx context.Context, cluster string, args ...string) (string, error) {
		command := exec.CommandContext(ctx, script, args...)
		command.Env = append(os.Environ(), "CLUSTER="+cluster)
		return testenv.Output(command)
	}
	var starts errgroup.Group
	for _, name := range names {
		DeferCleanup(func(ctx context.Context) { Expect(on(ctx, hub+"-"+name, "down")).To(BeEmpty()) })
		load := append([]string{"load"}, filepath.SplitList(requiredEnv("E2E_MEMBER_ARCHIVES"))...)
		starts.Go(func() error {
			_, err := on(ctx, hub+"-"+name, "up")
			if err == nil {
				_, err = on(ctx, hub+"-"+name, load...)
			}
			return err
		})
	}
	Expect(starts.Wait()).To(Succeed())

	contexts := clientcmdapi.NewConfig()
	contexts.CurrentContext = "hub"
	add := func(name, cluster, address string) {
		text, err := on(ctx, cluster, "kubeconfig")
		Expect(err).NotTo(HaveOccurred())
		own, err := clientcmd.Load([]byte(text))
		Expect(err).NotTo(HaveOccurred())
		server := own.Clusters["test"]
		server.Server, server.TLSServerName = "https://"+address+":6443", "kubernetes.default.svc"
		contexts.Clusters[name], contexts.AuthInfos[name] = server, own.AuthInfos["admin"]
		contexts.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	add("hub", hub, "10.203.0.1")
	for i, name := range names {
		address := fmt.Sprint("10.203.0.", i+2)
		clusterScript().Run(ctx, "link", hub+"-"+name, address)
		add(name, hub+"-"+name, address)
	}
	path := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(clientcmd.WriteToFile(*contexts, path)).To(Succeed())
	GinkgoT().Setenv("KUBECONFIG", path)

	for _, name := range names {
		members = append(members, &Cluster{WithWatch: clientFor(path, name), appImages: c.appImages, runID: c.runID})
	}
	return members
}
