package bundle_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"
	corev1 "k8s.io/api/core/v1"
)

// acceptedWarnings maps a part of each warning to the reason that we live with it.
var acceptedWarnings = map[string]string{
	`Kind=WorkloadReport: provided API should have an example`:      "only the agent writes these",
	`["alpha"] are not following the recommended naming convention`: "subscribers of v0.0.x are on this channel",
	`CSV contains permissions to create CRD`: "the operator creates Argo Rollouts' five; " +
		"its role names them and cannot delete them",
}

// validate runs every validator for bundles but two kinds: the deprecated ones, and the one for
// architectures, which pulls the images.
func validate(bundle *manifests.Bundle) (failures, warnings []string) {
	validators := validation.DefaultBundleValidators.WithValidators(
		validation.OperatorHubV2Validator,
		validation.StandardCapabilitiesValidator,
		validation.StandardCategoriesValidator,
		validation.GoodPracticesValidator,
		validation.AlphaDeprecatedAPIsValidator,
		validation.ObjectValidator,
	)
	for _, result := range validators.Validate(bundle.ObjectsToValidate()...) {
		for _, failure := range result.Errors {
			failures = append(failures, failure.Error())
		}
		for _, warning := range result.Warnings {
			warnings = append(warnings, warning.Error())
		}
	}
	return failures, warnings
}

func TestItPassesTheValidators(t *testing.T) {
	g, bundle := load(t)
	failures, warnings := validate(bundle)
	g.Expect(failures).To(BeEmpty())

	var accepted []any
	for warning := range acceptedWarnings {
		accepted = append(accepted, ContainSubstring(warning))
	}
	g.Expect(warnings).To(ConsistOf(accepted...))
}

func TestTheValidatorsNoticeABrokenBundle(t *testing.T) {
	g, bundle := load(t)
	bundle.V1CRDs = nil
	bundle.CSV.Spec.Provider.Name = ""
	failures, _ := validate(bundle)
	g.Expect(strings.Join(failures, "\n")).
		To(And(ContainSubstring("not found in bundle"), ContainSubstring("Provider.Name")))
}

// OLM unpacks a bundle into one ConfigMap, compressed, and that has the same limit as a Secret.
func TestItFitsInAConfigMap(t *testing.T) {
	g, bundle := load(t)
	t.Logf("%d bytes, %d compressed", bundle.Size, bundle.CompressedSize)
	g.Expect(bundle.CompressedSize).To(And(BeNumerically(">", 0), BeNumerically("<", corev1.MaxSecretSize)))
}
