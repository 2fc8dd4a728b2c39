package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const openShiftPlugin = "argoproj-labs/openshift"

// serve has the cluster serve a kind, with any content, until the spec ends.
func serve(group, kind, plural string) client.Object {
	GinkgoHelper()
	stub := stubCRD(group, "v1", kind, plural)
	// A group under k8s.io is refused without this.
	stub.Annotations = map[string]string{"api-approved.kubernetes.io": "unapproved, a stub"}
	DeferCleanup(uninstallCRD, create(stub))
	Eventually(read(stub)).Should(testenv.BeEstablished())
	return stub
}

var _ = Describe("An optional API", func() {
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	Context("for ServiceMonitors", func() {
		serveMonitors := func() client.Object { return serve("monitoring.coreos.com", "ServiceMonitor", "servicemonitors") }
		monitor := func() *unstructured.Unstructured {
			return manifest("{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {namespace: %s, name: %s}}",
				ns, appName)
		}

		It("is used from when it appears, and its object is kept like any other", func() {
			rm := install(ns, "{}")
			serveMonitors()
			Eventually(read(monitor())).Should(And(beControlledBy(rm), haveLabel(labelPartOf, appName)))
			awaitStatus(rm, haveStep("ServiceMonitor", v1alpha1.StepDone))
			Expect(get(monitor()).Object["spec"]).To(Equal(parse[map[string]any](
				"{selector: {matchLabels: {app.kubernetes.io/name: argo-rollouts-metrics}}, endpoints: [{port: metrics}]}")))

			expectUndone(monitor(), func() { patch(monitor(), "spec: {endpoints: [{port: other}]}") })
			remove(monitor())
			awaitPresent(monitor())

			settle()
			writes := recordOnly(testenv.Request.IsWrite)
			restartOperator()
			Expect(writes()).To(BeEmpty())
		})

		It("may go away and return", func() {
			served := serveMonitors()
			rm := install(ns, "{}")
			awaitPresent(monitor())

			uninstallCRD(served)
			reconfigure(rm, "{version: v1.9.1}")
			expectNoRequests(2 * time.Second)

			serveMonitors()
			awaitPresent(monitor())
		})
	})

	Context("for Routes", func() {
		serveRoutes := func() client.Object { return serve("route.openshift.io", "Route", "routes") }

		It("brings the OpenShift plugin for as long as it is served", func() {
			install(ns, "{}")
			template := get(deployment(ns)).Spec.Template

			served := serveRoutes()
			Eventually(plugins).WithArguments(ns, trafficKey).Should(ConsistOf(And(
				HaveKeyWithValue("name", openShiftPlugin), HaveKeyWithValue("location", HavePrefix("https://")))))
			Eventually(read(deployment(ns))).ShouldNot(HaveField("Spec.Template", BeComparableTo(template)))

			uninstallCRD(served)
			Eventually(plugins).WithArguments(ns, trafficKey).Should(BeEmpty())
		})

		It("brings no plugin when its location is none", func() {
			serveRoutes()
			useOperator(clusterScoped, "OPENSHIFT_ROUTE_PLUGIN_LOCATION=none")
			install(ns, "{}")
			settle()
			Expect(plugins(ns, trafficKey)).To(BeEmpty())
		})
	})
})
