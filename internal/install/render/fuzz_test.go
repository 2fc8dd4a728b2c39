package render_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

// FuzzStoredSpec takes a spec, and a serving pod's plugin list, the whole way from the cache to a plan.
func FuzzStoredSpec(f *testing.F) {
	inputs, _ := filepath.Glob("testdata/*.yaml")
	NewWithT(f).Expect(inputs).NotTo(BeEmpty())
	for _, input := range inputs {
		var given struct{ Spec json.RawMessage }
		data, err := os.ReadFile(input)
		NewWithT(f).Expect(err).NotTo(HaveOccurred())
		NewWithT(f).Expect(yaml.Unmarshal(data, &given)).To(Succeed())
		f.Add([]byte(given.Spec), "- name: argoproj-labs/gatewayAPI")
	}
	f.Fuzz(func(t *testing.T, stored []byte, plugins string) {
		g, operator := NewWithT(t), settingsFrom(t, nil)
		spec, err := decode.Spec(stored)
		if err == nil {
			err = render.Validate(managerWith(spec), operator)
		}
		if err != nil {
			g.Expect(err.Error()).To(ContainSubstring("spec"), "the error names no field")
			return
		}
		facts := render.Facts{ServingPlugins: map[string]string{"trafficRouterPlugins": plugins}}
		g.Expect(renderAll(t, managerWith(spec), nil, facts)).To(Equal(renderAll(t, managerWith(spec), nil, facts)))
	})
}
