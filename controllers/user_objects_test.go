package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A user's data", func() {
	const skipSecret = "{skipNotificationSecretDeployment: true}"
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	It("in a Secret or account that they made is used and never written to", func() {
		theirs := []client.Object{create(notificationSecret(ns)), create(account(ns))}
		before := versions(theirs...)

		rm := install(ns, "{additionalMetadata: {labels: {team: a}}}")
		Expect(get(deployment(ns)).Spec.Template.Annotations).To(ContainElement(string(get(account(ns)).UID)))
		reconfigure(rm, skipSecret)
		remove(rm)
		collectGarbage(rm)
		settle()
		Expect(versions(theirs...)).To(Equal(before))
	})

	It("is replaced by the operator's own object when they delete it", func() {
		theirs := []client.Object{create(notificationSecret(ns)), create(account(ns)), create(pluginConfig(ns))}
		rm := install(ns, "{}")
		for _, key := range theirs {
			remove(key)
			Eventually(read(key)).Should(beControlledBy(rm), describe(key))
		}
	})

	It("in a ConfigMap that they made gains only the plugin keys", func() {
		theirs := pluginConfig(ns)
		theirs.Data = map[string]string{"theirs": "kept", "metricPlugins": "stale", trafficKey: "[]"}
		create(theirs)

		rm := install(ns,
			"{additionalMetadata: {labels: {team: a}}, plugins: {metric: [{name: acme/m, location: 'file:///m'}]}}")
		Expect(get(theirs)).To(And(haveNoOwner(), HaveField("Labels", BeEmpty()), HaveField("Annotations", BeEmpty()),
			HaveField("Data", And(HaveLen(2), HaveKeyWithValue("theirs", "kept"), HaveKey(metricKey)))))

		expectUndone(theirs, func() { patch(theirs, "data: {"+metricKey+": '[]'}") })
		reconfigure(rm, "{}")
		Expect(get(theirs).Data).To(Equal(map[string]string{"theirs": "kept"}))
	})

	It("in a plugin list is kept even if it appears while the install is being written", func() {
		theirs := pluginConfig(ns)
		theirs.Data = map[string]string{metricKey: "- name: a/b\n"}
		useProxy(operatorEnv...).SetHook(func(call *testenv.Call) {
			if call.Verb == "create" && call.Resource == "configmaps" {
				// The spec reads the ConfigMap below, and fails there if this has.
				_ = admin.Create(ctx, theirs.DeepCopy())
			}
			call.Pass()
		})
		awaitFailure(submit(ns, "main", onePlugin), "Conflict", `"a/b"`)
		Expect(get(theirs).Data).To(Equal(theirs.Data))
	})

	DescribeTable("in a plugin list is a Conflict until the spec has it",
		func(key, list, field string, named ...string) {
			theirs := pluginConfig(ns)
			theirs.Data = map[string]string{key: list}
			before := versions(create(theirs))
			const other = "{name: acme/other, location: 'file:///other'}"
			rm := submit(ns, "main", "{plugins: {"+field+": ["+other+"]}}")
			awaitFailure(rm, "Conflict", append(named, key)...)
			settle()
			Expect(versions(theirs)).To(Equal(before))
			awaitAbsent(deployment(ns))

			patch(theirs, "data: {"+key+": '[{name: acme/other}]'}")
			awaitReconciled(rm)
		},
		Entry("of traffic routers", trafficKey, "- name: a/b\n- name: c/d\n", "trafficManagement", `"a/b", "c/d"`,
			"spec.plugins.trafficManagement"),
		Entry("of metric providers", metricKey, "[{name: a/b}]", "metric", `"a/b"`, "spec.plugins.metric"),
		Entry("of steps", "stepPlugins", "[{name: a/b}]", "step", `"a/b"`, "spec.plugins.step"),
		Entry("that cannot be read", metricKey, "name: [a/b", "metric", "not a list of plugins"),
	)

	It("makes the operator's Secret theirs", func() {
		rm := install(ns, "{}")
		patch(notificationSecret(ns), "stringData: {token: value}")
		Eventually(read(notificationSecret(ns))).Should(haveNoOwner())

		reconfigure(rm, skipSecret)
		settle()
		Expect(get(notificationSecret(ns))).
			To(And(haveNoOwner(), HaveField("Data", HaveKeyWithValue("token", []byte("value")))))
	})

	It("survives when the Secret is filled and skipped while the operator is down", func() {
		rm := install(ns, "{}")
		whileDown(func() {
			patch(notificationSecret(ns), "stringData: {token: value}")
			setSpec(rm, skipSecret)
		})
		awaitReconciled(rm)
		Eventually(read(notificationSecret(ns))).Should(And(haveNoOwner(), HaveField("Data", HaveKey("token"))))
	})

	It("in the operator's ConfigMap frees it from its owner, while the plugin keys stay managed", func() {
		rm := install(ns, "{}")
		patch(pluginConfig(ns), "data: {theirs: kept}")
		Eventually(read(pluginConfig(ns))).Should(haveNoOwner())

		reconfigure(rm, onePlugin)
		Expect(get(pluginConfig(ns))).To(And(haveNoOwner(),
			HaveField("Data", And(HaveKeyWithValue("theirs", "kept"), HaveKey(metricKey)))))
	})

	It("does not include the stale key metricPlugins", func() {
		install(ns, onePlugin)
		expectUndone(pluginConfig(ns), func() { patch(pluginConfig(ns), "data: {metricPlugins: stale}") })
	})
})
