//go:build e2e

package e2e

import (
	"encoding/json"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
)

func specFields(crd *apiextensionsv1.CustomResourceDefinition) map[string]apiextensionsv1.JSONSchemaProps {
	return crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties
}

var _ = Describe("Argo Rollouts' CRDs", Ordered, ContinueOnFailure, func() {
	var (
		team    *stake
		manager *framework.Manager
	)

	BeforeAll(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		cluster.RemoveRolloutsCRDs(ctx)
		team = newStake(ctx)
		manager = cluster.Install(ctx, cluster.NewNamespace(ctx), team.spec())
		addToken(ctx, cluster, manager.Install)
		team.deploy(ctx)
	})

	definition := func(name string) *apiextensionsv1.CustomResourceDefinition {
		return &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}

	It("get back a field that was removed", func(ctx SpecContext) {
		cluster.Kubectl(ctx, "patch", "crd", crds.Rollouts, "--type", "json", "--patch",
			`[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/minReadySeconds"}]`)
		Eventually(ctx, framework.Fetch(ctx, cluster, definition(crds.Rollouts))).
			Should(WithTransform(specFields, HaveKey("minReadySeconds")))
		Eventually(ctx, func() string {
			return cluster.Kubectl(ctx, "patch", "rollouts.argoproj.io/app", "--namespace", team.Live(ctx).GetNamespace(),
				"--type", "merge",
				"--patch", `{"spec": {"minReadySeconds": 1}}`, "--output", "jsonpath={.spec.minReadySeconds}")
		}).Should(Equal("1"))
		team.expectWhole(ctx)
	})

	It("stay as new as a user made them, whatever their annotation says", func(ctx SpecContext) {
		const name = "analysistemplates.argoproj.io"
		cluster.Operator.Stop(ctx)
		cluster.Kubectl(ctx, "annotate", "crd", name, "--overwrite",
			"rolloutmanager.argoproj.io/argo-rollouts-version=v1.9.0")
		newer, err := crds.Load(name)
		Expect(err).NotTo(HaveOccurred())
		specFields(newer)["future"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
		// The field that it lacks makes the operator write to it.
		delete(specFields(newer), "dryRun")
		content, err := json.Marshal(newer)
		Expect(err).NotTo(HaveOccurred())
		files := GinkgoT().TempDir()
		framework.WriteFile(filepath.Join(files, "crd.json"), content)
		cluster.Kubectl(ctx, "apply", "--server-side", "--force-conflicts", "--filename", filepath.Join(files, "crd.json"))

		const stored = `{"future": "kept",
			"metrics": [{"name": "a", "provider": {"prometheus": {"authentication": {"basicAuth": {"username": "kept"}}}}}]}`
		template := filepath.Join(files, "template.json")
		framework.WriteFile(template, []byte(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "AnalysisTemplate",
			"metadata": {"name": "a"}, "spec": `+stored+`}`))
		Eventually(ctx, func() error {
			return cluster.TryKubectl(ctx, "create", "--namespace", manager.Namespace, "--filename", template)
		}).Should(Succeed())

		cluster.Operator.Start(ctx)
		Eventually(ctx, framework.Fetch(ctx, cluster, definition(name))).Should(WithTransform(specFields, HaveKey("dryRun")))
		team.expectWhole(ctx)
		Expect(cluster.Kubectl(ctx, "get", "--namespace", manager.Namespace, "--filename", template, "--output",
			"jsonpath={.spec}")).To(MatchJSON(stored))
	})
})
