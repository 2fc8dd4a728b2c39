package controllers_test

import (
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A program that embeds the reconciler", Ordered, func() {
	var program, ns string

	BeforeAll(func() {
		program = filepath.Join(cluster.Dir, "embedder")
		build := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", program, "./test/embedder")
		build.Dir = cluster.Root
		Expect(testenv.Output(build)).Error().NotTo(HaveOccurred())
	})

	BeforeEach(func() {
		stopOperator()
		ns = newNamespace()
	})

	start := func(env []string, args ...string) {
		GinkgoHelper()
		kubeconfig, err := cluster.OperatorKubeconfig(ctx)
		Expect(err).NotTo(HaveOccurred())
		process, err := cluster.StartProcess(program, append(args, "--kubeconfig="+kubeconfig), env)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { Expect(process.Stop()).To(Succeed(), process.Log) })
	}

	It("installs, repairs, reloads and uninstalls with only Client and Scheme", func() {
		start([]string{clusterScoped, "ARGO_ROLLOUTS_IMAGE=example.test/argo:v1.10.2"})
		awaitFailure(submit(newNamespace(), "unreadable", "{controllerResources: {limits: {cpu: '1e1.5'}}}"), "InvalidSpec")
		rm := install(ns, quickReload)
		makeAvailable(rm)
		awaitPresent(clusterInstall(ns)...)
		Expect(container(ns).Image).To(Equal("example.test/argo:v1.10.2"))

		remove(metricsService(ns))
		awaitPresent(metricsService(ns))

		a := newApp()
		a.setSettings("second")
		Eventually(a.edits).Should(Equal(1))

		remove(rm)
		awaitAbsent(clusterRBAC()...)
	})

	It("admits its own namespace only if POD_NAMESPACE names that", func() {
		start(nil)
		rm := submit(testenv.OperatorNamespace, "main", "{}")
		awaitFailure(rm, "InvalidRolloutManagerNamespace", "edit the environment")
	})

	It("does not take its own image for that of the dashboard's login", func() {
		pod := parse[corev1.Pod]("spec: {containers: [{name: manager, image: 'embedder:1'}]}")
		pod.ObjectMeta = named(ns, "embedder")
		create(&pod)
		start([]string{clusterScoped, "POD_NAMESPACE=" + ns, "POD_NAME=" + pod.Name})
		awaitFailure(submit(ns, "main", "{dashboard: {enabled: true, service: {}}}"), "InvalidSpec", "OPERATOR_IMAGE")
	})

	It("has its fields take the place of the environment", func() {
		start([]string{"OPENSHIFT_ROUTE_PLUGIN_LOCATION=none"}, "--all-fields")
		install(ns, tenant)

		Expect(container(ns).Args).To(ContainElement("--namespaced"))
		Expect(plugins(ns, "trafficRouterPlugins")).To(ConsistOf(And(
			HaveKeyWithValue("name", "argoproj-labs/openshift"),
			HaveKeyWithValue("location", HavePrefix("https://github.com/argoproj-labs/")))))
		labelled := haveLabel("example.test/watched-by", "embedder")
		Expect(get(pluginConfig(ns))).To(labelled)
		Expect(get(notificationSecret(ns))).To(labelled)
		Expect(get(deployment(ns))).NotTo(labelled)
	})
})
