package fleet_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
)

func nameOf(kind, namespace, name string) string {
	return fleet.ReportName(v1alpha1.WorkloadSource{Kind: kind, Namespace: namespace, Name: name})
}

// A new name would make every agent replace its reports.
func TestReportNamesAreStable(t *testing.T) {
	g := NewWithT(t)
	g.Expect(nameOf("Rollout", "shop", "web.v2")).To(Equal("rollout.shop.web.v2"))
	g.Expect(nameOf("Workflow", "ci", "build")).To(Equal("workflow.ci.build"))
	g.Expect(nameOf("Rollout", "shop", strings.Repeat("a", 239))).To(Equal("rollout.shop." + strings.Repeat("a", 239)))
	g.Expect(nameOf("Rollout", "shop", strings.Repeat("a", 240))).
		To(Equal("rollout.shop." + strings.Repeat("a", 187) + "-91d0b7ba4aae53b3d917c6c9eae6ed7794b488d0e8564dfdbad6"))
}

func TestNoSourceCanTakeAShortenedName(t *testing.T) {
	shortened := nameOf("Rollout", "shop", strings.Repeat("a", 253))
	NewWithT(t).Expect(nameOf("Rollout", "shop", strings.TrimPrefix(shortened, "rollout.shop."))).NotTo(Equal(shortened))
}

// The sources are made of few pieces and differ late, so that they would collide if any could.
func TestReportNamesAreValidAndDistinct(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	sources, shortened := map[string][3]string{}, 0
	for range 20000 {
		name := strings.Repeat("a", []int{1, 120, 180, 186, 235}[random.IntN(5)]+random.IntN(6))
		for range random.IntN(4) {
			name += pick(".a", "-a", "--b", "b", "."+strings.Repeat("c", 60))
		}
		source := [3]string{pick("Rollout", "Workflow"), pick("a", "a-a", "shop", strings.Repeat("n", 63)), name}
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			continue
		}
		report := nameOf(source[0], source[1], source[2])
		g.Expect(validation.IsDNS1123Subdomain(report)).To(BeEmpty(), report)
		if other, taken := sources[report]; taken {
			g.Expect(source).To(Equal(other))
			continue
		}
		sources[report] = source
		if !strings.HasSuffix(report, name) {
			shortened++
		}
	}
	g.Expect(shortened).To(BeNumerically(">", 1000))
}

func FuzzReportName(f *testing.F) {
	f.Add("a-b", "c", "a", "b-c")
	f.Add("shop", strings.Repeat("a.", 126)+"x", "shop", strings.Repeat("a.", 126)+"y")
	f.Add("shops", strings.Repeat("a.", 126)+"x", "shop", strings.Repeat("a-", 126)+"x")
	f.Fuzz(func(t *testing.T, namespace, name, otherNamespace, otherName string) {
		if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Label(otherNamespace))+
			len(validation.IsDNS1123Subdomain(name))+len(validation.IsDNS1123Subdomain(otherName)) > 0 {
			return
		}
		g, report := NewWithT(t), nameOf("Rollout", namespace, name)
		g.Expect(validation.IsDNS1123Subdomain(report)).To(BeEmpty())
		g.Expect(report).To(HavePrefix("rollout." + namespace + "." + name[:min(len(name), 100)]))
		if namespace != otherNamespace || name != otherName {
			g.Expect(report).NotTo(Equal(nameOf("Rollout", otherNamespace, otherName)))
		}
	})
}
