package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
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

	It("is Reconciled once the objects are written, and Ready once the pods are", func() {
		rm := install(ns, "{}")
		status := awaitStatus(rm, havePhase(v1alpha1.PhasePending), haveController(v1alpha1.PhasePending),
			haveCondition("Ready", metav1.ConditionFalse, "Progressing"), haveStep("Controller", v1alpha1.StepWaiting))
		Expect(meta.FindStatusCondition(status.Conditions, "Reconciled").Message).To(BeEmpty())

		setReplicas(ns, 1)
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
		setReplicas(ns, 1)
		awaitStatus(rm, havePhase(v1alpha1.PhasePending), haveController(v1alpha1.PhaseAvailable))
		makeAvailable(rm)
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

	It("names the pod that holds the Lease, and is not rewritten for a renewal", func() {
		rm := install(ns, "{ha: {enabled: true}}")
		template := get(deployment(ns)).Spec.Template
		for _, name := range []string{"pod-a", "pod-b"} {
			template.Namespace, template.Name = ns, name
			create(&corev1.Pod{ObjectMeta: *template.ObjectMeta.DeepCopy(), Spec: *template.Spec.DeepCopy()})
		}
		makeAvailable(rm)

		lease := create(&coordinationv1.Lease{ObjectMeta: named(ns, "argo-rollouts-controller-lock")})
		for _, pod := range []string{"pod-a", "pod-b"} {
			patch(lease, "spec: {holderIdentity: "+pod+"_0f8fad5b-d9cb-469f-a165-70867728950e}")
			awaitStatus(rm, HaveField("Leader", pod))
		}

		settle()
		requests := record()
		edit(lease, func(l *coordinationv1.Lease) { l.Spec.RenewTime = new(metav1.NowMicro()) })
		settle()
		Expect(requests()).To(BeEmpty())
	})
})
