package trigger

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

const maxTemplateBytes = 128 << 10

var (
	errTooLarge = fmt.Errorf("the template is larger than %d KiB, with its aliases written out; shorten it",
		maxTemplateBytes>>10)
	errSeveral = errors.New("it has several documents; give each an action of its own")
)

// manifestToJSON reads the one document of a ConfigMap's value, as kubectl would.
func manifestToJSON(text string) ([]byte, error) {
	if len(text) > maxTemplateBytes {
		return nil, errTooLarge
	}
	if err := checkDocuments(text); err != nil {
		return nil, err
	}
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		if err == nil {
			document, err = yaml.YAMLToJSON(document)
		}
		if err != nil || !bytes.Equal(document, []byte("null")) {
			return document, err
		}
	}
}

// checkDocuments works on the syntax tree, in which no alias has been expanded.
func checkDocuments(text string) error {
	decoder := yamlv3.NewDecoder(strings.NewReader(text))
	found := false
	for {
		var document yamlv3.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case len(document.Content) == 0,
			document.Content[0].Tag == "!!null" && document.Content[0].Kind == yamlv3.ScalarNode:
			continue
		case found:
			return errSeveral
		}
		found = true
		if _, err := checkNode(&document, maxTemplateBytes, 0); err != nil {
			return err
		}
	}
}

// checkNode returns the room that is left after a node. It also refuses a repeated key: the converter's strict
// mode would, but refuses a key that overrides a merged one too.
func checkNode(node *yamlv3.Node, room, depth int) (_ int, err error) {
	// Only an alias inside its own anchor goes this deep, or a template that would be refused later.
	const maxDepth = 1000
	room -= 1 + len(node.Value)
	if room < 0 || depth > maxDepth {
		return 0, errTooLarge
	}
	if node.Alias != nil {
		return checkNode(node.Alias, room, depth+1)
	}
	keys := map[string]bool{}
	for i, part := range node.Content {
		if node.Kind == yamlv3.MappingNode && i%2 == 0 {
			if keys[part.Value] {
				return 0, fmt.Errorf("line %d: the key %.64q is repeated; remove one", part.Line, part.Value)
			}
			keys[part.Value] = true
		}
		room, err = checkNode(part, room, depth+1)
		if err != nil {
			return 0, err
		}
	}
	return room, nil
}
