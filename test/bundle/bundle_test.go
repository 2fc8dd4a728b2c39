// Package bundle_test checks the OLM bundle, the catalog and their samples as they are in the tree.
// "make check-generated" checks that they are current.
package bundle_test

import (
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/blang/semver/v4"
	. "github.com/onsi/gomega"
	"github.com/operator-framework/api/pkg/manifests"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

const root = "../.."

func load(t *testing.T) (*WithT, *manifests.Bundle) {
	t.Helper()
	g := NewWithT(t)
	bundle, err := manifests.GetBundleFromDir(filepath.Join(root, "bundle"))
	g.Expect(err).NotTo(HaveOccurred())
	return g, bundle
}

// documents reads a YAML file, whose path starts at the top of the repository.
func documents[T any](g Gomega, path string) []T {
	file, err := os.Open(filepath.Join(root, path))
	g.Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	var all []T
	for decoder := yaml.NewYAMLToJSONDecoder(file); ; {
		var document T
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return all
		}
		g.Expect(err).NotTo(HaveOccurred(), path)
		all = append(all, document)
	}
}

func TestItIsOfferedForAllNamespacesInTheAlphaChannel(t *testing.T) {
	g, bundle := load(t)
	g.Expect(bundle.Package).To(Equal("argo-rollouts-manager"))
	g.Expect(bundle.Channels).To(ConsistOf("alpha"))
	g.Expect(bundle.DefaultChannel).To(Equal("alpha"))
	for _, mode := range bundle.CSV.Spec.InstallModes {
		g.Expect(mode.Supported).To(Equal(mode.Type == operatorsv1alpha1.InstallModeTypeAllNamespaces), "%s", mode.Type)
	}
}

func TestItUpgradesEveryV00xAndTheLastRelease(t *testing.T) {
	g, bundle := load(t)
	skips, err := semver.ParseRange(bundle.CSV.Annotations[operatorsv1alpha1.SkipRangeAnnotationKey])
	g.Expect(err).NotTo(HaveOccurred())
	for _, version := range []string{"0.0.1", "0.0.7", "0.0.99", "0.1.0"} {
		g.Expect(skips(semver.MustParse(version))).To(BeTrue(), version)
	}
	g.Expect(skips(bundle.CSV.Spec.Version.Version)).To(BeFalse(), "it must not replace itself")
}

func TestTheSubscriptionChoosesTheScopeAndMayChooseTheImage(t *testing.T) {
	g, bundle := load(t)
	container := bundle.CSV.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Spec.Template.Spec.Containers[0]
	env := map[string]string{}
	for _, variable := range container.Env {
		env[variable.Name] = variable.Value
	}
	g.Expect(env).NotTo(Or(HaveKey(settings.EnvNamespaceScoped), HaveKey(settings.EnvClusterScopedNamespaces)))
	g.Expect(env).To(HaveKeyWithValue(settings.EnvInstalledBy, string(settings.Bundle)))
	g.Expect(bundle.CSV.Spec.RelatedImages).To(ConsistOf(
		HaveField("Image", container.Image), HaveField("Image", env[settings.EnvImage]), HaveField("Image",
			env[settings.EnvDashboardImage])))
}

// OLM overwrites the CRDs that a bundle ships, and a console deletes every object of a kind that it owns.
// A required one would keep the operator that creates it from starting.
func TestItNeitherShipsNorOwnsNorRequiresArgoRolloutsCRDs(t *testing.T) {
	g, bundle := load(t)
	ofArgoRollouts := HaveField("Name", BeElementOf(crds.Names))
	g.Expect(bundle.V1CRDs).To(HaveEach(Not(ofArgoRollouts)))
	g.Expect(bundle.CSV.GetAllCRDDescriptions()).To(HaveEach(Not(ofArgoRollouts)))
}

// OLM v1 gives an owner reference to every object that lacks this annotation.
func TestItsCRDsOutliveAnUninstall(t *testing.T) {
	g, bundle := load(t)
	g.Expect(bundle.V1CRDs).To(HaveEach(HaveField("Annotations", HaveKeyWithValue("helm.sh/resource-policy", "keep"))))
}

func TestTheImageHasTheAnnotationsAsLabelsAndTheFoldersTheyName(t *testing.T) {
	g := NewWithT(t)
	dockerfile, err := os.ReadFile(filepath.Join(root, "bundle.Dockerfile"))
	g.Expect(err).NotTo(HaveOccurred())
	pairs := func(pattern string) map[string]string {
		found := map[string]string{}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(dockerfile), -1) {
			found[match[1]] = match[2]
		}
		return found
	}

	annotations := documents[struct{ Annotations map[string]string }](g, "bundle/metadata/annotations.yaml")[0].Annotations
	g.Expect(pairs(`(?m)^LABEL (\S+)=(\S+)$`)).To(Equal(annotations))

	copies := pairs(`(?m)^COPY (\S+) /(\S+)$`)
	for source := range copies {
		g.Expect(filepath.Join(root, source)).To(BeADirectory())
	}
	g.Expect(slices.Collect(maps.Values(copies))).To(ConsistOf(
		annotations["operators.operatorframework.io.bundle.manifests.v1"],
		annotations["operators.operatorframework.io.bundle.metadata.v1"],
		annotations["operators.operatorframework.io.test.config.v1"],
	))
}

func TestTheOperatorDoesNotLinkOLM(t *testing.T) {
	g := NewWithT(t)
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-C", root, "-deps", ".").CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", packages)
	g.Expect(string(packages)).To(And(ContainSubstring("controller-runtime"), Not(ContainSubstring("operator-framework"))))
}
