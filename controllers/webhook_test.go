package controllers_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("An admission webhook", func() {
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	DescribeTable("that edits the Deployment is not fought",
		func(mutate func(*corev1.PodSpec), mutated gomegatypes.GomegaMatcher) {
			interceptDeployments(ns, func(d *appsv1.Deployment) error {
				mutate(&d.Spec.Template.Spec)
				return nil
			})
			rm := install(ns, "{}")
			makeAvailable(rm)
			settle()
			Expect(podSpec(ns)).To(mutated)

			By("staying quiet through further reconciles")
			writes := recordInstallWrites()
			setReplicas(ns, 0)
			awaitStatus(rm, havePhase(v1alpha1.PhasePending))
			makeAvailable(rm)
			settle()
			Expect(writes()).To(BeEmpty())

			By("still undoing a person's change")
			expectUndone(deployment(ns), func() { patch(deployment(ns), "spec: {template: {spec: {hostPID: true}}}") })
			settle()
		},
		Entry("by adding a sidecar", func(p *corev1.PodSpec) {
			if len(p.Containers) == 1 {
				p.Containers = append(p.Containers, corev1.Container{Name: "mesh", Image: "mesh"})
			}
		}, HaveField("Containers", HaveLen(2))),
		Entry("by rewriting the image", func(p *corev1.PodSpec) {
			p.Containers[0].Image = strings.Replace(p.Containers[0].Image, "quay.io", "mirror.test", 1)
		}, HaveField("Containers", HaveExactElements(HaveField("Image", HavePrefix("mirror.test/"))))),
		Entry("by removing a field", func(p *corev1.PodSpec) { p.NodeSelector = nil }, HaveField("NodeSelector", BeEmpty())),
	)

	It("that edits every object, and differently each time, is not fought", func() {
		var calls atomic.Int64
		intercept(ns, installedResources, func(object *unstructured.Unstructured) error {
			stamp := strconv.FormatInt(calls.Add(1), 10)
			testenv.Merge(object, "{metadata: {labels: {team: t%s, %s: null}, annotations: {seen: '%[1]s'}}}",
				stamp, labelComponent)
			switch object.GetKind() {
			case "Deployment":
				testenv.Merge(object, "{spec: {selector: {matchLabels: {mesh: a}}, template: {metadata: {labels: {mesh: a}}}}}")
			case "ConfigMap":
				testenv.Merge(object, "{data: {injected: '%s'}}", stamp)
			}
			return nil
		})
		rm := install(ns, "{additionalMetadata: {labels: {team: a}}, dashboard: {enabled: true}}")
		settle()
		for _, key := range workloadObjects(ns) {
			Expect(get(key)).To(haveLabel("team", HavePrefix("t")), describe(key))
		}

		writes := recordInstallWrites()
		serveUntil(admin, rm, haveController(v1alpha1.PhaseAvailable), haveStep("Controller", v1alpha1.StepDone))
		settle()
		Expect(writes()).To(BeEmpty())

		By("coming to rest again after a restart, with the same controller")
		before := uids(workloadObjects(ns)...)
		restartOperator()
		awaitReconciled(rm)
		Expect(uids(workloadObjects(ns)...)).To(Equal(before))
	})

	It("that is down is named, and the install follows when it is back", func() {
		hook := intercept(ns, installedResources, func(*unstructured.Unstructured) error { return nil })
		hook.down.Store(true)
		rm := submit(ns, "main", "{}")
		status := awaitFailure(rm, "ErrorOccurred", "cannot create ServiceAccount",
			`failed calling webhook "policy.example.test"`)
		Expect(status).
			To(And(haveStep("Controller", v1alpha1.StepWaiting), haveController(v1alpha1.PhasePending), notBeStalled()))
		expectBackoff()

		hook.down.Store(false)
		awaitReconciled(rm)
		makeAvailable(rm)
	})

	It("that hangs for longer than a reconcile may take is named all the same", func() {
		hanging, answer := context.WithCancel(ctx)
		defer answer()
		hook := intercept(ns, installedResources, func(*unstructured.Unstructured) error {
			<-hanging.Done()
			return nil
		})
		longest := client.RawPatch(types.JSONPatchType,
			[]byte(`[{"op": "replace", "path": "/webhooks/0/timeoutSeconds", "value": 30}]`))
		Expect(admin.Patch(ctx, hook.configuration, longest)).To(Succeed())
		waitPatiently()
		defer waitAsUsual()

		rm := submit(ns, "main", "{dashboard: {enabled: true}}")
		awaitFailure(rm, "ErrorOccurred", "cannot create ServiceAccount", `failed calling webhook "policy.example.test"`)
		answer()
		awaitReconciled(rm)
	})

	It("that is down delays a reload and a trigger's action, and loses neither", func() {
		install(ns, quickReload)
		shop, web := newShop()
		a := newApp()
		trigger := armTrigger(shop, "test", jobOnPause)
		allow := func(*unstructured.Unstructured) error { return nil }
		hooks := []*webhook{intercept(shop, "jobs", allow), intercept(a.ns, "rollouts", allow)}
		for _, hook := range hooks {
			hook.down.Store(true)
		}

		failures := recordOnly(func(r testenv.Request) bool { return r.Code >= 500 })
		a.setSettings("second")
		pauseNextRevision(web)
		awaitTrigger(trigger, haveRuns("Running"),
			HaveField("Runs",
				HaveEach(HaveField("Actions", ConsistOf(HaveField("Message", ContainSubstring("failed calling webhook")))))))
		Eventually(failures).Should(ContainElement(HaveField("Resource", "rollouts")))
		Eventually(a.events).Should(ContainElement(And(HavePrefix("Warning"), ContainSubstring("failed calling webhook"))))
		expectBackoff()

		for _, hook := range hooks {
			hook.down.Store(false)
		}
		awaitTrigger(trigger, haveRuns("Succeeded"))
		Expect(jobsIn(shop)).To(HaveLen(1))
		a.expectEdits(1)
	})

	It("that rejects a change is quoted, and the change is retried without recreating anything", func() {
		rm := install(ns, "{}")
		makeAvailable(rm)
		before := versions(deployment(ns))
		stop := interceptDeployments(ns, func(*appsv1.Deployment) error { return errors.New("changes are frozen") })

		setSpec(rm, "{version: v1.9.1}")
		status := awaitFailure(rm, "ErrorOccurred", "changes are frozen")
		Expect(status).To(And(haveStep("Controller", v1alpha1.StepFailed), haveController(v1alpha1.PhaseAvailable)))
		Expect(versions(deployment(ns))).To(Equal(before))

		Eventually(retries).Should(BeNumerically(">", 0))
		stop()
		awaitReconciled(rm)
		Expect(container(ns).Image).To(HaveSuffix(":v1.9.1"))
	})
})
