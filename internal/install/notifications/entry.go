package notifications

import (
	"errors"
	"fmt"
	"regexp"

	yamlv2 "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

var (
	errNoValue  = errors.New("must be YAML, or a string that holds YAML")
	errTooLarge = fmt.Errorf("must not be larger than %d KiB, with aliases expanded", maxEntryBytes>>10)

	errorLine = regexp.MustCompile(`^yaml: line (\d+):`)
)

// readEntry returns the document for the ConfigMap, and the value that the engine will read from it.
// Its errors never quote the entry.
func readEntry(raw []byte) (document string, value any, err error) {
	var given any
	if json.Unmarshal(raw, &given) != nil || given == nil {
		return "", nil, errNoValue
	}
	document, isString := given.(string)
	if !isString {
		// sigs.k8s.io/yaml would parse JSON as YAML on the way, which changes or rejects some characters.
		marshalled, err := yamlv2.Marshal(given)
		if err != nil {
			return "", nil, errNoValue
		}
		document = string(marshalled)
	}
	value, err = decode([]byte(document))
	return document, value, err
}

func decode(document []byte) (any, error) {
	if len(document) > maxEntryBytes {
		return nil, errTooLarge
	}
	// Aliases share their text in this form. The next step copies it for each of them.
	var shared any
	if err := yamlv2.Unmarshal(document, &shared); err != nil {
		return nil, notYAML(err)
	}
	if textBytes(shared) > maxEntryBytes {
		return nil, errTooLarge
	}
	var value any
	if err := yaml.Unmarshal(document, &value); err != nil {
		return nil, notYAML(err)
	}
	return value, nil
}

func textBytes(value any) int {
	size := 0
	switch value := value.(type) {
	case string:
		size = len(value)
	case []any:
		for _, item := range value {
			size += textBytes(item)
		}
	case map[any]any:
		for key, item := range value {
			size += textBytes(key) + textBytes(item)
		}
	}
	return size
}

// notYAML keeps only the line of the parser's error, as the rest can quote the document.
func notYAML(err error) error {
	if match := errorLine.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("is not valid YAML, near line %s", match[1])
	}
	return errors.New("is not valid YAML")
}
