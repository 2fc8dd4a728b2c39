package controllers_test

import (
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("Reload's reach", underRaceDetector, func() {
	// expectUnserved checks that the operator has left the apps alone.
	expectUnserved := func(apps ...*app) {
		GinkgoHelper()
		settle()
		for _, a := range apps {
			Expect(a.record()).To(BeEmpty())
		}
	}

	It("begins with a baseline each time that it is turned on", func() {
		useOperator(clusterScoped)
		rm, a := install(newNamespace(), "{}"), newUnseenApp(newNamespace())
		expectUnserved(a)
		reconfigure(rm, quickReload)
		a.awaitRecordOtherThan("")
		first := a.record()

		reconfigure(rm, "{}")
		Expect(get(rm).Status.Reload).To(BeNil())
		settle()
		a.setSettings("second")
		reconfigure(rm, quickReload)
		a.awaitRecordOtherThan(first)
		a.expectEdits(0)
		a.setSettings("third")
		a.expectEdits(1)
	})

	It("is the Rollouts with the controller's instance id, and with autoReloadAll those that do not object", func() {
		useOperator(clusterScoped)
		install(newNamespace(), "{instanceID: blue, reload: {debounce: 20ms, autoReloadAll: true}}")
		instance := func(id string) string {
			return "metadata: {labels: {argo-rollouts.argoproj.io/controller-instance-id: " + id + "}}"
		}
		a := newApp(instance("blue"), "metadata: {annotations: null}")
		expectUnserved(newUnseenApp(newNamespace()), newUnseenApp(newNamespace(), instance("green")),
			newUnseenApp(newNamespace(), instance("blue"), annotated(`reloader.stakater.com/auto: "false"`)))
		a.setSettings("second")
		a.expectEdits(1)
	})

	It("stays as it was under a refused spec, and is nothing for a RolloutManager that lost", func() {
		useOperator(clusterScoped)
		rm := install(newNamespace(), quickReload)
		a := newApp()
		setSpec(rm, "{imagePullPolicy: Sometimes, instanceID: other, reload: {strategy: EnvVars}}")
		awaitFailure(rm, "InvalidSpec")
		a.setSettings("second")
		Eventually(a.mark).ShouldNot(BeEmpty())

		reconfigure(rm, "{}")
		loser := submit(newNamespace(), "main", quickReload)
		Expect(awaitFailure(loser, clusterTaken).Reload).To(BeNil())
		expectUnserved(newUnseenApp(newNamespace()))
	})

	It("is a tenant's own namespace, with watches from the first tenant that asks to the last", func() {
		const asking = "{namespaceScoped: true, reload: {debounce: 20ms}}"
		var open, whole atomic.Int32
		useProxy(namespaceScoped).SetHook(func(call *testenv.Call) {
			if call.Verb == "watch" && !isAlwaysWatched(call) {
				open.Add(1)
				defer open.Add(-1)
			}
			if (call.Verb == "watch" || call.Verb == "list") && call.Resource == "secrets" && call.Name == "" &&
				!call.MetadataOnly() {
				whole.Add(1)
			}
			call.Pass()
		})
		first, second := install(newNamespace(), tenant), install(newNamespace(), tenant)
		served, other := newUnseenApp(first.Namespace), newUnseenApp(second.Namespace)
		settle()
		Expect(open.Load()).To(BeZero())

		reconfigure(first, asking)
		served.awaitRecordOtherThan("")
		expectUnserved(other)
		reconfigure(second, asking)
		other.awaitRecordOtherThan("")
		Expect(open.Load()).To(BeEquivalentTo(3), "Rollouts, ConfigMaps and Secrets")

		remove(first)
		settle()
		served.setSettings("second")
		other.setSettings("second")
		other.expectEdits(1)
		Expect(served.edits()).To(BeZero())

		reconfigure(second, tenant)
		Eventually(open.Load).Should(BeZero())
		Expect(whole.Load()).To(BeZero(), "Secrets are listed and watched by their metadata")
	})
})
