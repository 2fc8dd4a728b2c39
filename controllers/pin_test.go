package controllers_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A ReplicaSet of a Rollout", func() {
	BeforeEach(func() {
		useOperator(clusterScoped)
		installPinning()
	})

	It("gets immutable copies in every kind of reference, and the Rollout keeps the live names", func() {
		const pod = `{
			initContainers: [{name: init, image: i, env: [
				{name: A, valueFrom: {configMapKeyRef: {name: %[1]s, key: value}}},
				{name: B, valueFrom: {secretKeyRef: {name: %[2]s, key: value}}}]}],
			containers: [{name: app, image: a, envFrom: [{configMapRef: {name: %[1]s}}, {secretRef: {name: %[2]s}}]}],
			volumes: [{name: a, configMap: {name: %[1]s}}, {name: b, secret: {secretName: %[2]s}},
				{name: c, projected: {sources: [{configMap: {name: %[1]s}}, {secret: {name: %[2]s}}]}}]}`
		a := newApp("spec: {template: {spec: " + fmt.Sprintf(pod, "settings", "password") + "}}")
		patch(a.settings, "metadata: {labels: {app.kubernetes.io/instance: git}, annotations: {tracked: by-git}}")
		patch(a.password, annotated(pinned))
		template := a.template()
		settle()
		rs := a.release()

		spec, err := json.Marshal(rs.Spec.Template.Spec)
		Expect(err).NotTo(HaveOccurred())
		names := regexp.MustCompile(`(settings|password)[^"]*`).FindAllString(string(spec), -1)
		Expect(a.pins()).To(HaveLen(2))
		Expect(names).To(And(HaveLen(8), HaveEach(BeElementOf(a.pins()))))
		Expect(a.template()).To(Equal(template))

		settings, password := get(pinOf(rs)), get(&corev1.Secret{ObjectMeta: named(a.ns, a.pins()[1])})
		Expect(settings.Data).To(Equal(a.settings.Data))
		Expect(password.Data).To(Equal(a.password.Data))
		Expect(settings.Labels).To(Equal(map[string]string{labelPinOf: "settings"}))
		Expect([]client.Object{settings, password}).To(HaveEach(And(
			HaveField("Immutable", HaveValue(BeTrue())), HaveField("GetAnnotations()", BeEmpty()),
			HaveField("GetOwnerReferences()", ConsistOf(HaveField("UID", get(a.rollout).GetUID()))))))
		a.expectEdits(0)
		Expect(a.events()).To(BeEmpty())
	})

	It("keeps the live name of a Secret, of config that says so or is not followed, and under restarts", func() {
		_, plain := newRunningApp()
		Expect(plain).To(bePinned())
		Expect(plain.Spec.Template.Spec.Containers[0].EnvFrom[1].SecretRef.Name).To(Equal("password"))

		optedOut := newApp()
		patch(optedOut.settings, annotated(notPinned))
		settle()
		for _, a := range []*app{
			optedOut, newApp(annotated(byRestart)),
			newApp(annotated("configmaps.exclude.reloader.stakater.com/reload: settings")),
			newUnseenApp(newNamespace(), "metadata: {annotations: null}"),
		} {
			rs := a.release()
			settle()
			Expect(get(rs)).NotTo(bePinned())
			Expect(a.pins()).To(BeEmpty())
		}
	})

	It("has its config's value through a change, and is returned to when that is taken back", func() {
		for _, a := range []*app{newApp(), newReferringApp("Deployment")} {
			stable := a.release()
			next := a.startCanary("second")
			Expect(valueFor(stable)).To(Equal("first"))
			Expect(valueFor(next)).To(Equal("second"))

			abortRollout(a.rollout)
			a.setSettings("first")
			a.expectEdits(2)
			Expect(a.nextReplicaSet().Name).To(Equal(stable.Name))
			Eventually(a.events).Should(
				ConsistOf(HavePrefix("Normal Reloaded: Releasing"), HavePrefix("Normal Reloaded: Returning")))
		}
	})

	It("does not see optional config that is created later, which is a change", func() {
		a := newConfig(newNamespace())
		remove(a.settings)
		createRollout(a.ns, "web", annotated(auto), strings.Replace(usesConfig, "settings", "settings, optional: true", 1))
		a.awaitRecordOtherThan("")
		stable := a.release()

		create(&corev1.ConfigMap{ObjectMeta: named(a.ns, "settings"), Data: map[string]string{"value": "late"}})
		a.expectEdits(1)
		Expect(valueFor(a.revise())).To(Equal("late"))
		Expect(valueFor(stable)).To(BeEmpty())
	})

	It("gets a copy of config that has the longest name, or a type that demands annotations", func() {
		a := newConfig(newNamespace())
		long := strings.Repeat("a.", 126) + "z"
		a.settings = create(&corev1.ConfigMap{ObjectMeta: named(a.ns, long), Data: map[string]string{"value": "first"}})
		create(manifest(`{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token, stringData: {token: t},
			metadata: {namespace: %s, name: token, annotations: {kubernetes.io/service-account.name: a, %s}}}`, a.ns, pinned))
		createRollout(a.ns, "web", annotated(auto),
			strings.NewReplacer("settings", long, "password", "token").Replace(usesConfig))
		a.awaitRecordOtherThan("")
		stable := a.release()
		Expect(a.pins()).To(HaveLen(2))

		Expect(valueFor(a.startCanary("second"))).To(Equal("second"))
		a.expectEdits(1)
		Expect(valueFor(stable)).To(Equal("first"))
	})

	It("gets the present config when it is used again, with no further revision", func() {
		a, first := newRunningApp()
		setImage(a.rollout, "app:2")
		a.release()
		patch(first, testenv.ReplicasPatch(0))
		a.startCanary("second")
		edit(a.rollout, func(r *unstructured.Unstructured) {
			r.Object["spec"] = canary(a.ns, "web", usesConfig).Object["spec"]
		})

		patch(first, annotated(annotationRevision+`: "4"`))
		Expect(valueFor(first)).To(Equal("second"))
		observeRollout(a.rollout, "{currentPodHash: %q}", testenv.HashOf(first))
		a.expectEdits(3)
	})

	It("causes no copy on a dry run, or of config that only the request names", func() {
		a := newApp()
		Expect(admin.Create(ctx, a.nextReplicaSet(), client.DryRunAll)).To(Succeed())
		Expect(a.pins()).To(BeEmpty())

		create(&corev1.ConfigMap{ObjectMeta: named(a.ns, "unrelated")})
		odd := a.nextReplicaSet()
		odd.Spec.Template.Spec.Containers[0].EnvFrom[0].ConfigMapRef.Name = "unrelated"
		Expect(settingsOf(create(odd))).To(Equal("unrelated"))
		Expect(a.pins()).To(HaveEach(HavePrefix("settings-pin-")))
	})

	It("starts on the live config when a quota refuses the copy, and is pinned once there is room", func() {
		a := newApp()
		quota := create(manifest("{apiVersion: v1, kind: ResourceQuota, metadata: {namespace: %s, name: full}, "+
			`spec: {hard: {configmaps: "1"}}}`, a.ns))
		testenv.Merge(quota, `status: {hard: {configmaps: "1"}, used: {configmaps: "1"}}`)
		Expect(admin.Status().Update(ctx, quota)).To(Succeed())
		Eventually(func() error {
			return admin.Create(ctx, &corev1.ConfigMap{ObjectMeta: named(a.ns, "more")}, client.DryRunAll)
		}).Should(MatchError(ContainSubstring("exceeded quota")))

		Expect(a.release()).NotTo(bePinned())
		Eventually(a.events).Should(
			ContainElement(And(HavePrefix("Warning ReloadFailed"), ContainSubstring("exceeded quota"))))
		next := a.startCanary("second")
		remove(quota)
		Eventually(read(next)).Should(bePinned())
	})

	It("is pinned late if it starts while the operator is down, and an Event says so", func() {
		a := newApp()
		var rs *appsv1.ReplicaSet
		whileDown(func() { rs = a.release() })
		Expect(rs).NotTo(bePinned())
		Eventually(read(rs)).Should(bePinned())
		Eventually(a.events).Should(ConsistOf(And(HavePrefix("Warning ConfigNotPinned"), ContainSubstring(rs.Name))))
		a.expectEdits(0)
	})

	It("has the change that it lacks released, although the record is gone", func() {
		a, _ := newRunningApp()
		whileDown(func() {
			patch(a.rollout, annotated(annotationRecord+": null"))
			a.setSettings("second")
		})
		a.expectEdits(1)
	})

	It("keeps its pins, and gets no successor, when the key is lost", func() {
		a, stable := newRunningApp()
		old := a.record()
		remove(&corev1.Secret{ObjectMeta: named(testenv.OperatorNamespace, "argo-rollouts-manager-reload-key")})
		a.awaitRecordOtherThan(old)
		a.expectEdits(0)
		Expect(settingsOf(get(stable))).To(Equal(settingsOf(stable)))

		a.startCanary("second")
		a.setSettings("first")
		a.expectEdits(2)
		Expect(a.nextReplicaSet().Name).To(Equal(stable.Name))
	})
})
