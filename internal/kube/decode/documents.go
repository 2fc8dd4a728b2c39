package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
)

// Document is one document of a file, as a JSON value.
type Document struct {
	// Line is where it starts.
	Line  int
	Value any
}

// Documents reads YAML or JSON as kubectl would, and leaves out documents that are empty.
// Unlike kubectl, it refuses a repeated key. Errors do not name the file.
func Documents(source io.Reader) ([]Document, error) {
	text, err := readText(source)
	if err != nil {
		return nil, err
	}
	// YAML reads most JSON, but not all of its escapes, nor several values in a row.
	if values, ok := splitJSON(text); ok {
		return jsonDocuments(values)
	}
	return yamlDocuments(text)
}

type jsonValue struct {
	line int
	raw  json.RawMessage
}

func splitJSON(text []byte) ([]jsonValue, bool) {
	var values []jsonValue
	decoder := json.NewDecoder(bytes.NewReader(text))
	line, counted := 1, 0
	for {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return values, errors.Is(err, io.EOF)
		}
		start := int(decoder.InputOffset()) - len(raw)
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		values = append(values, jsonValue{line, raw})
	}
}

func jsonDocuments(values []jsonValue) ([]Document, error) {
	var documents []Document
	for _, value := range values {
		document := Document{Line: value.line}
		repeats, err := kjson.UnmarshalStrict(value.raw, &document.Value, kjson.DisallowDuplicateFields)
		if err == nil && len(repeats) > 0 {
			err = fmt.Errorf("%w; keep one of them", repeats[0])
		}
		if err != nil {
			return nil, fmt.Errorf("document at line %d: %w", value.line, err)
		}
		if document.Value != nil {
			documents = append(documents, document)
		}
	}
	return documents, nil
}

func yamlDocuments(text []byte) ([]Document, error) {
	var documents []Document
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	anchors, total := anchorSizes{}, 0
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("is neither YAML nor JSON: %s%s", strings.TrimPrefix(err.Error(), "yaml: "), syntaxHint(text))
		}
		root := node.Content[0]
		size, err := anchors.measure(root)
		if err != nil {
			return nil, err
		}
		if total += size; total > MaxBytes {
			return nil, located(root, nil, "YAML aliases expand to more than the limit of 4 MiB; use fewer")
		}
		value, err := jsonOf(root, nil)
		if err != nil {
			return nil, err
		}
		if value != nil {
			documents = append(documents, Document{Line: root.Line, Value: value})
		}
	}
}

// syntaxHint names the causes that the parser's own message leaves obscure.
func syntaxHint(text []byte) string {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		switch indented := bytes.TrimLeft(line, " "); {
		case bytes.HasPrefix(indented, []byte("\t")):
			return fmt.Sprintf("; line %d is indented with a tab, where YAML needs spaces", number)
		case bytes.HasPrefix(indented, []byte("\u00a0")), bytes.Contains(line, []byte(":\u00a0")):
			return fmt.Sprintf("; line %d has a no-break space, where YAML needs a plain one", number)
		case bytes.HasPrefix(indented, []byte("```")):
			return fmt.Sprintf("; remove the Markdown fence on line %d", number)
		case bytes.HasPrefix(indented, []byte("//")):
			return fmt.Sprintf("; line %d starts with //, but a comment starts with #", number)
		}
	}
	return ""
}
