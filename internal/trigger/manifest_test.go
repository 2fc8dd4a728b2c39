package trigger

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
)

func FuzzManifest(f *testing.F) {
	for _, seed := range []string{
		"", header, "# note\n---\n" + header + "---\n", header + "---\n" + header, "a: &a [*a]",
		"a: &a {b: 1}\nc: {<<: *a, b: 2}", "a: 1\na: 2",
		`{"apiVersion": "batch/v1", "kind": "Job", "spec": {"a": "${{ event.step }}"}}`, "\ufeffkind: Pod\r\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		document, err := readManifest(text)
		if err != nil || document == nil {
			return
		}
		g := NewWithT(t)
		encoded, err := json.Marshal(document)
		g.Expect(err).NotTo(HaveOccurred())
		// JSON takes up to six bytes for a character.
		g.Expect(len(encoded)).To(BeNumerically("<=", 6*maxTemplateBytes))
		if template, err := new(action).compileTemplate("t", document); err != nil {
			g.Expect(err.Error()).To(HavePrefix("t"))
		} else {
			g.Expect(template).NotTo(BeNil())
		}
	})
}
