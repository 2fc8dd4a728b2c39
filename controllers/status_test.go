package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

var _ = Describe("The status", func() {
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	It("has observedGeneration -1 before the operator has looked", func() {
		whileDown(func() { Expect(get(submit(ns, "main", "{}")).Status.ObservedGeneration).To(BeEquivalentTo(-1)) })
	})

	It("is Reconciled once the objects are written, and Ready once a pod serves", func() {
		rm := install(ns, "{}")
		status := awaitStatus(rm, havePhase(v1alpha1.PhasePending), haveController(v1alpha1.PhasePending),
			haveCondition("Ready", metav1.ConditionFalse, "Progressing"), haveStep("Controller", v1alpha1.StepWaiting))
		Expect(meta.FindStatusCondition(status.Conditions, "Reconciled").Message).To(BeEmpty())

		makeAvailable(rm)
		status = awaitStatus(rm, havePhase(v1alpha1.PhaseAvailable), haveController(v1alpha1.PhaseAvailable),
			haveCondition("Ready", metav1.ConditionTrue, "Success"))
		Expect(status).To(And(HaveField("Version", defaultVersion), HaveField("Image", defaultImage),
			HaveField("Scope", v1alpha1.ScopeCluster)))
		Expect(status.Conditions).
			To(HaveEach(And(HaveField("ObservedGeneration", int64(1)), Not(HaveField("Type", "Stalled")))))

		var steps []string
		for _, step := range status.Steps {
			Expect(step.State).To(Equal(v1alpha1.StepDone), step.Name)
			steps = append(steps, step.Name)
		}
		Expect(steps).To(Equal(strings.Fields(
			"CRDs AggregateRoles ServiceAccount RBAC Plugins NotificationSecret NetworkPolicy Controller MetricsService")))
	})

	It("is Pending through an update, while the old pod serves", func() {
		rm := install(ns, "{}")
		makeAvailable(rm)
		updating := And(havePhase(v1alpha1.PhasePending), haveController(v1alpha1.PhaseAvailable),
			HaveField("Version", defaultVersion))

		By("before the Deployment controller has seen the change")
		setSpec(rm, "{version: v1.9.1}")
		Expect(awaitReconciled(rm)).To(updating)

		By("while the new pod starts")
		editStatus(ns, func(d *appsv1.Deployment) { d.Status.ObservedGeneration, d.Status.Replicas = d.Generation, 2 })
		settle()
		awaitStatus(rm, updating)

		makeAvailable(rm)
		awaitStatus(rm, HaveField("Version", "v1.9.1"), HaveField("Image", defaultRepository+":v1.9.1"))
	})

	It("needs every replica for Available, and one for a serving controller", func() {
		rm := install(ns, "{ha: {enabled: true}}")
		makeAvailable(rm)
		setReplicas(ns, 1)
		awaitStatus(rm, havePhase(v1alpha1.PhasePending), haveController(v1alpha1.PhaseAvailable))
		remove(leaderOf(rm))
		setReplicas(ns, 0)
		awaitStatus(rm, havePhase(v1alpha1.PhasePending), haveController(v1alpha1.PhasePending))
	})

	It("is a Failure when the Deployment passes its progress deadline", func() {
		rm := install(ns, "{}")
		setReplicas(ns, 0)
		editStatus(ns, func(d *appsv1.Deployment) {
			d.Status.Conditions = []appsv1.DeploymentCondition{
				{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionFalse, Reason: "ProgressDeadlineExceeded"},
			}
		})
		awaitStatus(rm, havePhase(v1alpha1.PhaseFailure), haveCondition("Ready", metav1.ConditionFalse, "ChangeFailed"))
		makeAvailable(rm)
	})
})
