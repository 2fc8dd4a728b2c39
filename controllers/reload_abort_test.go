package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Reload of an aborted Rollout", func() {
	BeforeEach(func() {
		useOperator(clusterScoped)
		install(newNamespace(), quickReload)
	})

	// held returns an app whose second image was aborted, and whose config has changed since.
	held := func(overlays ...string) *app {
		GinkgoHelper()
		a := newApp(overlays...)
		setImage(a.rollout, "app:2")
		progressRollout(a.rollout)
		abortRollout(a.rollout)
		a.setSettings("second")
		Eventually(a.events).Should(ConsistOf(And(HavePrefix("Warning ReloadHeld"), HaveSuffix("ConfigMap/settings"))))
		Expect(a.edits()).To(Equal(1))
		return a
	}

	It("is held until the retry, whatever the strategy and across a restart", func() {
		apps := []*app{held(), held(annotated(byRestart))}
		restartOperator()
		for _, a := range apps {
			Expect(a.edits()).To(Equal(1))
			advanceRollout(a.rollout, 0)
			a.expectEdits(2)
		}
	})

	It("goes with the next image, or follows a return to the stable one", func() {
		fixed, reverted := held(), held()
		baseline := fixed.record()
		setImage(fixed.rollout, "app:3")
		fixed.revise()
		fixed.awaitRecordOtherThan(baseline)

		setImage(reverted.rollout, "app:1")
		observeRollout(reverted.rollout, "{phase: Healthy, currentPodHash: hash-1, abort: null, abortedAt: null}")
		reverted.expectEdits(3)
		Expect(fixed.edits()).To(Equal(2))
	})

	It("holds the Rollouts that share its workload", func() {
		a := newReferringApp("Deployment")
		sharer := *a
		sharer.rollout = createRollout(a.ns, "sharer", annotated(auto),
			"spec: {template: null, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: pods}}")
		sharer.awaitRecordOtherThan("")
		abortRollout(sharer.rollout)
		settle()
		a.setSettings("second")
		Eventually(a.events).Should(ContainElement(HavePrefix("Warning ReloadHeld: The Rollout sharer shares")))
		a.expectEdits(0)

		advanceRollout(sharer.rollout, 0)
		Eventually(a.mark).ShouldNot(BeEmpty())
	})

	It("is not held when the aborted revision was a reload", func() {
		for _, a := range []*app{newApp(), newReferringApp("Deployment")} {
			a.setSettings("broken")
			Eventually(a.edits).Should(Equal(1))
			progressRollout(a.rollout)
			abortRollout(a.rollout)
			a.setSettings("first")
			a.expectEdits(2)
			Expect(a.events()).NotTo(ContainElement(HavePrefix("Warning")))
		}
	})
})
