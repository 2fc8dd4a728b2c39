package upgrade_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/upgrade"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

type spec = v1alpha1.RolloutManagerSpec

func at(tag string) image.Reference {
	return image.Reference{Repository: "argo", Tag: tag}
}

// The CRDs of 1.9 lack only this field of 1.10. Every release has a Rollout's replicas.
var (
	gapsOf19 = upgrade.Gaps{"analysisruns.argoproj.io": {"spec.metrics[].provider.datadog.requestTimeout"}}
	ancient  = upgrade.Gaps{"rollouts.argoproj.io": {"spec.strategy.canary.steps[].plugin", "spec.replicas"}}
)

func TestDecide(t *testing.T) {
	minor := spec{AutoUpgrade: v1alpha1.AutoUpgradeMinor}
	for _, c := range []struct {
		spec              spec
		running, standard string
		gaps              upgrade.Gaps
		heldBecause       string
	}{
		{spec{}, "", "v1.10.2", nil, ""},
		{spec{}, "argo:v1.10.1", "v1.10.2", nil, ""},
		{spec{}, "argo:1.10.2-rc1", "v1.10.2", nil, ""},
		{spec{}, "elsewhere:v1.10.2", "v1.10.2", ancient, ""},
		{spec{}, "argo:v1.9.1", "v1.10.2", nil, "minor release"},
		{spec{}, "argo:v1.9.1@sha256:" + strings.Repeat("0", 64), "v1.10.2", nil, "minor release"},
		{minor, "argo:v1.8.4", "v1.10.2", nil, ""},
		{minor, "argo:v1.10.2", "v2.0.0", nil, "major release"},
		{minor, "argo:v1.10.3", "v1.10.2", nil, "older"},
		{spec{}, "argo:latest", "v1.10.2", nil, ""},
		{spec{}, "argo:v1.9", "v1.10.2", nil, ""},
		{spec{}, "argo:v1.9.1", "nightly", nil, ""},
		{spec{Version: "v1.10.2"}, "argo:v1.8.4", "v1.10.2", ancient, ""},
		{spec{Image: "argo"}, "argo:v1.8.4", "v1.10.2", nil, ""},
		{minor, "argo:v1.9.1", "v1.10.2", gapsOf19, "CRDs lack"},
		{spec{}, "argo:v1.9.0", "v1.9.1", gapsOf19, ""},
		{spec{}, "argo:v1.9.0", "v1.9.1", ancient, "CRDs lack"},
	} {
		g, hold := NewWithT(t), upgrade.Decide(&c.spec, c.running, at(c.standard), c.gaps)
		if c.heldBecause == "" {
			g.Expect(hold).To(BeNil(), "%s to %s", c.running, c.standard)
			continue
		}
		g.Expect(hold).To(And(HaveField("Why", ContainSubstring(c.heldBecause)), HaveField("Available", c.standard)))
		g.Expect(hold.Image.String()).To(Equal(c.running))
	}
}

func TestCRDsCurrent(t *testing.T) {
	for _, c := range []struct {
		version string
		gaps    upgrade.Gaps
		want    metav1.ConditionStatus
		message string
	}{
		{"v1.10.2", nil, metav1.ConditionTrue, ""},
		{"latest", nil, metav1.ConditionTrue, ""},
		{"v1.9.1", gapsOf19, metav1.ConditionTrue, ""},
		{"v1.10.2", gapsOf19, metav1.ConditionFalse,
			"analysisruns.argoproj.io lacks spec.metrics[].provider.datadog.requestTimeout"},
		{"v1.9.1", ancient, metav1.ConditionFalse, "rollouts.argoproj.io lacks spec.replicas and 1 more"},
		{"v1.99.0", nil, metav1.ConditionUnknown, "v1.99.0"},
		{"v1.2.0", ancient, metav1.ConditionUnknown, "v1.2.0"},
		{"latest", ancient, metav1.ConditionUnknown, "latest"},
	} {
		NewWithT(t).Expect(upgrade.CRDsCurrent(at(c.version), c.gaps)).To(
			And(HaveField("Status", c.want), HaveField("Message", ContainSubstring(c.message))), c.version)
	}
}

func TestHazards(t *testing.T) {
	g := NewWithT(t)
	hashes, leases, traefik := ContainSubstring("new revision"), ContainSubstring("both lead"), ContainSubstring("Traefik")
	pinned := spec{ExtraCommandArgs: []string{
		"--traefik-api-group=a", "--traefik-api-version=a/v1", "--instance-id", "blue",
	}}

	g.Expect(upgrade.Hazards(&spec{}, at("v1.8.4"), at("v1.9.0"))).To(ConsistOf(hashes))
	g.Expect(upgrade.Hazards(&spec{}, at("v1.8.4"), at("v1.10.2"))).To(ConsistOf(hashes, traefik))
	g.Expect(upgrade.Hazards(&spec{}, at("v1.10.0-rc1"), at("v1.9.1"))).To(ConsistOf(traefik))
	g.Expect(upgrade.Hazards(&pinned, at("v1.9.1"), at("v1.10.2"))).To(ConsistOf(leases))
	g.Expect(upgrade.Hazards(&pinned, at("v1.10.1"), at("v1.10.2"))).To(BeEmpty())
	g.Expect(upgrade.Hazards(&pinned, image.Reference{}, at("v1.10.2"))).To(BeEmpty())
}

func TestOnlyAChangeOfHashesThatHasNotBegunIsHeldForPins(t *testing.T) {
	for _, c := range []struct {
		running, deployed, target string
		held                      bool
	}{
		{"v1.8.4", "v1.8.4", "v1.9.1", true},
		{"v1.7.2", "v1.8.4", "v1.10.2", true},
		{"v1.10.2", "v1.10.2", "v1.8.4", true},
		{"v1.8.4", "v1.9.1", "v1.9.1", false},
		{"v1.7.2", "v1.7.2", "v1.8.4", false},
		{"v1.9.1", "v1.9.1", "v1.10.2", false},
		{"v1.8.4", "v1.8.4", "latest", false},
		{"", "", "v1.8.4", false},
	} {
		g, hold := NewWithT(t), upgrade.HoldForPins(at(c.running), at(c.deployed), at(c.target))
		if c.held {
			g.Expect(hold).To(And(HaveField("Image", at(c.running)), HaveField("Available", c.target)))
		} else {
			g.Expect(hold).To(BeNil(), "%+v", c)
		}
	}
}
