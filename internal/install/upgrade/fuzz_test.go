package upgrade_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/upgrade"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

func FuzzVersions(f *testing.F) {
	tags := []string{"v1.10.1", "1.9.1", "v2.0.0-rc.1", "v1.9", "latest", "v1.10.02", "v99999999999999999999.0.0", ""}
	for _, tag := range tags {
		f.Add(tag, "v1.10.2")
	}
	f.Fuzz(func(t *testing.T, running, standard string) {
		g := NewWithT(t)
		decide := func(s spec, from, to string) *upgrade.Hold { return upgrade.Decide(&s, at(from).String(), at(to), nil) }
		g.Expect(decide(spec{Version: "pinned"}, running, standard)).To(BeNil())
		g.Expect(decide(spec{}, running, running)).To(BeNil())

		hazards := upgrade.Hazards(&spec{}, at(running), at(standard))
		g.Expect(upgrade.Hazards(&spec{}, at(standard), at(running))).To(Equal(hazards))
		hold := decide(spec{}, running, standard)
		parsed, err := image.Parse(at(running).String())
		if hold != nil {
			g.Expect(hold.Image.String()).To(Equal(at(running).String()))
			g.Expect(hold.Available).To(Equal(standard))
		} else if err == nil && parsed == at(running) {
			g.Expect(hazards).To(BeEmpty(), "a hazard is taken without the user's leave")
		}

		g.Expect(upgrade.CRDsCurrent(at(running), nil).Status).NotTo(Equal(metav1.ConditionFalse))
		g.Expect(upgrade.CRDsCurrent(at(running), ancient).Status).NotTo(Equal(metav1.ConditionTrue))
	})
}
