package crds_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
)

func TestGapsFollowTheSchemaAndParseOnlyForANewOne(t *testing.T) {
	g := NewWithT(t)
	installed, err := crds.Load(crds.Rollouts)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(crds.Gaps(installed)).To(BeEmpty())

	delete(installed.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties, "paused")
	g.Expect(crds.Gaps(installed)).To(ConsistOf("spec.paused"))

	parse := testing.AllocsPerRun(1, func() { _, err = crds.Load(crds.Rollouts) })
	again := testing.AllocsPerRun(1, func() { g.Expect(crds.Gaps(installed)).To(ConsistOf("spec.paused")) })
	g.Expect(again).To(BeNumerically("<", parse/4))
}
