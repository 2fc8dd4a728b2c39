package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

var _ = Describe("The default version", func() {
	var ns string
	withDefault := func(version string) { useOperator(clusterScoped, "ARGO_ROLLOUTS_IMAGE=argo:"+version) }
	image := func() string { return container(ns).Image }
	held := func(available string) OmegaMatcher {
		return And(HaveField("AvailableVersion", available),
			haveCondition("UpgradeNotice", metav1.ConditionTrue, "UpgradeHeld"))
	}

	BeforeEach(func() { ns = newNamespace() })

	It("is held at a minor release, through drift and deletion, until that is allowed", func() {
		withDefault("v1.9.1")
		rm := install(ns, "{}")
		withDefault("v1.10.2")
		awaitStatus(rm, held("v1.10.2"))
		Eventually(metric).WithArguments("rolloutmanager_upgrade_held", "namespace="+ns, "version=v1.9.1",
			"available_version=v1.10.2").Should(Equal(1.0))

		edit(deployment(ns), func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = "argo:v1.7.0" })
		Eventually(image).Should(Equal("argo:v1.9.1"))
		remove(deployment(ns))
		awaitPresent(deployment(ns))
		Expect(image()).To(Equal("argo:v1.9.1"))

		reconfigure(rm, "{autoUpgrade: Minor}")
		Expect(image()).To(Equal("argo:v1.10.2"))
		makeAvailable(rm)
		awaitStatus(rm, HaveField("AvailableVersion", ""),
			haveCondition("UpgradeNotice", metav1.ConditionTrue, "UpgradeHazard"))
		Eventually(func() []string { return events(ns) }).Should(ContainElements(
			HavePrefix("Normal UpgradeHeld"), And(HavePrefix("Warning UpgradeHazard"), ContainSubstring("Traefik"))))
	})

	It("is followed at a patch, never backwards, and at once when asked for", func() {
		withDefault("v1.10.1")
		rm := install(ns, "{}")
		withDefault("v1.10.2")
		Eventually(image).Should(Equal("argo:v1.10.2"))
		withDefault("v1.10.0")
		awaitStatus(rm, held("v1.10.0"))
		Expect(image()).To(Equal("argo:v1.10.2"))
		reconfigure(rm, "{version: v1.10.0}")
		Expect(image()).To(Equal("argo:v1.10.0"))
	})

	DescribeTable("comes back when a version that never ran is removed from the spec",
		func(ranBefore bool) {
			withDefault("v1.10.2")
			rm := install(ns, "{}")
			if ranBefore {
				makeAvailable(rm)
				awaitStatus(rm, HaveField("LastGood", Not(BeNil())))
			}
			reconfigure(rm, "{version: v9.9.9}")
			runPod(ns, "typo", podNotPulled)
			awaitStatus(rm, HaveField("Conditions", ContainElement(HaveField("Message", ContainSubstring("argo:v9.9.9")))))
			reconfigure(rm, "{}")
			settle()
			Expect(image()).To(Equal("argo:v1.10.2"))
		},
		Entry("after a good one", true),
		Entry("on a first install", false),
	)

	It("is held by someone else's CRD that lacks its fields, which the status names", func() {
		const name = "experiments.argoproj.io"
		withDefault("v1.10.1")
		rm := install(ns, "{}")
		awaitStatus(rm, haveCondition("CRDsCurrent", metav1.ConditionTrue, "Success"))

		edit(crd(name), func(theirs *apiextensionsv1.CustomResourceDefinition) {
			theirs.Labels, theirs.Annotations = nil, nil
			delete(theirs.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties, "terminate")
		})
		status := awaitStatus(rm, haveCondition("CRDsCurrent", metav1.ConditionFalse, "FieldsMissing"))
		Expect(meta.FindStatusCondition(status.Conditions, "CRDsCurrent").Message).
			To(HaveSuffix(name + " lacks spec.terminate"))
		withDefault("v1.10.2")
		awaitStatus(rm, held("v1.10.2"))
		Expect(image()).To(Equal("argo:v1.10.1"))

		writes := recordInstallWrites()
		removeAnyway(crd(name))
		Eventually(image).Should(Equal("argo:v1.10.2"))
		awaitStatus(rm, haveCondition("CRDsCurrent", metav1.ConditionTrue, "Success"), haveStep("CRDs", v1alpha1.StepDone))
		for _, write := range writes() {
			if !strings.Contains(write.String(), "dryRun") {
				Expect(write.Resource).To(Equal("customresourcedefinitions"), "the CRD comes before the controller")
				break
			}
		}
	})
})
