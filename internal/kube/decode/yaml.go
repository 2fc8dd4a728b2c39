package decode

import (
	"encoding/json"
	"fmt"
	"math"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// kubectl reads YAML 1.1, in which these are booleans unless they are quoted.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// number is a YAML number along with its spelling, so that an error can quote 1.10 rather than 1.1.
type number struct {
	written string
	value   float64
}

func (n number) MarshalJSON() ([]byte, error) {
	return json.Marshal(n.value)
}

// anchorSizes holds the expanded size of each anchored node that has been measured.
type anchorSizes map[*yaml.Node]int

// measure returns at least what a node takes when written out, or more than MaxBytes, without
// expanding any alias.
func (sizes anchorSizes) measure(node *yaml.Node) (int, error) {
	if node.Kind == yaml.AliasNode {
		// An anchor comes before its aliases, so only one that is still open has no size.
		size, known := sizes[node.Alias]
		if !known {
			return 0, located(node, nil, "an alias contains itself")
		}
		return size, nil
	}
	size := len(node.Value) + 1
	for _, child := range node.Content {
		childSize, err := sizes.measure(child)
		if err != nil {
			return 0, err
		}
		size = min(size+childSize, MaxBytes+1)
	}
	if node.Anchor != "" {
		sizes[node] = size
	}
	return size, nil
}

func located(node *yaml.Node, path *field.Path, format string, args ...any) error {
	if path == nil {
		return fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...))
	}
	return fmt.Errorf("line %d: %s: %s", node.Line, shortened(path.String()), fmt.Sprintf(format, args...))
}

// jsonOf expands a node that has been measured.
func jsonOf(node *yaml.Node, path *field.Path) (any, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch node.Kind {
	case yaml.MappingNode:
		return mapping(node, path)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if items[i], err = jsonOf(item, path.Index(i)); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		return scalar(node, path)
	}
}

func mapping(node *yaml.Node, path *field.Path) (map[string]any, error) {
	entries, lines := map[string]any{}, map[string]int{}
	var inherited []any
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			return nil, located(key, path, "a key must be text; if this is a template, fill it in first")
		}
		if line, repeated := lines[key.Value]; repeated {
			return nil, located(key, path.Child(key.Value), "duplicate key, first given on line %d; keep one of them", line)
		}
		lines[key.Value] = key.Line
		value, err := jsonOf(node.Content[i+1], path.Child(key.Value))
		if err != nil {
			return nil, err
		}
		if key.ShortTag() != "!!merge" {
			entries[key.Value] = value
		} else if inherited, _ = value.([]any); inherited == nil {
			inherited = []any{value}
		}
	}
	for _, source := range inherited {
		defaults, ok := source.(map[string]any)
		if !ok {
			return nil, located(node, path.Child("<<"), "must be a mapping or a list of mappings")
		}
		for key, value := range defaults {
			if _, given := entries[key]; !given {
				entries[key] = value
			}
		}
	}
	return entries, nil
}

func scalar(node *yaml.Node, path *field.Path) (any, error) {
	if value, ok := oldBooleans[node.Value]; ok && node.Style == 0 {
		return value, nil
	}
	if tag := node.ShortTag(); tag == "!!str" || tag == "!!timestamp" {
		return node.Value, nil
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, located(node, path, "cannot read %q as %s", shortened(node.Value), node.ShortTag())
	}
	switch typed := value.(type) {
	case int:
		return int64(typed), nil
	case uint64:
		return number{node.Value, float64(typed)}, nil
	case float64:
		if math.IsNaN(typed) || math.IsInf(typed, 0) {
			return nil, located(node, path, "%s is not a number that Kubernetes can store; put it in quotes", node.Value)
		}
		return number{node.Value, typed}, nil
	default:
		return value, nil
	}
}
