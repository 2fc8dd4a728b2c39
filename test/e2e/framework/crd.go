package framework

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// AwaitEstablished waits until a CRD is served. "kubectl wait" will not do: it fails on a CRD
// so new that its conditions are still null.
func (c *Cluster) AwaitEstablished(ctx context.Context, name string) {
	GinkgoHelper()
	Eventually(ctx, Fetch(ctx, c, testenv.CRD(name))).Should(testenv.BeEstablished(), name)
}

// RemoveRolloutsCRDs makes the cluster one that has never had Argo Rollouts. The next install brings the CRDs back.
func (c *Cluster) RemoveRolloutsCRDs(ctx context.Context) {
	GinkgoHelper()
	By("removing Argo Rollouts' CRDs")
	c.AwaitUninstalled(ctx)
	c.Kubectl(ctx,
		append([]string{"delete", "crd", "--ignore-not-found", "--timeout", Timeout.String()}, crds.Names...)...)
}

// AwaitUninstalled waits, as docs/install.md has users do, until the operator has removed its last cluster role.
func (c *Cluster) AwaitUninstalled(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, func() string {
		return c.Kubectl(ctx, "get", "clusterroles,clusterrolebindings", "--selector",
			"rolloutmanager.argoproj.io/managed=true", "--output", "name")
	}).Should(BeEmpty())
}
