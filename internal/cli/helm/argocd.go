package helm

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"
)

type applicationSource struct {
	RepoURL string `json:"repoURL"`
	Chart   string `json:"chart"`
	Path    string `json:"path"`
	Plugin  tree   `json:"plugin"`
	Helm    struct {
		ReleaseName    string      `json:"releaseName"`
		Namespace      string      `json:"namespace"`
		Values         string      `json:"values"`
		ValuesObject   tree        `json:"valuesObject"`
		ValueFiles     []string    `json:"valueFiles"`
		Parameters     []parameter `json:"parameters"`
		FileParameters []struct {
			Path string `json:"path"`
		} `json:"fileParameters"`
		IgnoreMissingValueFiles bool `json:"ignoreMissingValueFiles"`
	} `json:"helm"`
}

func (s applicationSource) isChart() bool {
	return isOfChart(s.Chart) || (strings.HasPrefix(s.RepoURL, "oci://") && isOfChart(s.RepoURL)) ||
		(isOfChart(s.Path) && strings.Contains(s.RepoURL, "argo-helm"))
}

// fromApplication reads an Application at a prefix, which is empty unless it is an ApplicationSet's template.
func fromApplication(m manifest, prefix string) (declaration, error) {
	var sources []applicationSource
	var single applicationSource
	if err := cmp.Or(m.decode(prefix+"spec.sources", &sources), m.decode(prefix+"spec.source", &single)); err != nil {
		return declaration{isLikely: suggestsChart(m.text("metadata.name"), nil)}, err
	}
	if len(sources) == 0 {
		return single.declaration(m, prefix, "spec.source.")
	}
	var best declaration
	var bestErr error
	bestRank := -1
	for i, source := range sources {
		found, err := source.declaration(m, prefix, fmt.Sprintf("spec.sources[%d].", i))
		if found.isCertain && best.isCertain {
			return best, fmt.Errorf("%sspec.sources: has the chart twice; convert a copy that has one of the two", prefix)
		}
		// The chart's own source goes first, then one that suggests it, and then one that has values at all.
		rank := 0
		for _, holds := range []bool{found.isCertain, found.isLikely, len(mergeLayers(found.layers)) > 0} {
			if rank *= 2; holds {
				rank++
			}
		}
		if rank > bestRank {
			best, bestErr, bestRank = found, err, rank
		}
	}
	return best, bestErr
}

func (s applicationSource) declaration(m manifest, prefix, place string) (declaration, error) {
	given, key := s.Helm, "helm.valuesObject."
	values, err := given.ValuesObject, error(nil)
	if values == nil {
		key = "helm.values."
		values, err = readValues(given.Values)
	}
	found := declaration{
		isCertain: s.isChart(), isLikely: suggestsChart(s.Chart+s.Path, values), parameters: given.Parameters,
		releaseName: cmp.Or(given.ReleaseName, m.text(prefix+"metadata.name")),
		target:      cmp.Or(given.Namespace, m.text(prefix+"spec.destination.namespace")),
	}
	if s.Path != "" && !s.isChart() {
		// A chart of the user's own has their values in this file.
		found.layers = []layer{{missing: path.Join(s.Path, "values.yaml")}}
	}
	found.await(given.ValueFiles, given.IgnoreMissingValueFiles)
	found.layers = append(found.layers, layer{file: m.file, prefix: prefix + place + key, values: values})
	for _, file := range given.FileParameters {
		found.await([]string{file.Path}, false)
	}

	spec, _ := m.content["spec"].(tree)
	isGenerated := strings.Contains(fmt.Sprint(values, given.Parameters, given.ReleaseName, found.target), "{{") ||
		m.text("spec.templatePatch") != "" || strings.Contains(fmt.Sprint(spec["generators"]), "helm:map[")
	switch {
	case prefix != "" && isGenerated:
		return found, errors.New(`its generators fill in the values; pass one of the Applications that it makes, ` +
			`from "kubectl get application NAME -o yaml"`)
	case err != nil:
		return found, fmt.Errorf("%shelm.values: %w", prefix+place, err)
	case s.Plugin != nil:
		return found, fmt.Errorf("%splugin: only the plugin knows the values; pass them as a file", prefix+place)
	}
	return found, nil
}
