package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

var _ = Describe("An invalid spec", func() {
	// unreadable matches the CRD's pattern for a quantity, but Go's parser refuses it.
	const unreadable = "{namespaceScoped: true, controllerResources: {limits: {cpu: '1e1.5'}}}"
	var ns string

	BeforeEach(func() {
		useOperator(namespaceScoped)
		ns = newNamespace()
	})

	DescribeTable("is reported with its path and value, is not retried, and changes nothing",
		func(fields, path, value string) {
			rm := install(ns, tenant)
			makeAvailable(rm)
			awaitPresent(aggregateRoles()...)
			writes := recordInstallWrites()
			before := retries()

			// The valid change beside the bad one must not be applied either.
			setSpec(rm, "{namespaceScoped: true, networkPolicy: {enabled: false}, "+fields+"}")
			Expect(awaitFailure(rm, "InvalidSpec", path, value)).To(And(
				haveCondition("Stalled", metav1.ConditionTrue, "InvalidSpec"), haveController(v1alpha1.PhaseAvailable)))
			settle()
			Expect(writes()).To(BeEmpty())
			Expect(retries()).To(Equal(before))
		},
		EntryDescription("%[1]s"),
		Entry(nil, "image: 'Not An Image'", "spec.image", "Not An Image"),
		Entry(nil, "version: 'v1 beta'", "spec.version", "v1 beta"),
		Entry(nil, "version: 'sha256:short'", "spec.version", "sha256:short"),
		Entry(nil, "imagePullPolicy: Sometimes", "spec.imagePullPolicy", "Sometimes"),
		Entry(nil, "extraCommandArgs: [--loglevel=warn, --namespaced=false]", "spec.extraCommandArgs[1]",
			"--namespaced=false"),
		Entry(nil, "ha: {enabled: true}, extraCommandArgs: [--leader-elect=false]", "spec.extraCommandArgs[0]",
			"--leader-elect=false"),
		Entry(nil, "env: [{name: 'A=B'}]", "spec.env[0].name", "A=B"),
		Entry(nil, "additionalMetadata: {labels: {team: 'not valid'}}", "spec.additionalMetadata.labels", "not valid"),
		Entry(nil, "additionalMetadata: {annotations: {'bad key': x}}", "spec.additionalMetadata.annotations", "bad key"),
		Entry(nil, "nodePlacement: {nodeSelector: {pool: 'not valid'}}", "spec.nodePlacement.nodeSelector", "not valid"),
		Entry(nil, "nodePlacement: {tolerations: [{key: a, effect: Never}]}", "spec.nodePlacement.tolerations[0]", "Never"),
		Entry(nil, "controllerResources: {requests: {cpu: 3}, limits: {cpu: 2}}", "spec.controllerResources.requests", "3"),
		Entry(nil, "controllerResources: {limits: {cpu: '1e1.5'}}", "spec.controllerResources.limits", "1e1.5"),
		Entry(nil, "plugins: {metric: [{name: noslash, location: 'file:///m'}]}", "spec.plugins.metric[0].name", "noslash"),
		Entry(nil, "plugins: {trafficManagement: [{name: a/b, location: 'ftp://example.test/p'}]}",
			"spec.plugins.trafficManagement[0].location", "ftp://example.test/p"),
		Entry(nil, "plugins: {metric: [{name: a/b, location: 'https://example.test/p', sha256: xyz}]}",
			"spec.plugins.metric[0].sha256", "xyz"),
		Entry(nil, "podTemplate: {spec: {volumez: []}}", "spec.podTemplate", "volumez"),
		Entry(nil, "podTemplate: {spec: {serviceAccountName: admin}}", "spec.podTemplate.spec.serviceAccountName", "admin"),
		Entry(nil, "podTemplate: {metadata: {labels: {app.kubernetes.io/name: other}}}",
			"spec.podTemplate.metadata.labels", "other"),
		Entry(nil, "dashboard: {enabled: true, podTemplate: {spec: {hostNetwork: maybe}}}",
			"spec.dashboard.podTemplate", "hostNetwork"),
	)

	DescribeTable("that only the API server can tell is reported with its path, and leaves the controller as it is",
		func(fields, path, value string) {
			rm := install(ns, tenant)
			before := versions(tenantInstall(ns)...)
			setSpec(rm, "{namespaceScoped: true, "+fields+"}")
			awaitFailure(rm, "InvalidSpec", path, value)
			settle()
			Expect(versions(tenantInstall(ns)...)).To(Equal(before))
		},
		EntryDescription("%[1]s"),
		Entry(nil, "networkPolicy: {enabled: false}, podTemplate: {spec: {dnsPolicy: Sometimes}}",
			"spec.podTemplate.spec.dnsPolicy", "Sometimes"),
		Entry(nil,
			"podTemplate: {spec: {containers: [{name: argo-rollouts, volumeMounts: [{name: absent, mountPath: /a}]}]}}",
			"spec.podTemplate.spec.containers", "absent"),
		Entry(nil, "dashboard: {enabled: true, podTemplate: {spec: {dnsPolicy: Sometimes}}}",
			"spec.dashboard.podTemplate.spec.dnsPolicy", "Sometimes"),
	)

	It("installs nothing at first, and everything once it is corrected", func() {
		rm := submit(ns, "main", "{namespaceScoped: true, image: 'Not An Image'}")
		Expect(awaitFailure(rm, "InvalidSpec")).To(haveController(v1alpha1.PhaseFailure))
		awaitAbsent(tenantInstall(ns)...)

		setSpec(rm, tenant)
		Expect(awaitReconciled(rm).Conditions).NotTo(ContainElement(HaveField("Type", "Stalled")))
		awaitPresent(tenantInstall(ns)...)
	})

	It("that Go cannot decode disturbs no other RolloutManager, also at a restart", func() {
		rm := submit(ns, "main", unreadable)
		awaitFailure(rm, "InvalidSpec", "1e1.5")
		install(newNamespace(), tenant)

		restartOperator()
		install(newNamespace(), tenant)
		reconfigure(rm, tenant)
	})

	It("that Go cannot decode stays suspended, and keeps its reload", func() {
		rm := install(ns, "{namespaceScoped: true, reload: {}}")
		setSpec(rm, "{namespaceScoped: true, suspend: true, reload: {}, controllerResources: {limits: {cpu: '1e1.5'}}}")
		Expect(awaitFailure(rm, "InvalidSpec", "1e1.5")).To(And(
			HaveField("Reload", HaveValue(HaveField("SinceGeneration", BeEquivalentTo(1)))),
			haveCondition("Suspended", metav1.ConditionTrue, "Suspended"),
		))
	})
})
