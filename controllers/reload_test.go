package controllers_test

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

var _ = Describe("Reload", func() {
	var rm *v1alpha1.RolloutManager

	BeforeEach(func() {
		useOperator(clusterScoped)
		rm = install(newNamespace(), quickReload)
	})

	It("annotates the pod template, for one read and one write to each Rollout, and says so", func() {
		a := newApp()
		twin := *a
		twin.rollout = createRollout(a.ns, "twin", usesConfig, annotated(auto))
		twin.workload = twin.rollout
		twin.awaitRecordOtherThan("")
		bystander := createRollout(a.ns, "bystander", usesConfig)
		a.expectEdits(0)
		before, traffic := metric("rolloutmanager_reloads_total", "effect=annotation"), a.recordTraffic()

		a.changePassword()
		twin.expectEdits(1)
		Expect(traffic()).To(ConsistOf("get secrets", "patch rollouts", "patch rollouts"))
		Expect(parse[map[string]string](a.mark())).To(And(
			HaveKeyWithValue("type", "SECRET"), HaveKeyWithValue("name", "password"), HaveKeyWithValue("namespace", a.ns)))
		Expect(get(bystander).GetResourceVersion()).To(Equal(bystander.GetResourceVersion()))
		Eventually(metric).WithArguments("rolloutmanager_reloads_total", "effect=annotation").Should(Equal(before + 2))
		Eventually(a.events).Should(
			Equal(slices.Repeat([]string{"Normal Reloaded: Releasing a new revision for a change to Secret/password"}, 2)))
	})

	It("sets no variable for strategy: EnvVars, so that an apply of the manifest leaves the reload", func() {
		reconfigure(rm, "{reload: {debounce: 20ms, strategy: EnvVars}}")
		a := newApp()
		a.sync()
		pod := a.template().Spec
		a.setSettings("second")
		Eventually(a.edits).Should(Equal(1))
		a.sync()
		a.expectEdits(1)
		Expect(a.template().Spec).To(Equal(pod))
	})

	It("runs the steps although the pod template asks for a restart, which Reloader does not read there", func() {
		a := newApp("spec: {template: {" + annotated(byRestart) + "}}")
		a.setSettings("second")
		Eventually(a.mark).ShouldNot(BeEmpty())
		Expect(fieldOf[string](get(a.rollout), "spec", "restartAt")).To(BeEmpty())
	})

	It("restarts the pods with no new revision, also through a workloadRef", func() {
		for _, a := range []*app{newApp(annotated(byRestart)), newReferringApp("Deployment", annotated(byRestart))} {
			template, changed := a.template(), time.Now()
			a.setSettings("second")
			Eventually(a.events).Should(ConsistOf("Normal Reloaded: Restarting the pods for a change to ConfigMap/settings"))
			Expect(time.Parse(time.RFC3339, fieldOf[string](get(a.rollout), "spec", "restartAt"))).To(BeTemporally(">", changed))
			Expect(a.template()).To(Equal(template))
		}
	})

	It("patches the template of a workloadRef of each kind", func() {
		for _, kind := range []string{"Deployment", "ReplicaSet", "PodTemplate"} {
			By(kind)
			a := newReferringApp(kind)
			baseline := a.record()
			a.setSettings("second")
			a.awaitRecordOtherThan(baseline)
			a.expectEdits(1)
			Expect(a.mark()).To(ContainSubstring("settings"))
			Expect(get(a.rollout).GetGeneration()).To(BeEquivalentTo(1))
		}
	})

	It("follows names and patterns that the pods do not refer to, and binary data", func() {
		a := newApp(annotated(`configmap.reloader.stakater.com/reload: "flags-.*"`))
		baseline := a.record()
		flags := create(&corev1.ConfigMap{ObjectMeta: named(a.ns, "flags-1"), BinaryData: map[string][]byte{"bits": {1}}})
		a.awaitRecordOtherThan(baseline)
		Expect(a.edits()).To(BeZero())
		edit(flags, func(c *corev1.ConfigMap) { c.BinaryData["bits"] = []byte{2} })
		a.expectEdits(1)
	})

	It("does nothing for metadata, for ignored config or for a deletion, but sees config come back changed", func() {
		a := newApp()
		baseline := a.record()
		patch(a.password, annotated(`reloader.stakater.com/ignore: "true"`))
		a.awaitRecordOtherThan(baseline)
		untouched := versions(a.rollout)
		a.changePassword()
		patch(a.settings, "metadata: {labels: {only: metadata}}")
		settle()
		remove(a.settings)
		settle()
		Expect(versions(a.rollout)).To(Equal(untouched))

		create(&corev1.ConfigMap{ObjectMeta: named(a.ns, "settings"), Data: map[string]string{"value": "second"}})
		a.expectEdits(1)
	})

	It("makes one revision or none of what happens within the debounce", func() {
		together, undone, withImage := newApp(annotated(slowly)), newApp(annotated(slowly)), newApp(annotated(slowly))
		read := undone.recordTraffic()
		undone.setSettings("second")
		Eventually(read).Should(ContainElement("get configmaps"))
		undone.setSettings("first")

		withImage.release()
		baseline := withImage.record()
		withImage.setSettings("second")
		setImage(withImage.rollout, "app:2")
		withImage.revise()
		withImage.awaitRecordOtherThan(baseline)

		together.setSettings("second")
		together.changePassword()
		together.expectEdits(1)
		Eventually(together.events).Should(ConsistOf(HaveSuffix("ConfigMap/settings, Secret/password")))
		Expect(undone.edits()).To(BeZero())
		Expect(withImage.edits()).To(Equal(1))
		Expect(withImage.mark()).To(BeEmpty())
	})

	It("warns once of an annotation that it cannot read, and applies the rest", func() {
		before := metric("rolloutmanager_reload_warnings_total", "reason=ReloadInvalid")
		a := newApp(annotated(`secret.reloader.stakater.com/reload: "tls-("`),
			annotated("deployment.reloader.stakater.com/pause-period: soon"))
		a.setSettings("second")
		a.expectEdits(1)
		Eventually(a.events).Should(HaveExactElements(
			And(HavePrefix("Warning ReloadInvalid"), ContainSubstring(`"tls-("`), ContainSubstring(`"soon"`)),
			HavePrefix("Normal Reloaded")))
		Eventually(metric).WithArguments("rolloutmanager_reload_warnings_total", "reason=ReloadInvalid").
			Should(Equal(before + 1))
	})
})
