// Package fields reads and rewrites managedFields. It answers the two questions that decide on a
// write: is what we own still what we want, and has someone else added to what must be ours alone?
package fields

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// Digest stands for a set of fields and their values.
type Digest [16]byte

// DigestOf digests content that is about to be applied. Once applied, Ownership.Digest of the
// stored object gives the same result, until someone changes or removes one of those fields.
func DigestOf(content map[string]any) Digest {
	// The API server tracks no owner for an object's identity.
	tracked := maps.Clone(content)
	delete(tracked, "apiVersion")
	delete(tracked, "kind")
	metadata, _ := tracked["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	delete(metadata, "name")
	delete(metadata, "namespace")
	tracked["metadata"] = metadata

	sum := sha256.Sum256(appendCanonical(make([]byte, 0, 4096), tracked))
	return Digest(sum[:len(Digest{})])
}

// Digest digests the part of a stored object that we applied.
func (o Ownership) Digest(content map[string]any) Digest {
	return DigestOf(extractMap(content, o.ours))
}

// appendCanonical encodes a JSON value with its keys in order. It leaves out nulls and empty lists, which the API
// server does not store faithfully. An empty map stays, because it can have a meaning: "namespaceSelector: {}" selects
// every namespace.
func appendCanonical(text []byte, node any) []byte {
	switch typed := node.(type) {
	case map[string]any:
		text = append(text, '{')
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			if list, isList := typed[key].([]any); typed[key] != nil && (!isList || len(list) > 0) {
				text = appendCanonical(appendCanonical(text, key), typed[key])
			}
		}
		return append(text, '}')
	case []any:
		text = append(text, '[')
		for _, item := range typed {
			text = appendCanonical(text, item)
		}
		return append(text, ']')
	case string:
		// With its length in front, no text can pass for structure.
		text = strconv.AppendInt(append(text, '"'), int64(len(typed)), 10)
		return append(append(text, ':'), typed...)
	case float64:
		// A whole number comes back from the API server as an int64, and must read the same.
		return append(strconv.AppendFloat(text, typed, 'f', -1, 64), ',')
	default:
		return fmt.Appendf(text, "%v,", typed)
	}
}

// extract is client-go's Extract without a schema, so that it serves other projects' kinds too.
// The field set itself says which lists are keyed and where a value is owned whole.
func extract(node any, parent *fieldpath.Set, element fieldpath.PathElement) (any, bool) {
	owned, ownedInParts := parent.Children.Get(element)
	if !ownedInParts {
		return node, parent.Members.Has(element)
	}
	switch typed := node.(type) {
	case map[string]any:
		return extractMap(typed, owned), true
	case []any:
		return extractList(typed, owned), true
	default:
		return node, true
	}
}

func extractMap(node map[string]any, owned *fieldpath.Set) map[string]any {
	kept := map[string]any{}
	for key, item := range node {
		if part, ok := extract(item, owned, fieldpath.PathElement{FieldName: &key}); ok {
			kept[key] = part
		}
	}
	return kept
}

// extractList looks each item up, since a list such as a container's env may have thousands.
func extractList(items []any, owned *fieldpath.Set) []any {
	// shapes has one element for each way in which the set names items. Mostly there is just one.
	var shapes []fieldpath.PathElement
	collect := func(element fieldpath.PathElement) {
		sameKeys := func(shape fieldpath.PathElement) bool { return slices.Equal(keyNames(shape), keyNames(element)) }
		if !slices.ContainsFunc(shapes, sameKeys) {
			shapes = append(shapes, element)
		}
	}
	owned.Members.Iterate(collect)
	owned.Children.Iterate(collect)

	var kept []any
	for _, item := range items {
		for _, shape := range shapes {
			if part, ok := extract(item, owned, elementFor(item, shape)); ok {
				kept = append(kept, part)
				break
			}
		}
	}
	return kept
}

func keyNames(element fieldpath.PathElement) (names []string) {
	if element.Key != nil {
		for _, key := range *element.Key {
			names = append(names, key.Name)
		}
	}
	return names
}

// elementFor names an item as shape names its own: by the same keys, or else by its value.
func elementFor(item any, shape fieldpath.PathElement) fieldpath.PathElement {
	entry, isMap := item.(map[string]any)
	if !isMap || shape.Key == nil {
		return fieldpath.PathElement{Value: new(value.NewValueInterface(item))}
	}
	keys := slices.Clone(*shape.Key)
	for i := range keys {
		keys[i].Value = value.NewValueInterface(entry[keys[i].Name])
	}
	return fieldpath.PathElement{Key: &keys}
}
