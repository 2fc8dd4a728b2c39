package controllers_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A CRD of Argo Rollouts with OLM's labels", func() {
	const (
		sample       = "analysistemplates.argoproj.io"
		ourPackage   = "operators.coreos.com/argo-rollouts-manager.operators"
		otherPackage = "operators.coreos.com/openshift-gitops-operator.operators"
	)
	var ns string

	// overwrite does what OLM does with a bundle's CRD, which here lacks a field. No mark of ours is left.
	overwrite := func(packages ...string) *apiextensionsv1.CustomResourceDefinition {
		return edit(crd(sample), func(c *apiextensionsv1.CustomResourceDefinition) {
			c.Labels = map[string]string{"olm.managed": "true", "team": "a"}
			for _, label := range packages {
				c.Labels[label] = ""
			}
			c.Annotations = map[string]string{"operatorframework.io/installed-alongside-1": "operators/earlier"}
			delete(specFields(c), "dryRun")
		})
	}
	beTakenOver := func() OmegaMatcher {
		return And(
			HaveField("Labels", Equal(map[string]string{"rolloutmanager.argoproj.io/managed": "true", "team": "a"})),
			HaveField("Annotations", Not(HaveKey(HavePrefix("operatorframework.io/")))),
			haveAnnotation("helm.sh/resource-policy", Equal("keep")),
		)
	}
	createCSV := func(name, labels, owned string) *unstructured.Unstructured {
		csv := manifest(`{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion,
			metadata: {namespace: %s, name: %s, labels: {%s}}, spec: {customresourcedefinitions: {owned: [{name: %s}]}}}`,
			ns, name, labels, owned)
		// Discovery lists a kind a moment after its CRD is established.
		Eventually(func() error { return admin.Create(ctx, csv) }).Should(Succeed())
		return csv
	}
	recordCSVRequests := func() func() []testenv.Request {
		return recordOnly(func(r testenv.Request) bool { return r.Resource == "clusterserviceversions" })
	}

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
		uninstall(install(ns, "{}"))
		DeferCleanup(restoreCRD, sample)
	})

	It("is taken over from an earlier bundle once no CSV owns it, and then kept current", func() {
		csvs := create(stubCRD("operators.coreos.com", "v1alpha1", "ClusterServiceVersion", "clusterserviceversions"))
		DeferCleanup(uninstallCRD, csvs)
		// These push the owner off the first page of a list.
		for i := range 6 {
			createCSV(fmt.Sprint("another-", i), "", "others.example.test")
		}
		createCSV("copy", "olm.copiedFrom: operators", sample)
		owner := createCSV("earlier", "", sample)

		requests := recordCSVRequests()
		bundled := overwrite(ourPackage)
		rm := install(newNamespace(), "{}")
		awaitStatus(rm, testenv.HaveCondition(v1alpha1.ConditionCRDsCurrent, "False", "FieldsMissing"))
		Eventually(requests).ShouldNot(BeEmpty())
		settle()
		Expect(get(bundled).ResourceVersion).To(Equal(bundled.ResourceVersion))

		remove(owner)
		Eventually(read(bundled)).
			Should(And(HaveField("UID", bundled.UID), beTakenOver(), WithTransform(specFields, HaveKey("dryRun"))))
		awaitStatus(rm, testenv.HaveCondition(v1alpha1.ConditionCRDsCurrent, "True", "Success"))

		requests = recordCSVRequests()
		restartOperator()
		Expect(requests()).To(BeEmpty())
	})

	It("is made safe from uninstallers before there is a RolloutManager, also where OLM is gone", func() {
		whileDown(func() { overwrite(ourPackage) })
		Eventually(read(crd(sample))).Should(beTakenOver())
	})

	DescribeTable("is left alone if it is another package's", func(packages ...string) {
		before := versions(overwrite(packages...))
		install(newNamespace(), "{}")
		settle()
		Expect(versions(crd(sample))).To(Equal(before))
	},
		Entry("alone", otherPackage),
		Entry("as well as ours", ourPackage, otherPackage),
		Entry("whose name starts as ours does", "operators.coreos.com/argo-rollouts-manager-fork.operators"),
	)
})
