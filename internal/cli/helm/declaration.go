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

// key is NAME, or NAMESPACE/NAME.
func (m manifest) key() string {
	return path.Join(m.text("metadata.namespace"), m.text("metadata.name"))
}

func (m manifest) isNamed(name string) bool {
	return name != "" && (name == m.key() || name == m.text("metadata.name"))
}

// mayBe reports whether two manifests can be of one object. In Git, kustomize often fills in the namespace.
func (m manifest) mayBe(other manifest) bool {
	own, theirs := m.text("metadata.namespace"), other.text("metadata.namespace")
	return m.text("kind") == other.text("kind") && m.text("metadata.name") == other.text("metadata.name") &&
		(own == theirs || own == "" || theirs == "")
}

// decode fills in what target points to from the part at a path, and ignores the fields that it lacks.
func (m manifest) decode(path string, target any) error {
	value, left := find(m.content, path)
	if left > 0 || value == nil {
		return nil
	}
	err := decode.Value(field.NewPath(path), runtime.DeepCopyJSONValue(value), target, func(*field.Path, string) {})
	if err == nil {
		return nil
	}
	// The rest would quote what stands there, which may be all of the values with their tokens.
	message, _, _ := strings.Cut(err.Error(), ", but is")
	return errors.New(message)
}

// A declaration is a release as Argo CD or Flux is told to make it.
type declaration struct {
	// name and home are the object's own, and target is the namespace that it names for the release.
	name, home, target, releaseName string
	isFlux                          bool
	// isCertain says that it names the chart, and isLikely that only a name or its values suggest that.
	isCertain, isLikely bool
	layers              []layer
	parameters          []parameter
	notes               []Note
}

// declarationOf returns the zero value for an object that declares no release.
func declarationOf(m manifest, all []manifest) (found declaration, err error) {
	switch m.text("kind") {
	case "Application":
		found, err = fromApplication(m, "")
	case "ApplicationSet":
		found, err = fromApplication(m, "spec.template.")
	case "HelmRelease":
		found, err = fromHelmRelease(m, all)
	default:
		return found, nil
	}
	found.name = m.text("metadata.name")
	if err != nil {
		return found, fmt.Errorf("%s: %w", m.file, err)
	}
	return found, nil
}

func (d *declaration) namespace() string {
	return cmp.Or(d.target, d.home)
}

func (d *declaration) release() string {
	if d.isFlux && d.target != "" {
		return cmp.Or(d.releaseName, d.target+"-"+d.name)
	}
	return cmp.Or(d.releaseName, d.name)
}

// await leaves a place for each of the values files that an object names. The chart's own has only its defaults.
func (d *declaration) await(files []string, optional bool) {
	for _, file := range files {
		if path.Clean(file) != "values.yaml" {
			d.layers = append(d.layers, layer{missing: file, optional: optional})
		}
	}
}

func isOfChart(location string) bool {
	return path.Base(location) == chartName
}

// suggestsChart reports whether a chart's name speaks of rollouts, or its values have ours as an umbrella's do.
func suggestsChart(name string, values tree) bool {
	return strings.Contains(name, "rollout") || slices.ContainsFunc(sectionsOf(values, nil), func(s section) bool {
		return strings.Contains(s.name(), "rollout") && hasChartKey(s.values)
	})
}
