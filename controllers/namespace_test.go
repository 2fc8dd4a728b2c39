package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

var _ = Describe("A namespace", func() {
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	// awaitRefusal waits until the API server's admission has seen a change.
	awaitRefusal := func(cause string) {
		GinkgoHelper()
		Eventually(func() error { return admin.Create(ctx, foreignDeployment(ns), client.DryRunAll) }).
			Should(MatchError(ContainSubstring(cause)))
	}

	It("that is terminating is not refilled, is not held up, and leaves the install to the next", func() {
		rm := install(ns, "{}")
		makeAvailable(rm)
		next := submit(newNamespace(), "next", "{}")
		awaitFailure(next, clusterTaken)
		settle()
		remove(namespaceObject(ns))
		awaitRefusal("being terminated")

		By("playing the namespace controller, which may come to the RolloutManager last")
		for _, key := range workloadObjects(ns) {
			remove(key)
		}
		awaitFailure(rm, "ErrorOccurred", "because it is being terminated")
		awaitStatus(rm, Not(haveController(v1alpha1.PhaseAvailable)))
		expectBackoff()
		awaitAbsent(workloadObjects(ns)...)

		remove(rm)
		awaitAbsent(rm)
		awaitReconciled(next)
		Expect(get(clusterRoleBinding()).Subjects).To(ConsistOf(HaveField("Namespace", next.Namespace)))
	})

	It("whose quota is full gets what fits, and the rest when there is room", func() {
		quota := create(&corev1.ResourceQuota{ObjectMeta: named(ns, "tight")})
		// This plays the quota controller. Admission goes by the status alone.
		allow := func(count string) {
			patch(quota, "spec: {hard: {count/deployments.apps: "+count+", services: "+count+"}}")
			quota.Status = corev1.ResourceQuotaStatus{
				Hard: quota.Spec.Hard, Used: parse[corev1.ResourceList]("{count/deployments.apps: 0, services: 0}"),
			}
			Expect(admin.Status().Update(ctx, quota)).To(Succeed())
		}
		allow("0")
		awaitRefusal("exceeded quota")

		rm := submit(ns, "main", "{}")
		Expect(awaitFailure(rm, "ErrorOccurred", "cannot create Deployment", "exceeded quota: tight")).To(And(notBeStalled(),
			haveStep("NetworkPolicy", v1alpha1.StepDone), haveStep("MetricsService", v1alpha1.StepFailed),
			haveController(v1alpha1.PhasePending)))
		expectBackoff()
		allow("1")
		awaitReconciled(rm)

		By("having no room for the pod")
		editStatus(ns, func(d *appsv1.Deployment) {
			d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Conditions: []appsv1.DeploymentCondition{{
				Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue,
				LastTransitionTime: metav1.NewTime(time.Now().Add(-time.Minute)),
				Message:            `pods "argo-rollouts-1" is forbidden: exceeded quota: tight, requested: pods=1`,
			}}}
		})
		awaitStatus(rm, havePhase(v1alpha1.PhasePending),
			haveMessage("a pod cannot be created: forbidden: exceeded quota: tight"))
		settle()
		makeAvailable(rm)
	})
})
