package controllers_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// examplesLeftOut gives the reason for each YAML document in examples/ that cannot be sent. A key
// is the file and the document's position in it.
var examplesLeftOut = map[string]string{
	"helm-blue-green/templates/rollout.yaml#1":  "a Helm template",
	"helm-blue-green/templates/services.yaml#1": "a Helm template",
	"helm-blue-green/templates/services.yaml#2": "a Helm template",
	"traffic-management/rollout-linkerd.yaml#5": "not YAML: it has an unquoted {{args.linkerd-enabled}}",
}

var argoKinds = []string{"Rollout", "Experiment", "AnalysisRun", "AnalysisTemplate", "ClusterAnalysisTemplate"}

// examplesDir finds examples/ in the release of Argo Rollouts that the CRDs are generated from.
func examplesDir() string {
	GinkgoHelper()
	command := exec.CommandContext(ctx, "go", "mod", "download", "-json", "github.com/argoproj/argo-rollouts")
	command.Dir = filepath.Join(cluster.Root, "hack", "tools", "argo-rollouts")
	command.Stderr = GinkgoWriter
	output, err := command.Output()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	var module struct{ Dir string }
	Expect(json.Unmarshal(output, &module)).To(Succeed())
	return filepath.Join(module.Dir, "examples")
}

// exampleDocuments returns every YAML document in examples/, keyed as examplesLeftOut is.
func exampleDocuments() map[string][]byte {
	GinkgoHelper()
	examples, documents := os.DirFS(examplesDir()), map[string][]byte{}
	Expect(fs.WalkDir(examples, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".yaml" {
			return err
		}
		file, err := fs.ReadFile(examples, path)
		reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(file)))
		for position := 1; err == nil; position++ {
			var document []byte
			document, err = reader.Read()
			if err == nil {
				documents[fmt.Sprintf("%s#%d", path, position)] = document
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})).To(Succeed())
	return documents
}

var _ = Describe("The installed CRDs", func() {
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
		install(ns, "{}")
	})

	dryRun := func(object *unstructured.Unstructured) error {
		object.SetNamespace(ns)
		return dryRunStrictly(object)
	}

	It("accept Argo Rollouts' own examples in a strict dry run", func() {
		accepted, failed := map[string]int{}, map[string]string{}
		for name, document := range exampleDocuments() {
			object := &unstructured.Unstructured{}
			err := yaml.Unmarshal(document, &object.Object)
			if err == nil && slices.Contains(argoKinds, object.GetKind()) {
				err = dryRun(object)
				if err == nil {
					accepted[object.GetKind()]++
				}
			}
			if err != nil {
				failed[name] = err.Error()
			}
		}

		AddReportEntry("accepted", accepted, ReportEntryVisibilityFailureOrVerbose)
		Expect(slices.Sorted(maps.Keys(failed))).To(Equal(slices.Sorted(maps.Keys(examplesLeftOut))), "%v", failed)
		Expect(accepted).
			To(And(HaveKey("Rollout"), HaveKey("Experiment"), HaveKey("AnalysisTemplate"), HaveKey("ClusterAnalysisTemplate")))
	})

	It("reject a misspelled field in the same dry run", func() {
		typo := manifest(
			"{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: typo}, spec: {strategy: {canary: {stepz: []}}}}")
		Expect(dryRun(typo)).To(MatchError(ContainSubstring("spec.strategy.canary.stepz")))
	})
})
