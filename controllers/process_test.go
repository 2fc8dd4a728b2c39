package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("The operator's process", func() {
	start := func(options testenv.OperatorOptions) *testenv.Operator {
		GinkgoHelper()
		started, err := cluster.StartOperator(ctx, options)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(started.Kill)
		return started
	}
	lease := func(ns string) *coordinationv1.Lease {
		return &coordinationv1.Lease{ObjectMeta: named(ns, "rolloutsmanager.argoproj.io")}
	}

	It("answers its probes", func() {
		useOperator(clusterScoped)
		Expect(httpGet(operator.ProbesURL + "/healthz")).To(Equal("ok"))
		Expect(httpGet(operator.ProbesURL + "/readyz")).To(Equal("ok"))
	})

	It("counts its reconciles and its writes", func() {
		useOperator(clusterScoped)
		const writes = "rolloutmanager_object_writes_total"
		before, deployments, deletions := reconciles(), metric(writes, "kind=Deployment"), metric(writes,
			"kind=NetworkPolicy", "verb=delete")

		reconfigure(install(newNamespace(), "{}"), "{networkPolicy: {enabled: false}}")
		Eventually(reconciles).Should(BeNumerically(">", before))
		settle()
		Eventually(metric).WithArguments(writes, "kind=Deployment").Should(Equal(deployments + 1))
		Eventually(metric).WithArguments(writes, "kind=NetworkPolicy", "verb=delete").Should(Equal(deletions + 1))
	})

	It("takes flags with one dash, KUBECONFIG, POD_NAMESPACE, and 0 for no server", func() {
		stopOperator()
		manager, err := cluster.Manager(ctx)
		Expect(err).NotTo(HaveOccurred())
		kubeconfig, err := cluster.OperatorKubeconfig(ctx)
		Expect(err).NotTo(HaveOccurred())
		home := newNamespace()

		process, err := cluster.StartProcess(manager,
			[]string{"-metrics-bind-address", "0", "-health-probe-bind-address=0", "-leader-elect", "-zap-encoder=json"},
			[]string{"KUBECONFIG=" + kubeconfig, "POD_NAMESPACE=" + home, clusterScoped})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(process.Kill)

		install(newNamespace(), "{}")
		awaitPresent(lease(home))
		Expect(process.Log()).To(ContainSubstring(`"level":"info"`))
		Expect(process.Log()).NotTo(Or(ContainSubstring("metrics server"), ContainSubstring("health probe")))
		Expect(process.Stop()).To(Succeed())
	})

	It("writes only while it leads, and hands over when it stops", func() {
		stopOperator()
		elect := []string{"--leader-elect"}
		leader := start(testenv.OperatorOptions{Args: elect, Env: []string{clusterScoped}})
		ns := newNamespace()
		install(ns, "{}")
		holder := get(lease(testenv.OperatorNamespace)).Spec.HolderIdentity

		// The standby has another default, which shows whose write the Deployment last took.
		start(testenv.OperatorOptions{Args: elect, Env: []string{clusterScoped, "IMAGE_PULL_POLICY=Never"}})
		// A standby reacts to nothing, so there is no later event to wait for.
		Consistently(container).WithArguments(ns).Should(HaveField("ImagePullPolicy", corev1.PullIfNotPresent))

		Expect(leader.Stop()).To(Succeed())
		Eventually(container).WithArguments(ns).Should(HaveField("ImagePullPolicy", corev1.PullNever))
		Expect(get(lease(testenv.OperatorNamespace)).Spec.HolderIdentity).NotTo(Equal(holder))
	})
})
