package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

// roots is a ConfigMap for spec.trustedCA.
func roots(ns, certificates string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(ns, "roots"), Data: map[string]string{"ca-bundle.crt": certificates}}
}

var _ = Describe("What the pods read at their start", func() {
	const (
		trusting  = "{trustedCA: {name: roots}}"
		annotated = "{serviceAccount: {annotations: {example.com/identity: first}}}"
	)
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	template := func() corev1.PodTemplateSpec { return get(deployment(ns)).Spec.Template }

	It("replaces them when the roots change, but not for another key", func() {
		certificates := create(roots(ns, "first"))
		install(ns, trusting)
		before := template()
		patch(certificates, "data: {unrelated: x}")
		settle()
		Expect(template()).To(BeComparableTo(before))

		patch(certificates, "data: {ca-bundle.crt: second}")
		Eventually(template).ShouldNot(BeComparableTo(before))
	})

	It("holds them back while the roots are missing", func() {
		rm := install(ns, "{}")
		before := template()
		setSpec(rm, trusting)
		awaitFailure(rm, "InvalidSpec", "spec.trustedCA", `"roots"`)
		Expect(template()).To(BeComparableTo(before))

		certificates := create(roots(ns, "first"))
		awaitReconciled(rm)
		before = template()
		Expect(before.Spec.Volumes).To(ContainElement(HaveField("Name", "trusted-ca")))

		patch(certificates, "data: {ca-bundle.crt: null}")
		awaitFailure(rm, "InvalidSpec", "spec.trustedCA", "ca-bundle.crt")
		Expect(template()).To(BeComparableTo(before))
	})

	It("replaces them when the account's annotations change", func() {
		rm := install(ns, annotated)
		before := template()
		reconfigure(rm, "{serviceAccount: {annotations: {example.com/identity: second}}}")
		Expect(get(account(ns))).To(haveAnnotation("example.com/identity", "second"))
		Expect(template()).NotTo(BeComparableTo(before))
	})

	It("is a Conflict until a user's own account has those annotations", func() {
		theirs := create(account(ns))
		before := versions(theirs)
		settle()
		rm := submit(ns, "main", annotated)
		awaitFailure(rm, "Conflict", "spec.serviceAccount.annotations[example.com/identity]")
		Expect(versions(theirs)).To(Equal(before))
		awaitAbsent(deployment(ns))

		patch(theirs, "metadata: {annotations: {example.com/identity: first}}")
		awaitReconciled(rm)
	})

	It("keeps a user's own step plugins until the spec lists them", func() {
		const stepKey, theirs = "stepPlugins", "[{name: their/step, location: 'file:///theirs'}]"
		rm := install(ns, "{}")
		edit(pluginConfig(ns), func(c *corev1.ConfigMap) { c.Data = map[string]string{stepKey: theirs} })
		reconfigure(rm, onePlugin)
		restartOperator()
		Expect(get(pluginConfig(ns)).Data).To(HaveKeyWithValue(stepKey, theirs))

		setSpec(rm, "{plugins: {step: [{name: our/step, location: 'file:///ours'}]}}")
		awaitFailure(rm, "Conflict", `"their/step"`)
		Expect(get(pluginConfig(ns)).Data).To(HaveKeyWithValue(stepKey, theirs))

		reconfigure(rm,
			"{plugins: {step: [{name: our/step, location: 'file:///ours'}, {name: their/step, location: 'file:///theirs'}]}}")
		Expect(plugins(ns, stepKey)).
			To(ConsistOf(HaveKeyWithValue("name", "our/step"), HaveKeyWithValue("name", "their/step")))
		reconfigure(rm, "{}")
		Expect(get(pluginConfig(ns)).Data).NotTo(HaveKey(stepKey))
	})
})
