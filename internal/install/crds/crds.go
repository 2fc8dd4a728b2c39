// Package crds embeds Argo Rollouts' CustomResourceDefinitions. hack/crdgen generates them from
// the release that the Makefile pins as NEWEST_ROLLOUTS.
package crds

import (
	"embed"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

//go:embed *.argoproj.io.yaml
var files embed.FS

//go:embed release.txt
var release string

// APIVersion is the one version that Argo Rollouts' kinds have.
const APIVersion = "v1alpha1"

// Rollouts names the CRD of the kind Rollout.
const Rollouts = "rollouts.argoproj.io"

// Names lists the CRDs.
var Names = []string{
	"analysisruns.argoproj.io",
	"analysistemplates.argoproj.io",
	"clusteranalysistemplates.argoproj.io",
	"experiments.argoproj.io",
	Rollouts,
}

// Release returns the version of Argo Rollouts that the CRDs come from.
func Release() string {
	return strings.TrimSpace(release)
}

// Load parses one CRD. The result takes megabytes, so it is not kept.
func Load(name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	data, err := files.ReadFile(name + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("loading the embedded CRD: %w", err)
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.Unmarshal(data, crd); err != nil {
		return nil, fmt.Errorf("parsing the embedded CRD %s: %w", name, err)
	}
	// Otherwise the event of a CRD's creation would parse it again while this copy is still in use.
	knownGaps.Add(digestOf(crd), []string(nil))
	return crd, nil
}
