package helm

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

// chartName is also the key under which an umbrella chart holds the chart's values.
const chartName = "argo-rollouts"

// A tree is a YAML mapping.
type tree = map[string]any

// File is a values file that has been read.
type File struct {
	// Name is what messages call it.
	Name   string
	Values map[string]any
}

// The parser quotes a value that it cannot read, or takes for an alias. That value may be a token.
var (
	quotedScalar = regexp.MustCompile(`(?s)(cannot decode|invalid map key:) .*`)
	quotedAlias  = regexp.MustCompile(`unknown anchor '.*' referenced`)
)

// Read parses a values file. Its documents are merged in order. Errors do not name the file.
func Read(source io.Reader) (map[string]any, error) {
	documents, err := decode.Documents(source)
	if err != nil {
		return nil, withoutScalars(err)
	}
	values := tree{}
	for _, document := range documents {
		entries, ok := document.Value.(tree)
		switch {
		case !ok:
			return nil, fmt.Errorf("document %d: must be a mapping of the chart's values", document.Number)
		case entries["apiVersion"] != nil && entries["kind"] != nil:
			return nil, fmt.Errorf("document %d: kind: this is a Kubernetes object; pass only the chart's values, "+
				"such as a HelmRelease's spec.values or an Application's spec.source.helm.valuesObject", document.Number)
		}
		mergeInto(values, entries)
	}
	// "helm get values" prints one of these above the values.
	delete(values, "USER-SUPPLIED VALUES")
	delete(values, "COMPUTED VALUES")
	return values, nil
}

func withoutScalars(err error) error {
	message := quotedScalar.ReplaceAllString(err.Error(),
		"a value has the wrong !!tag or is a {{ template }}; put it in quotes, or fill it in")
	message = quotedAlias.ReplaceAllString(message, "a value starts with * but names no anchor; put it in quotes")
	if message == err.Error() {
		return err
	}
	return errors.New(message)
}

// mergeInto merges as Helm merges files: mappings key by key, and anything else, null included, whole.
// The target shares nothing with the source afterwards.
func mergeInto(target, source tree) {
	for key, value := range source {
		over, isMapping := value.(tree)
		if under, both := target[key].(tree); isMapping && both {
			mergeInto(under, over)
		} else {
			target[key] = clone(value)
		}
	}
}

func clone(value any) any {
	switch typed := value.(type) {
	case tree:
		entries := make(tree, len(typed))
		mergeInto(entries, typed)
		return entries
	case []any:
		items := make([]any, len(typed))
		for i, item := range typed {
			items[i] = clone(item)
		}
		return items
	default:
		return value
	}
}

// A layer is what one file gives the chart.
type layer struct {
	file string
	// prefix is the path of the values in the file.
	prefix string
	values tree
	// others holds an umbrella chart's remaining values.
	others tree
}

func layerOf(file File) (layer, error) {
	given, umbrella := file.Values[chartName]
	if !umbrella {
		return layer{file: file.Name, values: file.Values}, nil
	}
	nested, ok := given.(tree)
	if !ok && given != nil {
		return layer{}, fmt.Errorf("%s: %s: must be a mapping", file.Name, chartName)
	}
	values, others := tree{}, maps.Clone(file.Values)
	mergeInto(values, nested)
	if global := others["global"]; global != nil {
		mergeInto(values, tree{"global": global})
	}
	delete(others, chartName)
	delete(others, "global")
	return layer{file: file.Name, prefix: chartName + ".", values: values, others: others}, nil
}
