package framework

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// Release is a Helm release of testdata/chart, which may not be installed yet.
type Release struct {
	Name, Namespace string

	helm  Tool
	chart string
}

// NewRelease prepares a release for one version of Helm, which is named by its variable.
func (c *Cluster) NewRelease(helmVariable, namespace, name string) *Release {
	GinkgoHelper()
	r := &Release{
		Name: name, Namespace: namespace, helm: ToolAt(helmVariable), chart: filepath.Join(GinkgoT().TempDir(), "chart"),
	}
	Expect(os.CopyFS(r.chart, os.DirFS("testdata/chart"))).To(Succeed())
	for _, name := range crds.Names {
		crd, err := crds.Load(name)
		Expect(err).NotTo(HaveOccurred())
		spec, err := json.Marshal(crd.Spec)
		Expect(err).NotTo(HaveOccurred())
		WriteFile(filepath.Join(r.chart, "definitions", name), spec)
	}
	DeferCleanup(func(ctx context.Context) {
		// The namespace takes the rest. Helm's CRDs go too, so that later specs meet the operator's own.
		c.Kubectl(ctx, "delete", "clusterroles,clusterrolebindings", "--selector", "app.kubernetes.io/part-of=argo-rollouts")
		c.AwaitGone(ctx, testenv.GuardObjects()...)
		Eventually(ctx, func() error {
			return c.TryKubectl(ctx, append([]string{"delete", "crd", "--ignore-not-found"}, crds.Names...)...)
		}).Should(Succeed())
	})
	return r
}

// Install runs "helm install" with a values file of this content, and waits for the controller.
func (r *Release) Install(ctx context.Context, values string, flags ...string) {
	GinkgoHelper()
	By("installing the Helm release " + r.Name)
	file := filepath.Join(GinkgoT().TempDir(), "values.yaml")
	WriteFile(file, []byte(values))
	r.helm.Run(ctx,
		slices.Concat([]string{"install", r.Name, r.chart, "--namespace", r.Namespace, "--values", file, "--wait"}, flags)...)
}

// Uninstall runs "helm uninstall", which the cluster may refuse in part.
func (r *Release) Uninstall(ctx context.Context) error {
	By("uninstalling the Helm release " + r.Name)
	_, err := r.helm.Try(ctx, "uninstall", r.Name, "--namespace", r.Namespace)
	return err
}

// Exists reports whether Helm knows the release, in any state.
func (r *Release) Exists(ctx context.Context) bool {
	GinkgoHelper()
	_, err := r.helm.Try(ctx, "history", r.Name, "--namespace", r.Namespace)
	Expect(err).To(Or(Succeed(), MatchError(ContainSubstring("release: not found"))))
	return err == nil
}
