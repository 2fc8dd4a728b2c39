package packaging_test

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	fromUpstream = "config/overlays/from-upstream"
	keepPolicy   = "argo-rollouts-manager-keep-crds"

	clientSide = "--server-side=false"
	serverSide = "--server-side --force-conflicts"
)

// gitOpsCluster is synced by kubectl, which prunes whatever left the manifests. It is a control plane
// of its own, because the specs delete CRDs.
type gitOpsCluster struct {
	*testenv.Cluster

	applyFlags string
	// rollout and manager are as they were stored under upstream's manifests.
	rollout *unstructured.Unstructured
	manager *v1alpha1.RolloutManager
}

func startWithUpstream(ctx context.Context, applyFlags string) *gitOpsCluster {
	GinkgoHelper()
	started, err := testenv.Start()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(started.Stop)
	c := &gitOpsCluster{Cluster: started, applyFlags: applyFlags}
	for _, name := range []string{testenv.OperatorNamespace, "argo-rollouts"} {
		Expect(c.Client.Create(ctx, testenv.Namespace(name))).To(Succeed())
	}

	upstream, err := os.ReadFile("testdata/upstream.yaml")
	Expect(err).NotTo(HaveOccurred())
	Expect(c.sync(ctx, append(parse(string(upstream)), kustomize(ctx, "internal/install/crds")...))).To(BeEmpty())

	c.rollout = parse(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: app, namespace: default}
spec: {strategy: {canary: {steps: [{setWeight: 20}, {pause: {}}]}}}`)[0]
	Eventually(ctx, func() error { return c.Client.Create(ctx, c.rollout) }).Should(Succeed())
	c.manager = &v1alpha1.RolloutManager{ObjectMeta: testenv.Named("argo-rollouts", "argo-rollouts")}
	Expect(c.Client.Create(ctx, c.manager)).To(Succeed())
	return c
}

func (c *gitOpsCluster) kubectlCommand(args ...string) []string {
	kubectl := cmp.Or(os.Getenv("KUBECTL"), filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl"))
	return append([]string{
		"KUBECTL_APPLYSET=true", kubectl, "--kubeconfig", c.Kubeconfig, "--cache-dir", filepath.Join(c.Dir, "kubectl-cache"),
	}, args...)
}

func (c *gitOpsCluster) kubectl(ctx context.Context, args ...string) string {
	GinkgoHelper()
	return run(ctx, "env", c.kubectlCommand(args...)...)
}

// sync applies the objects, and returns the names of those that this pruned.
func (c *gitOpsCluster) sync(ctx context.Context, objects manifests) []string {
	GinkgoHelper()
	list, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
	Expect(err).NotTo(HaveOccurred())
	file := filepath.Join(c.Dir, "manifests.json")
	Expect(os.WriteFile(file, list, 0o600)).To(Succeed())

	output := c.kubectl(ctx, append([]string{
		"apply", "--filename", file, "--prune", "--applyset", "operator", "--namespace", testenv.OperatorNamespace,
	}, strings.Fields(c.applyFlags)...)...)
	var pruned []string
	for line := range strings.Lines(output) {
		if object, found := strings.CutSuffix(line, " pruned\n"); found {
			pruned = append(pruned, filepath.Base(object))
		}
	}
	return pruned
}

func (c *gitOpsCluster) expectNothingLost(ctx context.Context) {
	GinkgoHelper()
	rollout, manager := c.rollout.DeepCopy(), c.manager.DeepCopy()
	Expect(c.Client.Get(ctx, client.ObjectKeyFromObject(rollout), rollout)).To(Succeed())
	Expect(rollout).To(Equal(c.rollout))
	Expect(c.Client.Get(ctx, client.ObjectKeyFromObject(manager), manager)).To(Succeed())
	Expect(manager.UID).To(Equal(c.manager.UID))
}

var _ = Describe("The overlay from-upstream", func() {
	It("is config/default and the embedded CRDs, which alone are marked to be kept", func(ctx SpecContext) {
		objects := kustomize(ctx, fromUpstream)
		added := func(object *unstructured.Unstructured) bool {
			return object.GetName() == keepPolicy || slices.Contains(crds.Names, object.GetName())
		}
		Expect(slices.DeleteFunc(slices.Clone(objects), added)).To(Equal(kustomize(ctx, "config/default")))

		annotations := maps.Clone(plan.KeepAnnotations)
		delete(annotations, plan.AnnotationAdopted)
		annotations["argocd.argoproj.io/compare-options"] = "IgnoreExtraneous"
		definitions := all[apiextensionsv1.CustomResourceDefinition](objects, "CustomResourceDefinition")
		for _, name := range crds.Names {
			var listed apiextensionsv1.CustomResourceDefinition
			Expect(definitions).To(ContainElement(HaveField("Name", name), &listed))
			Expect(listed.Annotations).To(Equal(annotations), name)
			Expect(listed.Labels).To(Equal(map[string]string{plan.LabelManaged: "true"}), name)
			embedded, err := crds.Load(name)
			Expect(err).NotTo(HaveOccurred())
			Expect(listed.Spec).To(BeComparableTo(embedded.Spec), name)
		}
	})

	DescribeTable("replaces upstream's manifests, and prunes only roles that the operator does without",
		func(ctx SpecContext, applyFlags string) {
			c := startWithUpstream(ctx, applyFlags)
			Expect(c.sync(ctx, kustomize(ctx, fromUpstream))).To(ConsistOf(
				"argo-rollouts-manager-leader-election-role", "argo-rollouts-manager-leader-election-rolebinding",
				"argo-rollouts-manager-metrics-role", "argo-rollouts-manager-metrics-rolebinding",
			))
			c.expectNothingLost(ctx)
		},
		Entry("server-side", serverSide),
		Entry("client-side, where each CRD must fit into an annotation", clientSide),
	)

	It("keeps the Rollouts when kubectl deletes all that it lists", func(ctx SpecContext) {
		c := startWithUpstream(ctx, serverSide)
		c.sync(ctx, kustomize(ctx, fromUpstream))
		crd := testenv.CRD(crds.Rollouts)
		Eventually(ctx, func() error { return c.Client.Delete(ctx, crd, client.DryRunAll) }).
			Should(MatchError(ContainSubstring(keepPolicy)))

		deletion := c.kubectlCommand("delete", "--kustomize", filepath.Join(c.Root, fromUpstream), "--wait=false")
		output, err := exec.CommandContext(ctx, "env", deletion...).CombinedOutput()
		Expect(err).To(HaveOccurred())
		Expect(strings.Count(string(output), "denied request")).To(Equal(len(crds.Names)), "%s", output)
		Expect(c.kubectl(ctx, "get", "validatingadmissionpolicies", "--output", "name")).To(BeEmpty())
		// The API server removes a CRD's objects only after it has marked the CRD as deleted.
		Expect(testenv.Fetch(ctx, c.Client, crd)).To(HaveField("DeletionTimestamp", BeNil()))
		Expect(testenv.Fetch(ctx, c.Client, c.rollout)).To(HaveField("GetDeletionTimestamp()", BeNil()))
	})

	It("is needed, as a switch to config/default prunes the CRDs and the Rollout", func(ctx SpecContext) {
		c := startWithUpstream(ctx, serverSide)
		Expect(c.sync(ctx, kustomize(ctx, "config/default"))).To(ContainElements(crds.Names))
		Eventually(ctx, func() error { return c.Client.Get(ctx, client.ObjectKeyFromObject(c.rollout), c.rollout) }).
			Should(testenv.BeNotFound())
	})

	It("can be dropped, and leaves CRDs that the operator keeps current", func(ctx SpecContext) {
		c := startWithUpstream(ctx, serverSide)
		c.sync(ctx, kustomize(ctx, fromUpstream))

		By("taking the CRDs out of the ApplySet, as kubectl heeds no annotation")
		c.kubectl(ctx, "label", "crd", "--selector", plan.LabelManaged+"=true", "applyset.kubernetes.io/part-of-")
		Expect(c.sync(ctx, kustomize(ctx, "config/default"))).To(ConsistOf(keepPolicy, keepPolicy))
		c.expectNothingLost(ctx)

		By("starting an operator that knows a field which the CRD lacks")
		crd := testenv.CRD(crds.Rollouts)
		Expect(c.Client.Patch(ctx, crd, client.RawPatch(types.JSONPatchType, []byte(
			`[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/rollbackWindow"}]`,
		)))).To(Succeed())
		operator, err := c.StartOperator(ctx,
			testenv.OperatorOptions{Env: []string{"CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES=argo-rollouts"}})
		Expect(err).NotTo(HaveOccurred())
		Eventually(ctx, func(g Gomega) {
			g.Expect(c.Client.Get(ctx, client.ObjectKeyFromObject(crd), crd)).To(Succeed())
			g.Expect(crds.Gaps(crd)).To(BeEmpty())
		}).Should(Succeed(), operator.Log)
	})
})
