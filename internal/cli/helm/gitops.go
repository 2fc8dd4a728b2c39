package helm

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

// A manifest is a Kubernetes object in one of the files.
type manifest struct {
	file    string
	content tree
}

func (m manifest) text(path string) string {
	value, left := find(m.content, path)
	if text, ok := value.(string); ok && left == 0 {
		return text
	}
	return ""
}

func (m manifest) String() string { return m.text("kind") + " " + m.text("metadata.name") }

// decode fills in what target points to from the part at a path, and ignores the fields that it lacks.
func (m manifest) decode(path string, target any) error {
	value, left := find(m.content, path)
	if left > 0 || value == nil {
		return nil
	}
	return decode.Value(field.NewPath(path), runtime.DeepCopyJSONValue(value), target, func(*field.Path, string) {})
}

// A declaration is a release of the chart as Argo CD or Flux is told to make it.
type declaration struct {
	name, release, namespace string
	// isCertain is false if only its name or its values suggest the chart.
	isCertain  bool
	layers     []layer
	parameters []parameter
	// elsewhere names the files and objects with more of its values, and optional those that need not exist.
	elsewhere, optional []string
	notes               []Note
}

// declarationOf returns nil unless the object declares a release that may be of the chart.
func declarationOf(m manifest, all []manifest) (found *declaration, err error) {
	switch m.text("kind") {
	case "Application":
		found, err = fromApplication(m, "")
	case "ApplicationSet":
		found, err = fromApplication(m, "spec.template.")
	case "HelmRelease":
		found, err = fromHelmRelease(m, all)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.file, err)
	}
	return found, nil
}

func isOfChart(location string) bool {
	return path.Base(location) == chartName
}

// withoutDefaults leaves out the chart's own values.yaml.
func withoutDefaults(files []string) []string {
	return slices.DeleteFunc(files, func(file string) bool { return path.Clean(file) == "values.yaml" })
}

// mayHaveValues reports whether values have the chart's under an alias, as those of an umbrella chart do.
func mayHaveValues(values tree) bool {
	return slices.ContainsFunc(sectionsOf(values, nil), func(s section) bool {
		return strings.Contains(s.name(), "rollout") && hasChartKey(s.values)
	})
}

type applicationSource struct {
	RepoURL string `json:"repoURL"`
	Chart   string `json:"chart"`
	Path    string `json:"path"`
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

// fromApplication reads an Application at a prefix, which is empty unless it is an ApplicationSet's template.
func fromApplication(m manifest, prefix string) (found *declaration, err error) {
	var sources []applicationSource
	single := applicationSource{}
	if err := cmp.Or(m.decode(prefix+"spec.sources", &sources), m.decode(prefix+"spec.source", &single)); err != nil {
		return nil, err
	}
	place := func(i int) string { return fmt.Sprintf("%sspec.sources[%d].helm.", prefix, i) }
	if len(sources) == 0 {
		sources, place = []applicationSource{single}, func(int) string { return prefix + "spec.source.helm." }
	}
	for i, source := range sources {
		next, err := source.declaration(m, prefix, place(i))
		switch {
		case err != nil:
			return nil, err
		case next == nil:
		case found == nil || (next.isCertain && !found.isCertain):
			found = next
		case next.isCertain:
			return nil, fmt.Errorf("%sspec.sources: has the chart twice; convert a copy that has one of the two", prefix)
		}
	}
	return found, nil
}

func (s applicationSource) declaration(m manifest, prefix, place string) (*declaration, error) {
	given, key := s.Helm, "valuesObject."
	values, err := given.ValuesObject, error(nil)
	if values == nil {
		key = "values."
		values, err = readValues(given.Values)
	}
	isChart := isOfChart(s.Chart) || (s.Chart == "" && strings.HasPrefix(s.RepoURL, "oci://") && isOfChart(s.RepoURL)) ||
		(isOfChart(s.Path) && strings.Contains(s.RepoURL, "argo-helm"))
	if !isChart && !strings.Contains(s.Chart+s.Path, "rollout") && !mayHaveValues(values) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%svalues: %w", place, err)
	}
	found := &declaration{
		name: m.text("metadata.name"), isCertain: isChart,
		release:   cmp.Or(given.ReleaseName, m.text(prefix+"metadata.name")),
		namespace: cmp.Or(given.Namespace, m.text(prefix+"spec.destination.namespace")),
		layers:    []layer{{file: m.file, prefix: place + key, values: values}}, parameters: given.Parameters,
	}
	isGenerated := strings.Contains(fmt.Sprint(values, given.Parameters, given.ReleaseName, found.namespace), "{{")
	if prefix != "" && (isGenerated || m.text("spec.templatePatch") != "") {
		return nil, fmt.Errorf("%s: its generators fill in the values; pass one of the Applications that it makes, "+
			"from \"kubectl get application NAME -o yaml\"", m)
	}
	files := withoutDefaults(given.ValueFiles)
	if !isChart && s.Path != "" {
		// A chart of the user's own has their values in this file.
		found.elsewhere = []string{path.Join(s.Path, "values.yaml")}
	}
	if given.IgnoreMissingValueFiles {
		found.optional = files
	} else {
		found.elsewhere = append(found.elsewhere, files...)
	}
	for _, file := range given.FileParameters {
		found.elsewhere = append(found.elsewhere, file.Path)
	}
	return found, nil
}

