package helm

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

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
			target[key] = runtime.DeepCopyJSONValue(value)
		}
	}
}

// A layer is what one file gives the chart.
type layer struct {
	file string
	// prefix is the path of the values in the file.
	prefix string
	values tree
}

// addFile merges a file over the earlier ones. Of an umbrella chart's values, the chart sees its own and the global.
func (c *converter) addFile(file File) error {
	given := layer{file: file.Name, values: file.Values}
	if own, umbrella := file.Values[chartName]; umbrella {
		nested, ok := own.(tree)
		if !ok && own != nil {
			return fmt.Errorf("%s: %s: must be a mapping", file.Name, chartName)
		}
		given = layer{file: file.Name, prefix: chartName + ".", values: tree{}}
		mergeInto(given.values, nested)
		for _, key := range sortedKeys(file.Values) {
			if key == "global" && file.Values[key] != nil {
				mergeInto(given.values, tree{key: file.Values[key]})
			} else if key != "global" && key != chartName {
				c.notes = append(c.notes, Note{file.Name, key,
					"is outside " + chartName + ", so the chart never saw it; keep it in the umbrella chart", Harmless})
			}
		}
	}
	c.layers = append(c.layers, given)
	mergeInto(c.merged, given.values)
	return nil
}

// embeddedList reads a list that older charts pasted into a ConfigMap: it may be YAML in a string,
// and may be inside a mapping that repeats its key.
func embeddedList[T any](c *converter, section, key string) (list []T) {
	// At most a string, around a mapping, around a string.
	const mostWrappers = 3
	path := section + "." + key
	value, _ := c.get(path)
	for range mostWrappers {
		switch typed := value.(type) {
		case string:
			value = c.parse(path, typed)
		case tree:
			inner, repeated := typed[key]
			if len(typed) > 1 || (len(typed) == 1 && !repeated) {
				c.fail(path, "must be a list, or a mapping whose only key is "+key)
			}
			value = inner
		}
	}
	if !isEmpty(value) {
		c.decode(path, runtime.DeepCopyJSONValue(value), &list)
	}
	return list
}

// parse reads the YAML in a string.
func (c *converter) parse(path, text string) any {
	documents, err := decode.Documents(strings.NewReader(text))
	switch {
	case err != nil:
		c.fail(path, "its text: "+withoutScalars(err).Error())
	case len(documents) > 1:
		c.fail(path, "its text has several YAML documents; join them")
	case len(documents) == 1:
		return documents[0].Value
	}
	return nil
}
