package bundle_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

type channelEntry struct{ Name, SkipRange string }

type catalogBlob struct {
	Schema, Name, Package, DefaultChannel, Image string

	Entries       []channelEntry
	RelatedImages []operatorsv1alpha1.RelatedImage
	Properties    []struct {
		Type  string
		Value json.RawMessage
	}
}

func properties[T any](g Gomega, blob catalogBlob, propertyType string) []T {
	var values []T
	for _, property := range blob.Properties {
		if property.Type == propertyType {
			var value T
			g.Expect(json.Unmarshal(property.Value, &value)).To(Succeed())
			values = append(values, value)
		}
	}
	return values
}

func TestTheCatalogAgreesWithTheBundle(t *testing.T) {
	g, bundle := load(t)
	csv := bundle.CSV
	blobs := documents[catalogBlob](g, "catalog/argo-rollouts-manager/catalog.yaml")
	g.Expect(blobs).To(HaveExactElements(
		And(HaveField("Schema", "olm.package"), HaveField("Name", bundle.Package),
			HaveField("DefaultChannel", bundle.DefaultChannel)),
		And(HaveField("Schema", "olm.channel"), HaveField("Package", bundle.Package),
			HaveField("Name", bundle.DefaultChannel)),
		And(HaveField("Schema", "olm.bundle"), HaveField("Package", bundle.Package), HaveField("Name", csv.Name)),
	))
	channel, offered := blobs[1], blobs[2]
	g.Expect(channel.Entries).
		To(ConsistOf(channelEntry{csv.Name, csv.Annotations[operatorsv1alpha1.SkipRangeAnnotationKey]}))
	g.Expect(offered.RelatedImages).
		To(ConsistOf(append(csv.Spec.RelatedImages, operatorsv1alpha1.RelatedImage{Name: "bundle", Image: offered.Image})))
	g.Expect(offered.RelatedImages).To(
		HaveEach(HaveField("Image", Not(Or(BeEmpty(), ContainSubstring("argoproj-labs"), ContainSubstring("argoprojlabs"))))))

	g.Expect(properties[map[string]string](g, offered, "olm.package")).To(ConsistOf(
		map[string]string{"packageName": bundle.Package, "version": csv.Spec.Version.String()}))
	g.Expect(properties[struct{ Annotations map[string]string }](g, offered, "olm.csv.metadata")).To(ConsistOf(
		HaveField("Annotations", csv.Annotations)))

	var kinds []schema.GroupVersionKind
	for _, crd := range bundle.V1CRDs {
		kinds = append(kinds,
			schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind})
	}
	g.Expect(properties[schema.GroupVersionKind](g, offered, "olm.gvk")).To(ConsistOf(kinds))
}

// olmSample refuses a misspelt field.
func olmSample[T any](g Gomega, name string) *T {
	sample, content := new(T), documents[map[string]any](g, "config/olm/"+name)[0]
	g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(content, sample, true)).To(Succeed())
	return sample
}

func TestTheSampleSubscriptionFindsTheBundle(t *testing.T) {
	g, bundle := load(t)
	source := olmSample[operatorsv1alpha1.CatalogSource](g, "catalog_source.yaml")
	group := olmSample[operatorsv1.OperatorGroup](g, "operator_group.yaml")
	subscription := olmSample[operatorsv1alpha1.Subscription](g, "subscription.yaml")

	g.Expect(subscription.Spec).To(And(
		HaveField("Package", bundle.Package), HaveField("Channel", bundle.DefaultChannel),
		HaveField("CatalogSource", source.Name), HaveField("CatalogSourceNamespace", source.Namespace),
		HaveField("Config.Env", ContainElement(HaveField("Name", settings.EnvClusterScopedNamespaces))),
	))
	g.Expect(group.Namespace).To(Equal(subscription.Namespace))
	g.Expect(group.Spec).To(BeZero(), "a selector or a target namespace would choose another install mode")
}
