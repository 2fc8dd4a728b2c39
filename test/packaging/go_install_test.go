package packaging_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// A clone has only what is committed, so this spec does not see edits in the working tree.
var _ = It("go install, in a clone, gives an operator that installs Argo Rollouts", func(ctx SpecContext) {
	bin := GinkgoT().TempDir()
	manager := filepath.Join(bin, "argo-rollouts-manager")
	clone := GinkgoT().TempDir()
	run(ctx, "git", "clone", "--quiet", "file://"+cluster.Root, clone)
	commit := strings.TrimSpace(run(ctx, "git", "-C", clone, "rev-parse", "HEAD"))
	Expect(run(ctx, "go", "-C", clone, "mod", "edit", "-json")).NotTo(MatchRegexp(`"(Replace|Exclude)": \[`),
		"go install MODULE@VERSION refuses a module that has these")
	// The flag is Go's default, which the caller's GOFLAGS may have changed.
	run(ctx, "env", "GOBIN="+bin, "go", "-C", clone, "install", "-buildvcs=auto", ".")
	Expect(os.RemoveAll(clone)).To(Succeed(), "the binary must need none of the repository's files")
	Expect(run(ctx, manager, "version")).To(ContainSubstring(commit))

	GinkgoT().Setenv("MANAGER", manager)
	operator, err := cluster.StartOperator(ctx,
		testenv.OperatorOptions{Env: []string{"CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES=argo-rollouts"}})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() error {
		GinkgoWriter.Print(operator.Log())
		return operator.Stop()
	})

	key := client.ObjectKey{Namespace: "argo-rollouts", Name: "argo-rollouts"}
	resource := &v1alpha1.RolloutManager{ObjectMeta: testenv.Named(key.Namespace, key.Name)}
	Expect(cluster.Client.Create(ctx, testenv.Namespace(key.Namespace))).To(Succeed())
	Expect(cluster.Client.Create(ctx, resource)).To(Succeed())

	Eventually(ctx, func(g Gomega) {
		g.Expect(cluster.Client.Get(ctx, key, resource)).To(Succeed())
		g.Expect(meta.IsStatusConditionTrue(resource.Status.Conditions, v1alpha1.RolloutManagerConditionType)).To(BeTrue())
	}).Should(Succeed())
	Expect(cluster.Client.Get(ctx, key, &appsv1.Deployment{})).To(Succeed())
	Expect(cluster.Client.Get(ctx, client.ObjectKey{Name: "rollouts.argoproj.io"},
		&apiextensionsv1.CustomResourceDefinition{})).To(Succeed())
})
