package crds

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

//go:embed earlier.yaml
var earlierYAML []byte

// earlier holds, for each earlier minor release such as "1.9" and each CRD, the fields that it lacks.
var earlier = sync.OnceValue(func() map[string]map[string][]string {
	var table map[string]map[string][]string
	if err := yaml.Unmarshal(earlierYAML, &table); err != nil {
		panic(err)
	}
	return table
})

// parsing keeps five watches from holding five parsed CRDs at once.
var parsing sync.Mutex

// Gaps returns the fields of the embedded CRD that a cluster's CRD of the same name would prune.
func Gaps(installed *apiextensionsv1.CustomResourceDefinition) []string {
	if !slices.Contains(Names, installed.Name) {
		return nil
	}
	parsing.Lock()
	defer parsing.Unlock()
	embedded, err := Load(installed.Name)
	if err != nil {
		panic(err)
	}
	return Compare(embedded, installed)
}

// Compare returns the paths of the fields that reference has and other would prune.
func Compare(reference, other *apiextensionsv1.CustomResourceDefinition) []string {
	wanted := reference.Spec.Versions[0]
	for _, version := range other.Spec.Versions {
		if version.Name == wanted.Name && version.Served && version.Schema != nil {
			return missing("", wanted.Schema.OpenAPIV3Schema, version.Schema.OpenAPIV3Schema)
		}
	}
	return []string{"spec", "status"}
}

func missing(path string, wanted, have *apiextensionsv1.JSONSchemaProps) []string {
	if wanted == nil || have == nil {
		return nil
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
		} else if !ptr.Deref(have.XPreserveUnknownFields, false) && have.AdditionalProperties == nil {
			paths = append(paths, child)
		}
	}
	if wanted.Items != nil && have.Items != nil {
		paths = append(paths, missing(path+"[]", wanted.Items.Schema, have.Items.Schema)...)
	}
	return paths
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
