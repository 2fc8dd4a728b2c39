package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ = Describe("additionalMetadata", func() {
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	// carriers are the install's objects and its pod template.
	carriers := func() map[string]metav1.Object {
		objects := collect(clusterInstall(ns), func(o client.Object) metav1.Object { return o })
		objects["pod template"] = &get(deployment(ns)).Spec.Template
		return objects
	}

	It("reaches every object and the pods, changes in place, and loses removed keys", func() {
		rm := install(ns, "{additionalMetadata: {labels: {team: a, old: x}, annotations: {note: a, old: x}}}")
		Eventually(carriers).Should(HaveEach(And(
			haveLabel("team", "a"), haveLabel("old", "x"), haveAnnotation("note", "a"), haveAnnotation("old", "x"))))
		before := uids(clusterInstall(ns)...)

		reconfigure(rm, "{additionalMetadata: {labels: {team: b}, annotations: {note: b}}}")
		Eventually(carriers).Should(HaveEach(And(
			haveLabel("team", "b"), Not(haveLabel("old", "x")), haveAnnotation("note", "b"), Not(haveAnnotation("old", "x")))))

		reconfigure(rm, "{}")
		Eventually(carriers).Should(HaveEach(Not(Or(haveLabel("team", "b"), haveAnnotation("note", "b")))))
		Expect(uids(clusterInstall(ns)...)).To(Equal(before))
	})

	It("enters no selector", func() {
		install(ns, "{ha: {enabled: true}, additionalMetadata: {labels: {team: a}}}")
		required := podSpec(ns).Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		Expect([]map[string]string{
			get(deployment(ns)).Spec.Selector.MatchLabels, get(metricsService(ns)).Spec.Selector,
			get(networkPolicy(ns)).Spec.PodSelector.MatchLabels, required[0].LabelSelector.MatchLabels,
		}).To(HaveEach(Equal(map[string]string{labelName: appName})))
	})

	It("replaces none of the operator's labels", func() {
		install(ns, "{additionalMetadata: {labels: {team: a, "+labelName+": mine, "+labelPartOf+": mine}}}")
		Eventually(carriers).Should(HaveEach(haveLabel("team", "a")))
		Expect(carriers()).To(HaveEach(HaveField("GetLabels()", Not(ContainElement("mine")))))
	})

	It("cannot aggregate a ClusterRole into another", func() {
		const aggregateToView = "rbac.authorization.k8s.io/aggregate-to-view"
		install(ns, "{additionalMetadata: {labels: {team: a, "+aggregateToView+": 'true'}}}")
		for _, key := range []client.Object{
			clusterRole(), extra(clusterRole()), aggregateRole("admin"), aggregateRole("edit"),
		} {
			Eventually(read(key)).Should(haveLabel("team", "a"))
			Expect(get(key).GetLabels()).NotTo(HaveKey(aggregateToView), describe(key))
		}
	})
})
