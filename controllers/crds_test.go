package controllers_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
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

// stubCRD accepts any object of the kind.
func stubCRD(group, version, kind, plural string) *apiextensionsv1.CustomResourceDefinition {
	stub := crd(plural + "." + group)
	stub.Spec = parse[apiextensionsv1.CustomResourceDefinitionSpec](fmt.Sprintf(`{
		group: %s, scope: Namespaced, names: {kind: %s, plural: %s}, versions: [{name: %s, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}`, group, kind, plural, version))
	return stub
}

func uninstallCRD(key client.Object) {
	GinkgoHelper()
	remove(key)
	awaitAbsent(key)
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

	// restore has the running operator make the CRD anew.
	restore := func() {
		resetCluster()
		uninstallCRD(crd(sample))
		install(newNamespace(), "{}")
	}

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
		remove(deleted)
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

	// relabel passes the CRD off as another release's, with a difference that an update would remove.
	relabel := func(version string) *apiextensionsv1.CustomResourceDefinition {
		return edit(crd(sample), func(c *apiextensionsv1.CustomResourceDefinition) {
			c.Annotations[release] = version
			c.Spec.Versions[0].Schema.OpenAPIV3Schema.Description = version
		})
	}

	DescribeTable("are updated in place when ours are older",
		func(when func(change func())) {
			restore()
			current := get(crd(sample))
			when(func() { relabel("v1.9.0") })
			Eventually(read(current)).Should(haveAnnotation(release, current.Annotations[release]))
			updated := get(current)
			Expect(updated.UID).To(Equal(current.UID))
			Expect(updated.Spec).To(BeComparableTo(current.Spec))
		},
		Entry("at the start, as after an upgrade", whileDown),
		Entry("while it runs, as after a restore from backup", func(change func()) { change() }),
	)

	It("are not downgraded", func() {
		DeferCleanup(restore)
		before := versions(relabel("v1.100.0"))
		install(ns, "{}")
		settle()
		Expect(versions(crd(sample))).To(Equal(before))
	})

	It("are left as they are when someone else made them", func() {
		DeferCleanup(restore)
		uninstallCRD(crd(sample))
		theirs := create(stubCRD("argoproj.io", "v1alpha1", "AnalysisTemplate", "analysistemplates"))
		Eventually(read(theirs)).Should(testenv.BeEstablished())
		before := versions(theirs)

		makeAvailable(install(ns, "{}"))
		settle()
		Expect(versions(theirs)).To(Equal(before))
	})
})
