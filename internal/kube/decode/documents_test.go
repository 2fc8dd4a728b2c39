package decode_test

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

const anchors = "one: &one {a: 1, b: 1}\ntwo: &two {b: 2, c: 2}\n"

func TestARepeatedKeyIsRefusedBesideMergeKeys(t *testing.T) {
	for content, want := range map[string]string{
		"x:\n  <<: *one\n  a: 2\n  a: 3":             `line 6: key "a"`,
		"x: {<<: *one}\nz: [{k: 1, 'k': 2}]":         `line 4: key "k"`,
		"x: {<<: {k: 1, k: 2}}":                      `line 3: key "k"`,
		"x: {<<: *one, <<: *two, k: 1, k: 2}":        `line 3: key "k"`,
		"x: {<<: *one, <<: *two}\n---\nk: 1\nk: 2":   `line 6: key "k"`,
		"# Merge with <<: *one.\nk<<: 1\nk<<: 2":     `line 5: key "k<<"`,
		"x: {<<: *one}\nyes: a boolean\non: as well": `line 5: key true`,
	} {
		_, err := decode.Documents(strings.NewReader(anchors + content))
		NewWithT(t).Expect(err).To(MatchError(want+" already set in map; keep one of them"), content)
	}
}

func TestAMergedKeyMayBeOverridden(t *testing.T) {
	for content, want := range map[string]string{
		"x: {<<: *one, a: 3}":            `{"a": 3, "b": 1}`,
		"x:\n  << : *one\n  a: 3":        `{"a": 3, "b": 1}`,
		"x:\n  !!merge <<: *one\n  a: 3": `{"a": 3, "b": 1}`,
		"x: {a: 3, <<: *one}":            `{"a": 1, "b": 1}`,
		"x: {<<: [*one, *two], c: 3}":    `{"a": 1, "b": 1, "c": 3}`,
		"x: {<<: *one, <<: *two}":        `{"a": 1, "b": 2, "c": 2}`,
		"x: {<<: *one, a: cat <<EOF}":    `{"a": "cat <<EOF", "b": 1}`,
	} {
		g := NewWithT(t)
		documents, err := decode.Documents(strings.NewReader(anchors + content))
		g.Expect(err).NotTo(HaveOccurred(), content)
		g.Expect(json.Marshal(documents[0].Value.(map[string]any)["x"])).To(MatchJSON(want), content)
	}
}
