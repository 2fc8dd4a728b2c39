// Package crds embeds Argo Rollouts' CustomResourceDefinitions. hack/crdgen generates them from
// the release that the Makefile pins as NEWEST_ROLLOUTS.
package crds

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"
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

//go:embed earlier.yaml
var earlierYAML []byte

// earlier holds, for each earlier minor release such as "1.9" and each CRD, the fields that it lacks.
var earlier = sync.OnceValue(func() map[string]map[string][]string {
	var table map[string]map[string][]string
	utilruntime.Must(yaml.Unmarshal(earlierYAML, &table))
	return table
})

// parsing keeps five watches from holding five parsed CRDs at once.
var parsing sync.Mutex

// knownGaps is keyed by digestOf. Parsing an embedded CRD allocates megabytes, and most events,
// like most clusters, bring a schema that has been seen before.
var knownGaps = lru.New(100)

func digestOf(crd *apiextensionsv1.CustomResourceDefinition) [sha256.Size]byte {
	versions, err := new(apiextensionsv1.CustomResourceDefinitionSpec{Versions: crd.Spec.Versions}).Marshal()
	utilruntime.Must(err)
	return sha256.Sum256(append(versions, crd.Name...))
}

// Gaps returns the fields of the embedded CRD that a cluster's CRD of the same name would prune.
func Gaps(installed *apiextensionsv1.CustomResourceDefinition) []string {
	if !slices.Contains(Names, installed.Name) {
		return nil
	}
	digest := digestOf(installed)
	parsing.Lock()
	defer parsing.Unlock()
	gaps, known := knownGaps.Get(digest)
	if !known {
		embedded, err := Load(installed.Name)
		utilruntime.Must(err)
		gaps = Compare(embedded, installed)
		knownGaps.Add(digest, gaps)
	}
	return slices.Clone(gaps.([]string))
}

// Compare returns the paths of the fields that reference has and other would prune.
func Compare(reference, other *apiextensionsv1.CustomResourceDefinition) []string {
	have := schemaOf(other)
	if have == nil {
		return []string{"spec", "status"}
	}
	return missing("", schemaOf(reference), have)
}

// schemaOf returns the schema of APIVersion, or nil if the CRD does not serve that version.
func schemaOf(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.JSONSchemaProps {
	for _, version := range crd.Spec.Versions {
		if version.Name == APIVersion && version.Served && version.Schema != nil {
			return version.Schema.OpenAPIV3Schema
		}
	}
	return nil
}

func missing(path string, wanted, have *apiextensionsv1.JSONSchemaProps) []string {
	if !sameType(wanted, have) {
		return nil
	}
	if prunesAllKeys(have) && keepsAllKeys(wanted) {
		return []string{path}
	}
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(wanted.Properties)) {
		if path == "" && name != "spec" && name != "status" {
			// The API server keeps an object's kind and metadata whatever the schema says.
			continue
		}
		child := strings.TrimPrefix(path+"."+name, ".")
		if property, ok := have.Properties[name]; ok {
			paths = append(paths, missing(child, new(wanted.Properties[name]), &property)...)
		} else if !keepsAllKeys(have) {
			paths = append(paths, child)
		}
	}
	if wanted.Items != nil && have.Items != nil {
		paths = append(paths, missing(path+"[]", wanted.Items.Schema, have.Items.Schema)...)
	}
	return paths
}

// sameType is false for a field that changed its type between releases, whose two schemas cannot be combined.
func sameType(a, b *apiextensionsv1.JSONSchemaProps) bool {
	return a != nil && b != nil && a.Type == b.Type
}

func keepsAllKeys(schema *apiextensionsv1.JSONSchemaProps) bool {
	return ptr.Deref(schema.XPreserveUnknownFields, false) || schema.AdditionalProperties != nil
}

func prunesAllKeys(schema *apiextensionsv1.JSONSchemaProps) bool {
	return schema.Type == "object" && len(schema.Properties) == 0 && !keepsAllKeys(schema)
}

// NeededBy returns those of a CRD's gaps that an earlier minor release, such as "1.9", has fields for.
// It reports false for a release that it has no record of.
func NeededBy(minor, name string, gaps []string) ([]string, bool) {
	lacking, known := earlier()[minor]
	if !known {
		return nil, false
	}
	return slices.DeleteFunc(slices.Clone(gaps), func(gap string) bool {
		return slices.ContainsFunc(lacking[name], func(path string) bool {
			return gap == path || strings.HasPrefix(gap, path+".") || strings.HasPrefix(gap, path+"[]")
		})
	}), true
}

// Extend adds the fields that Gaps reports to a cluster's CRD. It removes nothing: the CRD may come
// from a newer release than the embedded one, and the API server prunes stored values whose field is gone.
func Extend(installed *apiextensionsv1.CustomResourceDefinition) error {
	embedded, err := Load(installed.Name)
	if err == nil {
		extend(schemaOf(embedded), schemaOf(installed))
	}
	return err
}

func extend(wanted, have *apiextensionsv1.JSONSchemaProps) {
	if !sameType(wanted, have) {
		return
	}
	if prunesAllKeys(have) && keepsAllKeys(wanted) {
		*have = *wanted
		return
	}
	// Releases make fields optional, and an older schema would refuse objects that leave them out.
	have.Required = slices.DeleteFunc(have.Required, func(name string) bool {
		_, known := wanted.Properties[name]
		return known && !slices.Contains(wanted.Required, name)
	})
	for name, property := range wanted.Properties {
		if existing, ok := have.Properties[name]; ok {
			extend(&property, &existing)
			have.Properties[name] = existing
		} else if !keepsAllKeys(have) {
			if have.Properties == nil {
				have.Properties = map[string]apiextensionsv1.JSONSchemaProps{}
			}
			have.Properties[name] = property
		}
	}
	if wanted.Items != nil && have.Items != nil {
		extend(wanted.Items.Schema, have.Items.Schema)
	}
}
