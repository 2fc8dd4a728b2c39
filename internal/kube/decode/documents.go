package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// MaxBytes limits a file, both as it is and with its YAML aliases expanded.
const MaxBytes = 4 << 20

// Document is one document of a file, as a JSON value.
type Document struct {
	// Number is the document's position in the file, from 1.
	Number int
	Value  any
}

// Documents reads YAML or JSON with the parsers of kubectl and Helm, and leaves out empty documents.
// Its errors do not name the file.
func Documents(source io.Reader) ([]Document, error) {
	text, err := readText(source)
	if err != nil {
		return nil, err
	}
	// YAML reads most JSON, but not all of its escapes, nor several values in a row.
	encoded, err := splitJSON(text)
	if err != nil {
		encoded, err = splitYAML(text)
	}
	if err != nil {
		return nil, err
	}
	var documents []Document
	for i, data := range encoded {
		var value any
		duplicates, err := kjson.UnmarshalStrict(data, &value, kjson.DisallowDuplicateFields)
		switch {
		case err != nil:
			return nil, fmt.Errorf("document %d: %w", i+1, err)
		case len(duplicates) > 0:
			return nil, fmt.Errorf("document %d: %w; keep one of them", i+1, duplicates[0])
		case value != nil:
			documents = append(documents, Document{Number: i + 1, Value: value})
		}
	}
	return documents, nil
}

// readText returns a file's content as UTF-8. A byte order mark says that it is UTF-16, as PowerShell writes it.
func readText(source io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(source, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, errors.New("is larger than the limit of 4 MiB; split it")
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(text) || bytes.Contains(text, []byte{0}) {
		return nil, errors.New("is not UTF-8 text; save the file as UTF-8")
	}
	// Files that were concatenated each bring their own mark.
	return bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n")), nil
}

func splitJSON(text []byte) ([]json.RawMessage, error) {
	var documents []json.RawMessage
	stream := json.NewDecoder(bytes.NewReader(text))
	for {
		var document json.RawMessage
		err := stream.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// splitYAML returns each document as JSON. sigs.k8s.io/yaml converts only one, so its parser splits the stream.
func splitYAML(text []byte) ([]json.RawMessage, error) {
	stream := yamlv2.NewDecoder(bytes.NewReader(text))
	var documents []json.RawMessage
	size := 0
	for {
		var value any
		err := stream.Decode(&value)
		if errors.Is(err, io.EOF) {
			return documents, checkRepeatedKeys(text)
		}
		if err != nil {
			return nil, fmt.Errorf("is neither YAML nor JSON: %s%s", strings.TrimPrefix(err.Error(), "yaml: "), syntaxHint(text))
		}
		size += ExpandedSize(value)
		if size > MaxBytes {
			return nil, errors.New("YAML aliases expand to more than the limit of 4 MiB; use fewer")
		}
		document, err := yamlv2.Marshal(value)
		if err == nil {
			document, err = yaml.YAMLToJSON(document)
		}
		if err != nil {
			// The converter's error can quote a value, which may be a token.
			return nil, fmt.Errorf("document %d: JSON cannot hold .inf, .nan or a null key; put it in quotes", len(documents)+1)
		}
		documents = append(documents, document)
	}
}

// checkRepeatedKeys refuses valid YAML in which a mapping has a key twice. The parser's strict mode would also refuse
// a key that overrides a merged one, which values files rely on, so it gets a copy in which merge keys are plain keys.
func checkRepeatedKeys(text []byte) error {
	const mergeKey, plainKey = "<<", "<<<"
	stream := yamlv2.NewDecoder(bytes.NewReader(bytes.ReplaceAll(text, []byte(mergeKey), []byte(plainKey))))
	stream.SetStrict(true)
	for {
		err := stream.Decode(new(any))
		if repeats, ok := errors.AsType[*yamlv2.TypeError](err); ok {
			for _, repeat := range repeats.Errors {
				// A mapping may have several merge keys, since each of them is applied.
				if !strings.Contains(repeat, strconv.Quote(plainKey)) {
					return fmt.Errorf("%s; keep one of them", strings.ReplaceAll(repeat, plainKey, mergeKey))
				}
			}
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// ExpandedSize returns the bytes of text in a parsed YAML value, counting an alias each time that it is used.
// The parser limits how many nodes aliases expand to, but not how long they are.
func ExpandedSize(value any) int {
	size := 0
	switch value := value.(type) {
	case string:
		size = len(value)
	case []any:
		for _, item := range value {
			size += ExpandedSize(item)
		}
	case map[any]any:
		for key, item := range value {
			size += ExpandedSize(key) + ExpandedSize(item)
		}
	}
	return size
}

// syntaxHint names the causes that the parser's own message leaves obscure.
func syntaxHint(text []byte) string {
	for i, line := range strings.Split(string(text), "\n") {
		line = strings.TrimLeft(line, " ")
		switch {
		case strings.HasPrefix(line, "\t"):
			return fmt.Sprintf("; line %d is indented with a tab, where YAML needs spaces", i+1)
		case strings.HasPrefix(line, "\u00a0"), strings.Contains(line, ":\u00a0"):
			return fmt.Sprintf("; line %d has a no-break space, where YAML needs a plain one", i+1)
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf("; remove the Markdown fence on line %d", i+1)
		case strings.HasPrefix(line, "//"):
			return fmt.Sprintf("; line %d starts with //, but a comment starts with #", i+1)
		case strings.Contains(line, ": {{"):
			return fmt.Sprintf("; line %d looks like a template, so fill it in first", i+1)
		}
	}
	return ""
}
