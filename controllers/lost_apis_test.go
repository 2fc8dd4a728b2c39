package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// aggregate registers a group's v1 with a server that is down: its Service does not exist, so nothing is dialled.
func aggregate(group string) *unstructured.Unstructured {
	GinkgoHelper()
	api := create(
		manifest(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.%s}, spec: {group: %[1]s,
		version: v1, groupPriorityMinimum: 1000, versionPriority: 100, service: {namespace: default, name: absent}}}`, group))
	DeferCleanup(remove, api)
	Eventually(func() []any { return fieldOf[[]any](get(api), "status", "conditions") }).
		Should(ContainElement(HaveKeyWithValue("reason", "ServiceNotFound")))
	return api
}

var _ = Describe("An API that is lost:", func() {
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	It("an aggregated one that is down, even at the start, holds up only the step that needs it", func() {
		routes := aggregate("route.openshift.io")
		// This stands in for the aggregated server, once the APIService no longer points elsewhere.
		serve("route.openshift.io", "Route", "routes")
		aggregate("metrics.example.test")
		restartOperator()

		rm := install(ns, quickReload)
		makeAvailable(rm)
		a := newApp()
		a.setSettings("second")
		a.expectEdits(1)

		setSpec(rm, "{dashboard: {enabled: true, login: {mode: None}, route: {}}}")
		awaitStatus(rm, havePhase(v1alpha1.PhasePending), haveController(v1alpha1.PhaseAvailable),
			HaveField("Steps", ContainElement(And(
				HaveField("Name", "DashboardRoute"), HaveField("State", v1alpha1.StepWaiting), HaveField("Message",
					ContainSubstring("API is unavailable"))))))
		expectBackoff()

		template := get(deployment(ns)).Spec.Template
		patch(routes, "spec: {service: null}")
		Eventually(read(objectOf("route.openshift.io/v1", "Route", ns, dashboardName)), "70s").Should(beControlledBy(rm))
		awaitReconciled(rm)
		Expect(get(deployment(ns)).Spec.Template).To(BeComparableTo(template), "the controller must not restart for this")

		By("going down again, just before a change")
		patch(routes, "spec: {service: {namespace: default, name: absent}}")
		Eventually(func() error {
			_, err := read(objectOf("route.openshift.io/v1", "Route", ns, dashboardName))()
			return err
		}).Should(HaveOccurred())
		setSpec(rm, "{dashboard: {enabled: true, login: {mode: None}, route: {host: rollouts.example.test}}}")
		awaitFailure(rm, "ErrorOccurred", "cannot update Route", "unable to handle the request")
		expectBackoff()
		patch(routes, "spec: {service: null}")
		awaitReconciled(rm)
	})

	It("the CRDs of objects that the spec asks for are reported, and awaited without a request", func() {
		serveAll := func() []client.Object {
			return []client.Object{
				serve("monitoring.coreos.com", "PrometheusRule", "prometheusrules"),
				serve("gateway.networking.k8s.io", "HTTPRoute", "httproutes"),
			}
		}
		definitions := serveAll()
		rm := install(ns,
			"{monitoring: {alerts: {enabled: true}}, "+
				"dashboard: {enabled: true, login: {mode: None}, httpRoute: {parentRefs: [{name: edge}]}}}")
		made := []client.Object{
			objectOf("monitoring.coreos.com/v1", "PrometheusRule", ns, appName),
			objectOf("gateway.networking.k8s.io/v1", "HTTPRoute", ns, dashboardName),
		}
		awaitPresent(made...)

		for _, definition := range definitions {
			uninstallCRD(definition)
		}
		awaitStatus(rm, havePhase(v1alpha1.PhasePending), HaveField("Steps", ContainElements(
			HaveField("Message", "skipped until the cluster serves the kind PrometheusRule"),
			HaveField("Message", ContainSubstring("does not serve the kind HTTPRoute")))))
		expectNoRequests(time.Second)

		serveAll()
		awaitReconciled(rm)
		awaitPresent(made...)
	})

	It("the CRD of Rollouts is awaited by reload and triggers, which go on when it is back", func() {
		rm := install(ns, quickReload)
		shop, web := newShop()
		gate := armTrigger(shop, "gate", gateOnPause)
		newApp()
		pauseNextRevision(web)
		job := awaitJob(shop)

		// Otherwise the operator would bring the CRD back at once.
		setSpec(rm, "{suspend: true, reload: {debounce: 20ms}}")
		awaitStatus(rm)
		uninstallCRD(crd("rollouts.argoproj.io"))
		awaitStatus(rm, haveCondition("Ready", "False", "Suspended"), haveMessage("rollouts.argoproj.io"))
		endJob(job, "Complete")
		awaitTrigger(gate, haveRuns("Superseded"))
		expectBackoff()

		reconfigure(rm, quickReload)
		a := newApp()
		a.setSettings("second")
		a.expectEdits(1)
		pauseNextRevision(createRollout(shop, "web"))
		endJob(awaitJob(shop), "Complete")
		awaitTrigger(gate, haveRuns("Succeeded", "Superseded"))
	})

	It("the CRD of what a trigger creates fails the runs that need it, and says why", func() {
		shop, web := newShop()
		setBotRights(shop, rule("example.test", "checks", "create get watch"))
		definition := serve("example.test", "Check", "checks")
		trigger := armTrigger(shop, "check", onPause+
			", actions: [{name: check, create: {resource: {apiVersion: example.test/v1, kind: Check}}, wait: {success: "+
			"'has(object.done)'}}]")
		awaitCheck := func() *unstructured.Unstructured {
			checks := func() []unstructured.Unstructured {
				return listOf("example.test/v1", "Check", client.InNamespace(shop))
			}
			Eventually(checks).Should(HaveLen(1))
			return &checks()[0]
		}
		lastRunSays := func(text string) OmegaMatcher {
			return WithTransform(func(s v1alpha1.RolloutTriggerStatus) string { return s.Runs[0].Message },
				ContainSubstring(text))
		}
		pauseNextRevision(web)
		awaitCheck()

		uninstallCRD(definition)
		awaitTrigger(trigger, beArmed(), haveFailedWith("was deleted before its result was seen"))
		Eventually(func() error {
			return admin.List(ctx, manifestList("example.test/v1", "Check"))
		}).Should(HaveOccurred())
		pauseNextRevision(web)
		awaitTrigger(trigger, haveRuns("Failed", "Failed"), lastRunSays("does not serve example.test/v1 Check"))
		expectNoRequests(time.Second)

		serve("example.test", "Check", "checks")
		pauseNextRevision(web)
		patch(awaitCheck(), "done: true")
		awaitTrigger(trigger, haveRuns("Succeeded", "Failed", "Failed"))
	})
})
