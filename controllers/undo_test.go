package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A change that starts and does not serve", func() {
	const (
		good = "{version: v1.10.1, plugins: {trafficManagement: [{name: argoproj-labs/contour, location: 'file:///good'}]}}"
		bad  = `{ha: {enabled: true}, rbac: {providers: []}, controllerResources: {limits: {memory: 64Mi}},
			plugins: {trafficManagement: [{name: solo-io/glooplatform, location: 'file:///bad'}]}}`
	)
	// configuration is all that a rollback puts back.
	type configuration struct {
		Deployment, Plugins, Rules, ExtraRules any
	}
	var (
		ns     string
		rm     *v1alpha1.RolloutManager
		before configuration
		badPod *corev1.Pod
	)
	live := func() configuration {
		return configuration{
			get(deployment(ns)).Spec, get(pluginConfig(ns)).Data, get(clusterRole()).Rules, get(extra(clusterRole())).Rules,
		}
	}
	failed := haveCondition("Ready", metav1.ConditionFalse, "ChangeFailed")

	// makeBadChange returns once the new pod has replaced the old one, and leads.
	makeBadChange := func() {
		GinkgoHelper()
		ns = newNamespace()
		rm = install(ns, good)
		makeAvailable(rm)
		before = live()
		old := leaderOf(rm)
		reconfigure(rm, bad)
		Expect(live().Rules).NotTo(Equal(before.Rules))
		badPod = runPod(ns, "bad", podReady)
		remove(old)
		takeLease(badPod)
		awaitStatus(rm, HaveField("Leader", badPod.Name))
	}
	runOutOfMemory := func() { endContainer(badPod, corev1.PodRunning, "OOMKilled", 137) }

	BeforeEach(func() { useOperator(clusterScoped) })

	It("is undone after a minute: template, replicas, version, plugins and rights, until the spec changes", func() {
		makeBadChange()
		awaitStatus(rm, notBeServing("NotReconciling"), HaveField("Rollback", BeNil()))
		awaitStatus(rm, failed, haveMessage("leads but does not reconcile"), HaveField("Rollback.Final", true))
		Eventually(live).Should(Equal(before))

		serveUntil(admin, rm, failed, beServing(), haveController(v1alpha1.PhaseAvailable), HaveField("Version", "v1.10.1"))
		awaitAbsent(testenv.Probe(ns))
		settle()
		writes := recordOnly(testenv.Request.IsWrite)
		restartOperator()
		Expect(writes()).To(BeEmpty())

		reconfigure(rm, "{}")
		serveUntil(admin, rm, havePhase(v1alpha1.PhaseAvailable), HaveField("Rollback", BeNil()))
	})

	It("never becomes the last good one, though it serves before it is killed for its memory", func() {
		makeBadChange()
		lastGood := awaitStatus(rm).LastGood
		answerProbe(ns)
		awaitStatus(rm, beServing(), HaveField("Probation", HaveLen(1)), HaveField("LastGood", lastGood))
		runOutOfMemory()
		awaitStatus(rm, failed, haveMessage("OOMKilled at its memory limit of 64Mi"),
			HaveField("Probation", BeEmpty()), HaveField("LastGood", lastGood))
		Eventually(live).Should(Equal(before))
	})

	It("is undone even if the next edit is refused", func() {
		makeBadChange()
		setSpec(rm, "{image: Not An Image}")
		awaitFailure(rm, "InvalidSpec")
		runOutOfMemory()
		Eventually(live).Should(HaveField("Plugins", before.Plugins))
		Expect(get(deployment(ns)).Spec.Template.Spec.Containers[0].Image).To(HaveSuffix(":v1.10.1"))
	})

	It("is undone wherever the operator crashes", func() {
		Expect(killAtEveryWrite(crashScenario{
			// The probe's writes and the Events come in no fixed number.
			counts: func(r testenv.Request) bool { return r.Resource != "events" && r.Resource != "analysisruns" },
			prepare: func() {
				resetCluster()
				makeBadChange()
			},
			begin:    runOutOfMemory,
			finished: func() bool { return container(ns).Image == defaultRepository+":v1.10.1" },
			verify: func() {
				awaitStatus(rm, failed, haveMessage("OOMKilled"))
				Expect(live()).To(Equal(before))
			},
		})).To(BeNumerically(">=", 6), "the Lease, the decision, two roles, the template and the plugins")
	})
})

var _ = It("A cluster-wide controller keeps its ClusterRole until a namespace-scoped one serves", func() {
	useOperator(clusterScoped)
	ns := newNamespace()
	rm := install(ns, "{}")
	makeAvailable(rm)
	old := leaderOf(rm)
	useOperator(namespaceScoped)
	reconfigure(rm, tenant)
	confined := runPod(ns, "confined", podReady)
	remove(old)
	settle()
	get(clusterRoleBinding())

	takeLease(confined)
	answerProbe(ns)
	awaitAbsent(clusterRoleBinding(), clusterRole())
})
