package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A pin", func() {
	var rm *v1alpha1.RolloutManager

	BeforeEach(func() {
		useOperator(clusterScoped)
		rm = installPinning()
	})

	It("that someone deletes is made again, or else gives way to its source", func() {
		a, stable := newRunningApp()
		uid := get(pinOf(stable)).UID
		remove(pinOf(stable))
		Eventually(read(pinOf(stable))).Should(HaveField("UID", Not(Equal(uid))))

		a.startCanary("second")
		remove(pinOf(stable))
		Eventually(read(stable)).ShouldNot(bePinned())
		Eventually(a.events).Should(ContainElement(ContainSubstring("The pin of ConfigMap/settings was deleted")))
		a.expectEdits(1)
	})

	// The three cases share one wait for the collector.
	It("goes with its last ReplicaSet, is handed to a pod that outlives that, and stays for another Rollout", func() {
		unused, unusedRS := newRunningApp()
		running, runningRS := newRunningApp()
		pod := create(&corev1.Pod{ObjectMeta: named(running.ns, "last"), Spec: runningRS.Spec.Template.Spec})
		shared, sharedRS := newRunningApp()
		twin := *shared
		twin.rollout = createRollout(shared.ns, "twin", usesConfig, annotated(auto))
		twin.workload = twin.rollout
		Expect(settingsOf(twin.release())).To(Equal(settingsOf(sharedRS)))
		Expect(get(pinOf(sharedRS)).OwnerReferences).To(HaveLen(2))

		var successor *appsv1.ReplicaSet
		for a, rs := range map[*app]*appsv1.ReplicaSet{unused: unusedRS, running: runningRS, shared: sharedRS} {
			if next := a.startCanary("second"); a == unused {
				successor = next
			}
			releaseRollout(a.rollout)
			remove(rs)
		}
		Eventually(unused.pins).Should(ConsistOf(settingsOf(successor)))
		Eventually(read(pinOf(runningRS))).Should(HaveField("OwnerReferences", ConsistOf(HaveField("UID", pod.UID))))
		Expect(get(pinOf(sharedRS)).OwnerReferences).To(ContainElement(HaveField("Name", "twin")))
	})

	It("stays when its source is deleted, so that pods can start", func() {
		a, stable := newRunningApp()
		remove(a.settings)
		a.expectEdits(0)
		Expect(valueFor(stable)).To(Equal("first"))
	})

	It("that an undo has put into a workload is owned by that too", func() {
		a := newReferringApp("Deployment")
		stable := a.release()
		edit(&appsv1.Deployment{ObjectMeta: named(a.ns, "pods")}, func(d *appsv1.Deployment) {
			d.Spec.Template.Spec = stable.Spec.Template.Spec
		})
		Eventually(read(pinOf(stable))).
			Should(HaveField("OwnerReferences", ConsistOf(HaveField("Kind", "Rollout"), HaveField("Kind", "Deployment"))))
	})

	It("is not taken on its name alone", func() {
		a, first := newRunningApp()
		pin := get(pinOf(first))
		a.startCanary("second")
		remove(first)
		remove(pin)
		pin.ResourceVersion, pin.Data["value"] = "", "planted"
		create(pin)

		Expect(valueFor(a.startCanary("first"))).To(Equal("first"))
		Eventually(a.events).Should(ContainElement(HaveSuffix(pin.Name + " is not an immutable copy of it; delete that")))
	})

	It("comes and goes with the annotation on its source, with no revision", func() {
		a, stable := newRunningApp()
		patch(a.settings, annotated(notPinned))
		Eventually(read(stable)).ShouldNot(bePinned())
		Eventually(a.events).Should(ConsistOf(HavePrefix("Warning ConfigStillPinned")))
		patch(a.settings, annotated(pinned))
		Eventually(read(stable)).Should(bePinned())
		a.expectEdits(0)
	})

	It("is taken out, and the webhook after it, if the RolloutManager is deleted while the operator is down", func() {
		a, stable := newRunningApp()
		next := a.startCanary("second")
		lookalike := a.nextReplicaSet()
		lookalike.Name = "lookalike"
		lookalike.Spec.Template.Spec.Containers[0].EnvFrom[0].ConfigMapRef.Name = create(
			&corev1.ConfigMap{ObjectMeta: named(a.ns, "own-pin-0123456789abcdef01234567")}).Name
		create(lookalike)
		whileDown(func() { remove(rm) })
		Eventually(read(stable)).ShouldNot(bePinned())
		Eventually(read(next)).ShouldNot(bePinned())
		awaitAbsent(testenv.WebhookObjects()...)
		Expect(a.pins()).To(BeEmpty())
		Expect(a.edits()).To(Equal(1))
	})

	It("holds a change of version that changes the hashes, until pinning is turned off", func() {
		const from = "{reload: {debounce: 20ms}, version: "
		reconfigure(rm, from+"v1.9.1}")
		makeAvailable(rm)
		_, stable := newRunningApp()
		reconfigure(rm, from+"v1.8.4}")
		awaitStatus(rm, haveCondition("UpgradeNotice", "True", "UpgradeHeld"), HaveField("AvailableVersion", "v1.8.4"),
			HaveField("Conditions", ContainElement(HaveField("Message", ContainSubstring("spec.reload.pin")))))
		Expect(container(rm.Namespace).Image).To(HaveSuffix(":v1.9.1"))

		reconfigure(rm, "{reload: {pin: false}, version: v1.8.4}")
		Eventually(func() string { return container(rm.Namespace).Image }).Should(HaveSuffix(":v1.8.4"))
		Expect(get(stable)).NotTo(bePinned())
	})

	It("is made once, late, when the operator is killed at each write", func() {
		var a *app
		var rs *appsv1.ReplicaSet
		Expect(killAtEveryWrite(crashScenario{
			counts: func(r testenv.Request) bool { return r.Namespace == a.ns && r.Resource != "events" },
			prepare: func() {
				a = newApp()
				patch(a.settings, annotated(notPinned))
				settle()
				rs = a.release()
			},
			begin:    func() { patch(a.settings, annotated(pinned)) },
			finished: func() bool { return isPinned(get(rs)) },
			verify: func() {
				Expect(a.pins()).To(ConsistOf(settingsOf(get(rs))))
				Expect(a.edits()).To(BeZero())
			},
		})).To(Equal(2))
	})
})
