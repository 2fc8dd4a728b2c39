package status_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

func TestConfigPinnedFollowsTheLastCheckAndLeavesReadyAlone(t *testing.T) {
	g, outcome := NewWithT(t), available()
	outcome.Manager.Spec.Reload = &v1alpha1.ReloadSpec{}
	after := func(check *status.Pinning) string {
		outcome.Pinning = check
		outcome.Manager.Status = status.Derive(outcome)
		g.Expect(outcome.Manager.Status.Phase).To(Equal(v1alpha1.PhaseAvailable))
		return summary(outcome.Manager.Status)
	}
	g.Expect(after(nil)).To(HaveSuffix("ConfigPinned=False:Progressing"))
	g.Expect(after(&status.Pinning{Problem: "a firewall"})).To(HaveSuffix("ConfigPinned=False:WebhookUnavailable"))
	g.Expect(after(&status.Pinning{})).To(HaveSuffix("ConfigPinned=True:Success"))
	g.Expect(after(nil)).To(HaveSuffix("ConfigPinned=True:Success"), "a restart alone is no reason to doubt it")

	outcome.Manager.Spec.Reload.Pin = new(false)
	g.Expect(after(nil)).NotTo(ContainSubstring("ConfigPinned"))
}

func TestReloadMovesToANewInstanceOnceThatServes(t *testing.T) {
	g := NewWithT(t)
	for want, outcome := range map[string]status.Outcome{"old": outcomeOf(starting), "new": available()} {
		outcome.Manager.Spec = v1alpha1.RolloutManagerSpec{InstanceID: "new", Reload: &v1alpha1.ReloadSpec{}}
		outcome.Manager.Status.Reload = &v1alpha1.ReloadStatus{InstanceID: "old"}
		outcome.Manager.Status.LastGood = &v1alpha1.LastGood{}
		g.Expect(status.Derive(outcome).Reload.InstanceID).To(Equal(want))
	}
}
