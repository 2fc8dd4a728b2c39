package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

var _ = Describe("kubectl get", func() {
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	ask := func(path, mediaType string) string {
		GinkgoHelper()
		connection, err := rest.HTTPClientFor(cluster.Config)
		Expect(err).NotTo(HaveOccurred())
		return download(connection, strings.TrimSuffix(cluster.Config.Host, "/")+"/apis/argoproj.io/v1alpha1"+path, mediaType)
	}
	table := func() metav1.Table {
		GinkgoHelper()
		return parse[metav1.Table](ask("/namespaces/"+ns+"/rolloutmanagers", "application/json;as=Table;v=v1;g=meta.k8s.io"))
	}

	It("shows the status", func() {
		makeAvailable(install(ns, "{}"))
		awaitFailure(submit(ns, "second", tenant), "InvalidRolloutManagerScope")

		Expect(table().Rows).To(HaveExactElements(
			HaveField("Cells", ContainElements("main", "Available", defaultVersion, "Cluster")),
			HaveField("Cells", ContainElements("second", "Failure", "Namespace", ContainSubstring("spec.namespaceScoped")))))
	})

	It("shows Serving, and when wide the host cluster, suspension and a held upgrade", func() {
		// No operator would keep this status, which has a different value in each column.
		stopOperator()
		rm := get(submit(ns, "main", "{suspend: true, hostCluster: {secretRef: {name: prod-eu}}}"))
		rm.Status.Phase, rm.Status.Version, rm.Status.AvailableVersion = "Failure", "v1.9.1", "v1.10.2"
		for _, condition := range []metav1.Condition{
			{Type: "Ready", Status: metav1.ConditionFalse, Reason: "ChangeFailed", Message: "why"},
			{Type: "Serving", Status: metav1.ConditionTrue, Reason: "Success"},
		} {
			meta.SetStatusCondition(&rm.Status.Conditions, condition)
		}
		Expect(admin.Status().Update(ctx, rm)).To(Succeed())

		shown, columns := table(), map[int32][]string{}
		for _, column := range shown.ColumnDefinitions {
			columns[column.Priority] = append(columns[column.Priority], column.Name)
		}
		Expect(columns).To(Equal(map[int32][]string{
			0: {"Name", "Phase", "Serving", "Version", "Scope", "Message", "Age"},
			1: {"Host", "Suspended", "Held Upgrade"},
		}))
		Expect(shown.Rows).To(HaveExactElements(HaveField("Cells", HaveExactElements(
			"main", "Failure", "True", "v1.9.1", BeNil(), "why", HaveSuffix("s"), "prod-eu", true, "v1.10.2"))))
	})

	It("knows the short name rom", func() {
		Expect(parse[metav1.APIResourceList](ask("", "application/json")).APIResources).To(ContainElement(
			And(HaveField("Name", "rolloutmanagers"), HaveField("ShortNames", ConsistOf("rom")))))
	})
})
