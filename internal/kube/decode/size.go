package decode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

const (
	// maxSpecBytes leaves room for annotations and the status under the 1.5 MiB that etcd stores.
	maxSpecBytes = 1 << 20
	// maxSpecTokens bounds the memory of decoding, where "{}" takes over 100 bytes, and our objects' managedFields.
	maxSpecTokens = 20_000
)

// checkSize refuses a spec that is too large, before decoding it would take the memory.
func checkSize(raw []byte) error {
	if len(raw) <= maxSpecTokens {
		return nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(raw, &fields); err != nil {
		return fmt.Errorf("spec: %w", err)
	}
	switch {
	case len(raw) > maxSpecBytes:
		return fmt.Errorf("spec: has %d bytes as JSON, and the limit is %d KiB; shorten spec.%s",
			len(raw), maxSpecBytes>>10, largest(fields, func(value []byte) int { return len(value) }))
	case countTokens(raw) > maxSpecTokens:
		return fmt.Errorf("spec: has more than %d keys and values; shorten spec.%s", maxSpecTokens,
			largest(fields, countTokens))
	}
	return nil
}

func largest(fields map[string]json.RawMessage, measure func([]byte) int) (name string) {
	most := 0
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		size := measure(fields[key])
		if size > most {
			name, most = key, size
		}
	}
	return shortened(name)
}

// countTokens counts keys and values, lists and mappings included. It stops just past the limit.
func countTokens(raw []byte) (count int) {
	tokens := json.NewDecoder(bytes.NewReader(raw))
	tokens.UseNumber()
	for count <= maxSpecTokens {
		token, err := tokens.Token()
		if err != nil {
			break
		}
		if token != json.Delim('}') && token != json.Delim(']') {
			count++
		}
	}
	return count
}
