package controllers_test

import (
	"errors"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A plugin change that fails", func() {
	const (
		good = "{plugins: {metric: [{name: acme/good, location: 'file:///good'}]}}"
		bad  = "{version: v1.10.1, plugins: {metric: [{name: acme/bad, location: 'file:///bad'}]}}"
	)
	var (
		ns           string
		rm           *v1alpha1.RolloutManager
		goodTemplate corev1.PodTemplateSpec
	)
	failed := haveCondition("Ready", metav1.ConditionFalse, "ChangeFailed")
	pluginName := func() string { return plugins(ns, metricKey)[0]["name"] }
	awaitRollback := func() {
		GinkgoHelper()
		awaitStatus(rm, failed, havePhase(v1alpha1.PhaseFailure),
			haveCondition("Reconciled", metav1.ConditionTrue, "Success"))
		Eventually(pluginName).Should(Equal("acme/good"))
		Expect(get(deployment(ns)).Spec.Template).To(Equal(goodTemplate))
	}

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
		rm = install(ns, good)
		runPod(ns, "good", podReady)
		makeAvailable(rm)
		awaitStatus(rm, HaveField("LastGood", Not(BeNil())))
		goodTemplate = get(deployment(ns)).Spec.Template
		reconfigure(rm, bad)
		Expect(pluginName()).To(Equal("acme/bad"))
	})

	It("is decided on first, then the template goes back, then the list", func() {
		settle()
		// Events are sent in the background, and so in no fixed order.
		writes := recordOnly(func(r testenv.Request) bool {
			return r.IsWrite() && r.Resource != "events" && !strings.Contains(r.String(), "dryRun")
		})
		runPod(ns, "bad", podCrashed)
		awaitRollback()
		var order []string
		for _, write := range writes() {
			order = append(order, write.Resource)
		}
		Expect(slices.Compact(order)[:3]).To(Equal([]string{"rolloutmanagers", "deployments", "configmaps"}))
	})

	It("is rolled back by an operator that was down when it failed, and stays so across a restart", func() {
		whileDown(func() { runPod(ns, "bad", podCrashed) })
		awaitRollback()
		settle()
		writes := recordOnly(testenv.Request.IsWrite)
		restartOperator()
		Expect(writes()).To(BeEmpty())
	})

	It("is repaired to the last good state while it is rolled back", func() {
		runPod(ns, "bad", podCrashed)
		awaitRollback()
		remove(pluginConfig(ns))
		remove(deployment(ns))
		awaitPresent(pluginConfig(ns), deployment(ns))
		awaitRollback()
	})

	It("still gets its list back when the last good ReplicaSet is gone", func() {
		remove(&appsv1.ReplicaSet{ObjectMeta: named(ns, appName+"-good")})
		runPod(ns, "bad", podCrashed)
		awaitStatus(rm, failed)
		Eventually(pluginName).Should(Equal("acme/good"))
	})

	It("is tried again after a while, as one failure with one Event", func() {
		fail := func(hash string) {
			pod := runPod(ns, hash, podCrashed)
			Eventually(pluginName).Should(Equal("acme/good"))
			remove(pod)
		}
		fail("bad")
		Eventually(pluginName, "90s").Should(Equal("acme/bad"))
		Eventually(func() string { return container(ns).Image }).Should(HaveSuffix(":v1.10.1"))
		awaitStatus(rm, failed, HaveField("Rollback.RetryAt", BeNil()))

		fail("again")
		awaitStatus(rm, HaveField("Rollback.Failures", BeEquivalentTo(2)))
		var failures []string
		Expect(events(ns)).To(ContainElement(HavePrefix("Warning ChangeFailed"), &failures))
		Expect(failures).To(ConsistOf(ContainSubstring("cannot download")))
		Eventually(metric).WithArguments("rolloutmanager_failed_changes_total", "namespace="+ns).Should(Equal(1.0))
		Eventually(metric).WithArguments("rolloutmanager_phase", "namespace="+ns, "phase=Failure", "reason=ChangeFailed").
			Should(Equal(1.0))
	})

	DescribeTable("is taken back even if the next edit cannot be applied",
		func(next string) {
			setSpec(rm, next)
			awaitFailure(rm, "InvalidSpec")
			pod := runPod(ns, "bad", podCrashed)
			Eventually(pluginName).Should(Equal("acme/good"))
			Expect(get(deployment(ns)).Spec.Template).To(Equal(goodTemplate))
			settle()

			remove(pod)
			reconfigure(rm, "{}")
			Expect(get(pluginConfig(ns)).Data).To(BeEmpty())
		},
		Entry("because it is refused", "{image: Not An Image}"),
		Entry("because it is held back",
			"{trustedCA: {name: absent}, plugins: {metric: [{name: acme/bad, location: 'file:///bad'}]}}"),
	)

	It("is not taken back once it has served, even if the next edit was refused before that", func() {
		setSpec(rm, "{image: Not An Image}")
		awaitFailure(rm, "InvalidSpec")
		pod := runPod(ns, "bad", podReady)
		serveUntil(admin, rm, HaveField("Probation", ConsistOf(HaveField("ReplicaSet", appName+"-bad"))))

		pod.Status = parse[corev1.PodStatus](podCrashed)
		Expect(admin.Status().Update(ctx, pod)).To(Succeed())
		setReplicas(ns, 0)
		awaitStatus(rm, haveController(v1alpha1.PhasePending))
		settle()
		Expect(pluginName()).To(Equal("acme/bad"))
	})

	It("still gets its list back when a policy forbids the old template", func() {
		interceptDeployments(ns, func(d *appsv1.Deployment) error {
			if d.Name == appName && !strings.HasSuffix(d.Spec.Template.Spec.Containers[0].Image, ":v1.10.1") {
				return errors.New("only v1.10.1 is approved")
			}
			return nil
		})
		runPod(ns, "bad", podCrashed)
		Eventually(pluginName).Should(Equal("acme/good"))
	})

	It("is tried again at once when the spec changes", func() {
		pod := runPod(ns, "bad", podCrashed)
		awaitRollback()
		remove(pod)
		reconfigure(rm, "{plugins: {metric: [{name: acme/fixed, location: 'file:///fixed'}]}}")
		Expect(pluginName()).To(Equal("acme/fixed"))
		awaitStatus(rm, havePhase(v1alpha1.PhasePending), HaveField("Rollback", BeNil()))
	})
})

