// Package crds embeds Argo Rollouts' CustomResourceDefinitions. hack/crdgen generates them from
// the module that hack/tools/argo-rollouts pins.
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

// Names lists the CRDs.
var Names = []string{
	"analysisruns.argoproj.io",
	"analysistemplates.argoproj.io",
	"clusteranalysistemplates.argoproj.io",
	"experiments.argoproj.io",
	"rollouts.argoproj.io",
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
	return crd, nil
}
