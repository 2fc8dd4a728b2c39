package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

var _ = Describe("A suspended RolloutManager", func() {
	var (
		ns string
		rm *v1alpha1.RolloutManager
	)

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
		rm = install(ns, "{}")
		makeAvailable(rm)
		reconfigure(rm, "{suspend: true}")
	})

	It("writes nothing, keeps its status true, and catches up when it is resumed", func() {
		awaitStatus(rm, havePhase(v1alpha1.PhaseAvailable), haveCondition("Suspended", metav1.ConditionTrue, "Suspended"))
		writes := recordInstallWrites()
		remove(metricsService(ns))
		remove(aggregateRole("view"))
		setSpec(rm, "{suspend: true, version: v1.10.1}")
		awaitStatus(rm, havePhase(v1alpha1.PhasePending), haveController(v1alpha1.PhaseAvailable),
			haveCondition("Ready", metav1.ConditionFalse, "Suspended"), haveStep("MetricsService", v1alpha1.StepWaiting))
		remove(leaderOf(rm))
		awaitStatus(rm, haveController(v1alpha1.PhasePending))
		Eventually(metric).WithArguments("rolloutmanager_controller_available", "namespace="+ns).Should(BeZero())
		restartOperator()
		Expect(writes()).To(BeEmpty())

		reconfigure(rm, "{version: v1.10.1}")
		awaitPresent(clusterInstall(ns)...)
		Expect(container(ns).Image).To(HaveSuffix(":v1.10.1"))
		awaitStatus(rm, HaveField("Conditions", Not(ContainElement(HaveField("Type", "Suspended")))))
	})

	It("can still be deleted", func() {
		remove(rm)
		awaitAbsent(clusterObjects()...)
	})
})
