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

// File is a file that has been read.
type File struct {
	// Name is what messages call it.
	Name string
	// Values are its documents that are no Kubernetes objects, merged in order. They are nil if it has only Objects.
	Values  map[string]any
	Objects []map[string]any
}

// The parser quotes a value that it cannot read, or takes for an alias. That value may be a token.
var (
	quotedScalar = regexp.MustCompile(`(?s)(cannot decode|invalid map key:) .*`)
	quotedAlias  = regexp.MustCompile(`unknown anchor '.*' referenced`)
)

// Read parses a file of values, or of objects that hold some. Errors do not name the file.
func Read(source io.Reader) (File, error) {
	documents, err := decode.Documents(source)
	if err != nil {
		return File{}, withoutScalars(err)
	}
	file := File{Values: tree{}}
	for _, document := range documents {
		entries, ok := document.Value.(tree)
		if !ok {
			return File{}, fmt.Errorf("document %d: must be a mapping of the chart's values", document.Number)
		}
		file.add(entries)
	}
	// "helm get values" prints one of these above the values.
	delete(file.Values, "USER-SUPPLIED VALUES")
	delete(file.Values, "COMPUTED VALUES")
	if len(file.Objects) > 0 && len(file.Values) == 0 {
		file.Values = nil
	}
	return file, nil
}

func (f *File) add(document tree) {
	items, hasItems := document["items"].([]any)
	switch {
	case document["apiVersion"] == nil || document["kind"] == nil:
		mergeInto(f.Values, document)
	case hasItems:
		for _, item := range items {
			object, _ := item.(tree)
			f.add(object)
		}
	default:
		f.Objects = append(f.Objects, document)
	}
}

// readValues parses values that an object holds as text.
func readValues(text string) (tree, error) {
	file, err := Read(strings.NewReader(text))
	return file.Values, err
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
