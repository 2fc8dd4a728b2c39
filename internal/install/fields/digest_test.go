package fields_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/fields"
)

func TestADigestChangesWithTheMeaningAlone(t *testing.T) {
	g := NewWithT(t)
	digest := func(spec string) fields.Digest {
		var content map[string]any
		g.Expect(yaml.Unmarshal([]byte("spec: "+spec), &content)).To(Succeed())
		return fields.DigestOf(content)
	}
	for a, b := range map[string]string{
		`{selector: {}}`:      `{}`,
		`{a: {emptyDir: {}}}`: `{a: {}}`,
		`{ingress: [{}]}`:     `{ingress: []}`,
		`{a: "1"}`:            `{a: 1}`,
		`{a: [b, c]}`:         `{a: [bc]}`,
		`{a: ""}`:             `{}`,
	} {
		g.Expect(digest(a)).NotTo(Equal(digest(b)), a)
	}
	g.Expect(digest(`{a: [], b: null}`)).To(Equal(digest(`{}`)))
	g.Expect(digest(`{a: 10000000}`)).To(Equal(fields.DigestOf(map[string]any{"spec": map[string]any{"a": int64(1e7)}})))
}
