package controllers_test

import (
	"cmp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func argoCRDs() []client.Object {
	return []client.Object{
		crd("analysisruns.argoproj.io"), crd("analysistemplates.argoproj.io"), crd("clusteranalysistemplates.argoproj.io"),
		crd("experiments.argoproj.io"), crd("rollouts.argoproj.io"),
	}
}

func uninstallCRD(key client.Object) {
	GinkgoHelper()
	removeAnyway(key)
	awaitAbsent(key)
}

// restoreCRD has the running operator make one of Argo Rollouts' CRDs anew.
func restoreCRD(name string) {
	GinkgoHelper()
	resetCluster()
	uninstallCRD(crd(name))
	install(newNamespace(), "{}")
}

func specFields(c *apiextensionsv1.CustomResourceDefinition) map[string]apiextensionsv1.JSONSchemaProps {
	return c.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties
}

var _ = Describe("Argo Rollouts' CRDs", func() {
	const (
		release = "rolloutmanager.argoproj.io/argo-rollouts-version"
		// Most specs here work on this one, because it is among the smallest.
		sample = "analysistemplates.argoproj.io"
	)
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	It("are created by the first admitted RolloutManager, with no owner", func() {
		for _, key := range argoCRDs() {
			uninstallCRD(key)
		}
		awaitFailure(submit(ns, "refused", tenant), "InvalidRolloutManagerScope")
		settle()
		awaitAbsent(argoCRDs()...)

		install(ns, "{additionalMetadata: {labels: {team: a}}}")
		for _, key := range argoCRDs() {
			Expect(get(key)).To(testenv.BeEstablished(), describe(key))
			Expect(get(key)).To(And(haveNoOwner(), haveAnnotation(release, HavePrefix("v1.")), Not(haveLabel("team", "a"))))
		}
	})

	It("come back when one is deleted", func() {
		install(ns, "{}")
		deleted := get(crd(sample))
		removeAnyway(deleted)
		Eventually(read(crd(sample))).Should(And(HaveField("UID", Not(Equal(deleted.UID))), testenv.BeEstablished()))
	})

	It("hold the Deployment back until all are Established", func() {
		uninstallCRD(crd(sample))
		// The API server does not establish a CRD while another has the name of its kind.
		squatter := create(stubCRD("argoproj.io", "v1alpha1", "AnalysisTemplate", "squatters"))
		DeferCleanup(uninstallCRD, squatter)
		Eventually(read(squatter)).Should(testenv.BeEstablished())

		rm := submit(ns, "main", "{}")
		awaitStatus(rm, havePhase(v1alpha1.PhasePending), haveStep("CRDs", v1alpha1.StepWaiting))
		awaitPresent(crd(sample))
		settle()
		awaitAbsent(deployment(ns))

		uninstallCRD(squatter)
		awaitStatus(rm, haveStep("CRDs", v1alpha1.StepDone))
		awaitPresent(deployment(ns))
	})

	DescribeTable("get back a field that they lack, whatever their annotation says",
		func(claimed string, when func(change func())) {
			restoreCRD(sample)
			current := get(crd(sample))
			when(func() {
				edit(current, func(c *apiextensionsv1.CustomResourceDefinition) {
					c.Annotations[release] = cmp.Or(claimed, c.Annotations[release])
					delete(specFields(c), "dryRun")
				})
			})
			Eventually(read(current)).Should(And(HaveField("UID", current.UID), HaveField("Spec", BeComparableTo(current.Spec))))
		},
		Entry("at the start, as after an upgrade", "v1.9.0", whileDown),
		Entry("while it runs", "", func(change func()) { change() }),
		Entry("if they claim to be newer", "v1.100.0", func(change func()) { change() }),
	)

	It("keep the fields of a newer release, and the values in them, while they gain those that they lack", func() {
		DeferCleanup(restoreCRD, sample)
		install(ns, "{}")
		template := manifest(
			"{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {namespace: %s, name: a}, "+
				"spec: {future: kept}}", ns)
		whileDown(func() {
			edit(crd(sample), func(c *apiextensionsv1.CustomResourceDefinition) {
				c.Annotations[release] = "v1.9.0"
				specFields(c)["future"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
				delete(specFields(c), "dryRun")
			})
			Eventually(func() error {
				return admin.Create(ctx, template, client.FieldValidation(metav1.FieldValidationStrict))
			}).Should(Succeed())
		})
		Eventually(read(crd(sample))).Should(WithTransform(specFields, And(HaveKey("dryRun"), HaveKey("future"))))
		// The API server prunes by the schema that it serves, which follows the stored one a moment later.
		Eventually(func() error {
			strict := client.FieldValidation(metav1.FieldValidationStrict)
			return testenv.MergePatch(ctx, admin, template.DeepCopy(), "spec: {dryRun: []}", strict, client.DryRunAll)
		}).Should(Succeed())
		Expect(get(template)).To(HaveField("Object", HaveKeyWithValue("spec", HaveKeyWithValue("future", "kept"))))
	})

	It("are not written while they have every field, however old their annotation is", func() {
		DeferCleanup(restoreCRD, sample)
		older := crd(sample)
		patch(older, "metadata: {annotations: {"+release+": v1.9.0}}")
		before := versions(older)
		install(ns, "{}")
		settle()
		Expect(versions(older)).To(Equal(before))
	})

	It("are left as they are when someone else made them", func() {
		DeferCleanup(restoreCRD, sample)
		uninstallCRD(crd(sample))
		theirs := create(stubCRD("argoproj.io", "v1alpha1", "AnalysisTemplate", "analysistemplates"))
		Eventually(read(theirs)).Should(testenv.BeEstablished())
		before := versions(theirs)

		makeAvailable(install(ns, "{}"))
		settle()
		Expect(versions(theirs)).To(Equal(before))
	})
})
