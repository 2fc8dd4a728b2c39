package bundle_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli"
)

func TestEverySampleIsAnExampleAndEveryManagerRenders(t *testing.T) {
	g, bundle := load(t)
	var examples []unstructured.Unstructured
	g.Expect(json.Unmarshal([]byte(bundle.CSV.Annotations["alm-examples"]), &examples)).To(Succeed())
	g.Expect(examples[0].Object).To(HaveKeyWithValue("spec", BeEmpty()), "a console offers the first example")
	var offered unstructured.Unstructured
	g.Expect(offered.UnmarshalJSON([]byte(bundle.CSV.Annotations["operatorframework.io/initialization-resource"]))).
		To(Succeed())
	g.Expect(offered).To(Equal(examples[0]))
	g.Expect(offered.GetNamespace()).To(BeEmpty(), "a console fills in the operator's")

	files, err := filepath.Glob(filepath.Join(root, "config/samples/*.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	files = slices.DeleteFunc(files, func(file string) bool { return filepath.Base(file) == "kustomization.yaml" })

	var samples []unstructured.Unstructured
	for _, file := range files {
		for _, sample := range documents[unstructured.Unstructured](g, "config/samples/"+filepath.Base(file)) {
			if sample.GetKind() == "RolloutManager" {
				g.Expect(render(t, file)).To(ContainSubstring("\nkind: Deployment\n"), file)
			}
			sample.SetNamespace("")
			samples = append(samples, sample)
		}
	}
	g.Expect(examples).To(ConsistOf(samples))
}

func render(t *testing.T, file string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	code := cli.Run(t.Context(), cli.Process{
		Args: []string{"render", "-f", file}, Getenv: func(string) string { return "" }, Stdout: &stdout, Stderr: &stderr,
	})
	NewWithT(t).Expect(code).To(BeZero(), stderr.String())
	return stdout.String()
}
