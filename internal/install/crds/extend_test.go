package crds_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
)

// drift makes a schema that of some other release: it drops fields, and adds others.
func drift(random *rand.Rand, schema *apiextensionsv1.JSONSchemaProps) {
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[name]
		drift(random, &property)
		schema.Properties[name] = property
		if random.IntN(12) == 0 {
			delete(schema.Properties, name)
		}
	}
	if schema.Properties != nil && random.IntN(4) == 0 {
		schema.Properties["future"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
	}
	if schema.Items != nil {
		drift(random, schema.Items.Schema)
	}
}

func TestExtendFillsEveryGapAndRemovesNothing(t *testing.T) {
	for _, name := range crds.Names {
		g := NewWithT(t)
		embedded, err := crds.Load(name)
		g.Expect(err).NotTo(HaveOccurred())
		for seed := range uint64(10) {
			before := embedded.DeepCopy()
			drift(rand.New(rand.NewPCG(seed, 0)), before.Spec.Versions[0].Schema.OpenAPIV3Schema)
			g.Expect(crds.Compare(embedded, before)).NotTo(BeEmpty(), "%s, seed %d", name, seed)

			after := before.DeepCopy()
			g.Expect(crds.Extend(after)).To(Succeed())
			g.Expect(crds.Compare(embedded, after)).To(BeEmpty(), "%s, seed %d", name, seed)
			g.Expect(crds.Compare(before, after)).To(BeEmpty(), "%s, seed %d", name, seed)
		}
	}
}

func TestExtendMakesAFieldOptionalThatNoLongerIsRequired(t *testing.T) {
	g := NewWithT(t)
	older, err := crds.Load("analysistemplates.argoproj.io")
	g.Expect(err).NotTo(HaveOccurred())
	root := older.Spec.Versions[0].Schema.OpenAPIV3Schema
	spec := root.Properties["spec"]
	spec.Properties["future"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
	spec.Required = []string{"metrics", "future"}
	root.Properties["spec"] = spec

	g.Expect(crds.Extend(older)).To(Succeed())
	g.Expect(root.Properties["spec"].Required).To(ConsistOf("future"))
}
