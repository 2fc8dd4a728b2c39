package packaging_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// laterChart is a copy of the chart whose RolloutManager has another short name.
func laterChart() string {
	GinkgoHelper()
	dir := filepath.Join(GinkgoT().TempDir(), "chart")
	Expect(os.CopyFS(dir, os.DirFS(filepath.Join(cluster.Root, chart)))).To(Succeed())
	files, err := filepath.Glob(filepath.Join(dir, "generated", "operator", "*_"+plan.OwnerCRD+".yaml"))
	Expect(files, err).To(HaveLen(1))
	crd, err := os.ReadFile(files[0])
	Expect(err).NotTo(HaveOccurred())
	Expect(os.WriteFile(files[0], []byte(strings.Replace(string(crd), "- rom\n", "- later\n", 1)), 0o600)).To(Succeed())
	return dir
}

var _ = DescribeTable("A release of the chart takes over from kubectl, upgrades its CRDs and leaves them behind",
	func(ctx SpecContext, h helm, force ...string) {
		started, err := testenv.Start()
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(started.Stop)
		c := &gitOpsCluster{Cluster: started}
		run(ctx, "env", c.kubectlCommand("apply", "--server-side", "--force-conflicts", "-k", "config/default")...)
		manager := &v1alpha1.RolloutManager{ObjectMeta: testenv.Named(testenv.OperatorNamespace, "main")}
		Expect(c.Client.Create(ctx, manager)).To(Succeed())

		try := func(args ...string) (string, error) {
			return h.try(ctx, append(args, "--kubeconfig", c.Kubeconfig, "--namespace", testenv.OperatorNamespace)...)
		}
		operator := &appsv1.Deployment{
			ObjectMeta: testenv.Named(testenv.OperatorNamespace, "argo-rollouts-manager-controller-manager"),
		}
		applied := fetch(ctx, c.Client, operator)
		install := []string{"install", "operator", chart, "--set", "tenantNamespaces={team}"}
		Expect(try(slices.Concat(install, force, []string{"--take-ownership"})...)).
			To(ContainSubstring("kind: RolloutManager"))
		Expect(try("install", "second", chart)).Error().To(MatchError(ContainSubstring("release-name")))

		upgrade := []string{"upgrade", "operator", laterChart(), "--reset-then-reuse-values", "--set", "replicas=2"}
		Expect(try(append(upgrade, force...)...)).Error().NotTo(HaveOccurred())
		Expect(fetch(ctx, c.Client, testenv.CRD(plan.OwnerCRD)).Spec.Names.ShortNames).To(ConsistOf("later"))
		upgraded := fetch(ctx, c.Client, operator)
		Expect(upgraded.UID).To(Equal(applied.UID))
		Expect(upgraded.Spec.Template.Spec.Containers[0].Env).
			To(ContainElements(HaveField("Value", "team"), HaveField("Value", "chart")))

		Expect(try("uninstall", "operator")).Error().NotTo(HaveOccurred())
		Expect(c.Client.Get(ctx, client.ObjectKeyFromObject(operator), operator)).To(testenv.BeNotFound())
		for _, kept := range []client.Object{testenv.CRD(plan.OwnerCRD), testenv.Namespace(manager.Namespace), manager} {
			Expect(fetch(ctx, c.Client, kept).GetDeletionTimestamp()).To(BeNil())
		}
		Expect(try(install...)).Error().NotTo(HaveOccurred())
	},
	Entry("with Helm 3", helm3),
	Entry("with Helm 4", helm4, "--force-conflicts"),
)

func fetch[T client.Object](ctx context.Context, from client.Reader, key T) T {
	GinkgoHelper()
	object, err := testenv.Fetch(ctx, from, key)
	Expect(err).NotTo(HaveOccurred())
	return object
}