type helmReleaseSpec struct {
	Values     tree `json:"values"`
	ValuesFrom []struct {
		Kind       string `json:"kind"`
		Name       string `json:"name"`
		ValuesKey  string `json:"valuesKey"`
		TargetPath string `json:"targetPath"`
		Optional   bool   `json:"optional"`
	} `json:"valuesFrom"`
	PostRenderers []tree `json:"postRenderers"`
}

func fromHelmRelease(m manifest, all []manifest) (*declaration, error) {
	var spec helmReleaseSpec
	var files []string
	if err := cmp.Or(m.decode("spec", &spec), m.decode("spec.chart.spec.valuesFiles", &files)); err != nil {
		return nil, err
	}
	name, chart, target := m.text("metadata.name"), m.text("spec.chart.spec.chart"), m.text("spec.targetNamespace")
	// A chartRef, like a kustomize patch, does not say which chart it is.
	suggested := cmp.Or(chart, m.text("spec.chartRef.name"), name)
	if !strings.Contains(suggested, "rollout") && !mayHaveValues(spec.Values) {
		return nil, nil
	}
	isInGit := m.text("spec.chart.spec.sourceRef.kind") == "GitRepository"
	isUsers := isInGit && !strings.Contains(m.text("spec.chart.spec.sourceRef.name"), "argo-helm")
	found := &declaration{
		name: name, isCertain: isOfChart(suggested) && !isUsers, namespace: cmp.Or(target, m.text("metadata.namespace")),
		release:   cmp.Or(m.text("spec.releaseName"), strings.TrimPrefix(target+"-"+name, "-")),
		elsewhere: withoutDefaults(files),
	}
	if isUsers && len(files) == 0 {
		found.elsewhere = []string{path.Join(chart, "values.yaml")}
	}
	for _, source := range spec.ValuesFrom {
		reference, key := source.Kind+" "+source.Name, cmp.Or(source.ValuesKey, "values.yaml")
		at := slices.IndexFunc(all, func(other manifest) bool { return other.String() == reference })
		switch {
		case strings.HasPrefix(source.TargetPath, "notifications.secret.items."):
			// Only the token's key matters, since no token is ever carried.
			found.parameters = append(found.parameters, parameter{Name: source.TargetPath, Value: "-"})
		case at >= 0 && source.Kind == "ConfigMap":
			if err := found.addConfigMap(all[at], key, source.TargetPath); err != nil {
				return nil, fmt.Errorf("%s: data[%s]: %w", reference, key, err)
			}
		case source.Optional:
			found.optional = append(found.optional, "the "+reference)
		default:
			found.elsewhere = append(found.elsewhere, "the "+reference)
		}
	}
	found.layers = append(found.layers, layer{file: m.file, prefix: "spec.values.", values: spec.Values})
	if len(spec.PostRenderers) > 0 {
		found.notes = []Note{{File: m.file, Path: "spec.postRenderers",
			Advice: "not carried: put what they change into the spec; podTemplate takes a patch of the pods"}}
	}
	return found, nil
}

func (d *declaration) addConfigMap(configMap manifest, key, targetPath string) error {
	value, left := findKeys(configMap.content, []string{"data", key})
	text, isText := value.(string)
	if left > 0 || !isText {
		return errors.New("is missing; correct valuesKey")
	}
	if targetPath != "" {
		d.parameters = append(d.parameters, parameter{Name: targetPath, Value: strings.ReplaceAll(text, "$", "$$")})
		return nil
	}
	values, err := readValues(text)
	d.layers = append(d.layers, layer{file: configMap.file, prefix: "data[" + key + "].", values: values})
	return err
}