var _ = It("A plugin change that fails is rolled back also where a webhook rewrites the lists", func() {
	useOperator(clusterScoped)
	ns := newNamespace()
	intercept(ns, "configmaps", func(configMap *corev1.ConfigMap) error {
		for key, list := range configMap.Data {
			configMap.Data[key] = strings.ReplaceAll(list, "file:///origin/", "file:///mirror/")
		}
		return nil
	})
	location := func() string { return plugins(ns, metricKey)[0]["location"] }
	rm := install(ns, "{plugins: {metric: [{name: acme/p, location: 'file:///origin/good'}]}}")
	runPod(ns, "good", podReady)
	makeAvailable(rm)
	awaitStatus(rm,
		HaveField("LastGood", HaveValue(HaveField("Plugins", HaveKeyWithValue(metricKey, ContainSubstring("origin/good"))))))

	reconfigure(rm, "{plugins: {metric: [{name: acme/p, location: 'file:///origin/bad'}]}}")
	Expect(location()).To(Equal("file:///mirror/bad"))
	runPod(ns, "bad", podCrashed)
	Eventually(location).Should(Equal("file:///mirror/good"))
	awaitStatus(rm, haveCondition("Ready", metav1.ConditionFalse, "ChangeFailed"))
	settle()
})

var _ = It("A plugin change that fails is rolled back also if it comes with the takeover of an orphan", func() {
	useOperator(clusterScoped)
	ns := newNamespace()
	first := install(ns, "{deletionPolicy: Orphan, plugins: {metric: [{name: acme/good, location: 'file:///good'}]}}")
	makeAvailable(first)
	awaitStatus(first, HaveField("DeletionPolicy", v1alpha1.DeletionPolicyOrphan))
	remove(first)

	install(ns, "{plugins: {metric: [{name: acme/bad, location: 'file:///bad'}]}}")
	runPod(ns, "bad", podCrashed)
	Eventually(plugins).WithArguments(ns, metricKey).Should(ConsistOf(HaveKeyWithValue("name", "acme/good")))
})
