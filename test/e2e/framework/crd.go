package framework

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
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

// deleteUnusedCRD waits for finished specs' objects to go, and so never takes anyone else's with it.
func (c *Cluster) deleteUnusedCRD(ctx context.Context, name string) {
	GinkgoHelper()
	if strings.TrimSpace(c.Kubectl(ctx, "get", "crd", name, "--ignore-not-found", "--output", "name")) == "" {
		return
	}
	Eventually(ctx, func() string {
		return c.Kubectl(ctx, "get", name, "--all-namespaces", "--output", "name")
	}).Should(BeEmpty(), "deleting the CRD %s would delete these", name)
	// An operator that was stopped just after its last RolloutManager went may have left the guard up.
	c.Kubectl(ctx, "annotate", "--overwrite", "crd", name, plan.AnnotationAllowDelete+"=true")
	c.Kubectl(ctx, "delete", "crd", name, "--timeout", Timeout.String())
}
