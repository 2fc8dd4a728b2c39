package decode_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

func TestSpecReadsQuantities(t *testing.T) {
	g := NewWithT(t)
	spec, err := decode.Spec(
		[]byte(`{"controllerResources": {"limits": {"cpu": 2, "memory": "129e6"}, "requests": {"cpu": "0.5"}}}`))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(spec.ControllerResources.Limits.Cpu().Value()).To(BeEquivalentTo(2))
	g.Expect(spec.ControllerResources.Limits.Memory().Value()).To(BeEquivalentTo(129_000_000))
	g.Expect(spec.ControllerResources.Requests.Cpu().MilliValue()).To(BeEquivalentTo(500))
	g.Expect(decode.Spec(nil)).To(BeZero())
}

func TestSpecRefusesQuantitiesThatOnlyTheCRDAccepts(t *testing.T) {
	places := map[string]string{
		"spec.controllerResources.requests[cpu]": `"controllerResources": {"requests": {"cpu": "VALUE"}}`,
		"spec.env[0].valueFrom.resourceFieldRef.divisor": `"env": [{"valueFrom":
			{"resourceFieldRef": {"divisor": "VALUE"}}}]`,
	}
	for path, fields := range places {
		for _, value := range []string{"1e1.5", "1e-2000000000", "1E+00999", strings.Repeat("9", 100_000)} {
			g := NewWithT(t)
			spec, err := decode.Spec([]byte(`{"namespaceScoped": true, ` + strings.Replace(fields, "VALUE", value, 1) + `}`))
			g.Expect(err).To(MatchError(HavePrefix(path + `: Invalid value: "` + value[:5])))
			g.Expect(spec.NamespaceScoped).To(BeTrue())
		}
	}
}
