package crds_test

import (
	"encoding/json"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
)

func withSchema(content string) (*apiextensionsv1.CustomResourceDefinition, bool) {
	schema := &apiextensionsv1.CustomResourceValidation{}
	return &apiextensionsv1.CustomResourceDefinition{Spec: apiextensionsv1.CustomResourceDefinitionSpec{
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1alpha1", Served: true, Schema: schema}},
	}}, json.Unmarshal([]byte(content), &schema.OpenAPIV3Schema) == nil && schema.OpenAPIV3Schema != nil
}

func FuzzCompare(f *testing.F) {
	const wanted = `{"properties": {"kind": {}, "spec": {"properties": {"a": {},
		"steps": {"items": {"properties": {"b": {}}}}}}}}`
	for _, seed := range []string{
		wanted, "{}", `{"x-kubernetes-preserve-unknown-fields": true}`,
		`{"properties": {"spec": {"properties": {"steps": {"items": {}}}}}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		g := NewWithT(t)
		reference, _ := withSchema(wanted)
		installed, ok := withSchema(content)
		if !ok {
			return
		}
		g.Expect(crds.Compare(installed, installed)).To(BeEmpty())
		gaps := crds.Compare(reference, installed)
		g.Expect([]string{"spec", "spec.a", "spec.steps", "spec.steps[].b"}).To(ContainElements(gaps))
		g.Expect(slices.Contains(gaps, "spec") && len(gaps) > 1).To(BeFalse(),
			"the fields below a gap are no gaps of their own")
	})
}
