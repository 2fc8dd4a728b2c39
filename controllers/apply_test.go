package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

var _ = Describe("An edit", func() {
	var ns string

	BeforeEach(func() {
		useOperator(namespaceScoped)
		ns = newNamespace()
	})

	It("that only adds or removes an empty map is written, once", func() {
		withTerm := func(fields string) string {
			return `{namespaceScoped: true, dashboard: {enabled: true, podTemplate: {spec: {affinity: {podAntiAffinity: {
				requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone` + fields + `}]}}}}}}`
		}
		term := func() corev1.PodAffinityTerm {
			pod := get(&appsv1.Deployment{ObjectMeta: named(ns, dashboardName)}).Spec.Template.Spec
			return pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
		}
		rm := install(ns, withTerm(""))

		reconfigure(rm, withTerm(", namespaceSelector: {}"))
		Expect(term().NamespaceSelector).NotTo(BeNil())
		settle()
		writes := recordInstallWrites()
		restartOperator()
		Expect(writes()).To(BeEmpty())

		reconfigure(rm, withTerm(""))
		Expect(term().NamespaceSelector).To(BeNil())
	})

	DescribeTable("removes a field that the objects were created with",
		func(between func()) {
			rm := install(ns, "{namespaceScoped: true, additionalMetadata: {labels: {team: a}}, "+
				"plugins: {step: [{name: acme/s, location: 'file:///s'}]}}")
			Expect(get(role(ns)).ManagedFields).To(ConsistOf(HaveField("Manager", "argo-rollouts-manager-create")))
			between()

			reconfigure(rm, tenant)
			for _, key := range tenantInstall(ns) {
				Expect(get(key)).To(And(beControlledBy(rm), Not(haveLabel("team", "a"))), describe(key))
			}
			Expect(get(pluginConfig(ns)).Data).To(BeEmpty())
		},
		Entry("at once", func() {}),
		Entry("after a restart", restartOperator),
	)
})
