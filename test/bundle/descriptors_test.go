package bundle_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

func TestDescriptorsCoverOurCRDsAndNameNoMissingField(t *testing.T) {
	g, bundle := load(t)
	files, err := filepath.Glob(filepath.Join(root, "config/crd/bases/*.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(files).NotTo(BeEmpty())

	owned := bundle.CSV.Spec.CustomResourceDefinitions.Owned
	for _, file := range files {
		crd := documents[apiextensionsv1.CustomResourceDefinition](g, "config/crd/bases/"+filepath.Base(file))[0]
		at := slices.IndexFunc(owned, func(entry operatorsv1alpha1.CRDDescription) bool { return entry.Name == crd.Name })
		g.Expect(at).NotTo(Equal(-1), "%s is not owned; run 'make bundle'", crd.Name)

		var status []operatorsv1alpha1.SpecDescriptor
		for _, descriptor := range owned[at].StatusDescriptors {
			status = append(status, operatorsv1alpha1.SpecDescriptor(descriptor))
		}
		schema := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		expectDescribed(g, schema.Properties["spec"], owned[at].SpecDescriptors)
		expectDescribed(g, schema.Properties["status"], status)
	}
}

func expectDescribed(g Gomega, schema apiextensionsv1.JSONSchemaProps, descriptors []operatorsv1alpha1.SpecDescriptor) {
	var paths []string
	for _, descriptor := range descriptors {
		paths = append(paths, descriptor.Path)
		g.Expect(descriptor.DisplayName).NotTo(BeEmpty(), descriptor.Path)
		g.Expect(descriptor.Description).NotTo(BeEmpty(), "%s needs a comment in api/", descriptor.Path)

		field := schema
		for name := range strings.SplitSeq(descriptor.Path, ".") {
			var found bool
			field, found = field.Properties[name]
			g.Expect(found).To(BeTrue(), "the CRD has no field %s", descriptor.Path)
		}
	}
	for name := range schema.Properties {
		g.Expect(paths).To(ContainElement(name), "run 'make bundle'")
	}
}
