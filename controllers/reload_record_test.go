package controllers_test

import (
	"net/http"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("Reload's record", func() {
	strip := annotated(annotationRecord + ": null")

	BeforeEach(func() {
		useOperator(clusterScoped)
		install(newNamespace(), quickReload)
	})

	It("makes a restart cost no write, and catches once what changed meanwhile", func() {
		idle, changed := newApp(), newApp()
		idle.setSettings("second")
		idle.expectEdits(1)
		traffic := idle.recordTraffic()
		whileDown(func() {
			changed.setSettings("second")
			changed.changePassword()
		})
		changed.expectEdits(1)
		Expect(traffic()).To(ConsistOf("get configmaps", "get secrets"))
	})

	It("starts anew when the key is lost or damaged", func() {
		a := newApp()
		key := &corev1.Secret{ObjectMeta: named(testenv.OperatorNamespace, "argo-rollouts-manager-reload-key")}
		for _, lose := range []func(){func() { remove(key) }, func() { patch(key, "stringData: {key: short}") }} {
			old, oldKey := a.record(), get(key).Data["key"]
			lose()
			a.awaitRecordOtherThan(old)
			Expect(get(key).Data["key"]).To(And(HaveLen(32), Not(Equal(oldKey))))
		}
		a.expectEdits(0)
		a.changePassword()
		a.expectEdits(1)
	})

	It("is not believed when a tool applies an old copy", func() {
		a := newApp()
		stale := a.record()
		a.setSettings("second")
		Eventually(a.edits).Should(Equal(1))

		a.sync(annotated(annotationRecord + ": '" + stale + "'"))
		a.awaitRecordOtherThan(stale)
		a.expectEdits(1)
	})

	It("is restored once for a tool that keeps removing it, and changes are still seen", func() {
		a := newApp()
		traffic := a.recordTraffic()
		patch(a.rollout, strip)
		a.awaitRecordOtherThan("")
		patch(a.rollout, strip)
		Eventually(a.events).Should(ConsistOf(HavePrefix("Warning ReloadRecordRemoved")))
		settle()
		Expect(traffic()).To(ConsistOf("patch rollouts"))

		a.setSettings("second")
		Eventually(a.edits).Should(Equal(1))
		patch(a.rollout, strip+"\nspec: {template: {metadata: {annotations: null}}}")
		a.expectEdits(2)
		Expect(traffic()).To(ConsistOf("patch rollouts", "get configmaps", "patch rollouts"))
	})

	It("outlives a tool that takes the reload off the template", func() {
		a := newApp()
		a.setSettings("second")
		Eventually(a.edits).Should(Equal(1))
		patch(a.rollout, "spec: {template: {metadata: {annotations: null}}}")
		observeRollout(a.rollout, "{}")
		a.expectEdits(2)
		Expect(a.mark()).To(BeEmpty())
	})

	It("is removed from a Rollout that no longer asks for reloads", func() {
		a := newApp()
		patch(a.rollout, annotated("reloader.stakater.com/auto: null"))
		Eventually(a.record).Should(BeEmpty())
		a.setSettings("second")
		a.expectEdits(0)
	})

	It("reaches the Rollout late, with no second reload, when a tool replaces the workload at once", func() {
		proxy := useProxy(clusterScoped)
		a := newReferringApp("Deployment")
		baseline := a.record()
		var refusing atomic.Bool
		refusing.Store(true)
		proxy.SetHook(func(call *testenv.Call) {
			if refusing.Load() && call.Verb == "patch" && call.Resource == "rollouts" {
				call.Refuse(http.StatusInternalServerError)
			} else {
				call.Pass()
			}
		})
		a.setSettings("second")
		Eventually(a.events).Should(ContainElement(HavePrefix("Warning ReloadFailed")))
		patch(a.workload, strip+"\nspec: {template: {metadata: {annotations: null}}}")
		observeRollout(a.rollout, "{}")
		settle()
		refusing.Store(false)
		a.awaitRecordOtherThan(baseline)
		a.expectEdits(2)
	})

	DescribeTable("neither loses nor doubles a reload when the operator is killed at each write",
		func(makeApp func() *app, writes int) {
			var a *app
			var baseline string
			Expect(killAtEveryWrite(crashScenario{
				counts:   func(r testenv.Request) bool { return r.Namespace == a.ns && r.Resource != "events" },
				prepare:  func() { a = makeApp(); baseline = a.record() },
				begin:    func() { a.setSettings("second") },
				finished: func() bool { return a.record() != baseline },
				verify:   func() { Expect(a.edits()).To(Equal(1)) },
			})).To(Equal(writes))
		},
		Entry("of a Rollout", func() *app { return newApp() }, 1),
		Entry("of a restart", func() *app { return newApp(annotated(byRestart)) }, 1),
		Entry("through a workloadRef", func() *app { return newReferringApp("Deployment") }, 2),
	)
})
