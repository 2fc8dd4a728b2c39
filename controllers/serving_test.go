package controllers_test

import (
	"context"
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func beServing() OmegaMatcher { return haveCondition("Serving", metav1.ConditionTrue, "Success") }

func notBeServing(reason string) OmegaMatcher {
	return And(haveCondition("Serving", metav1.ConditionFalse, reason), Not(haveController(v1alpha1.PhaseAvailable)),
		Not(havePhase(v1alpha1.PhaseAvailable)))
}

func renewLease(ns string, seconds int32) {
	GinkgoHelper()
	edit(testenv.ControllerLease(ns), func(l *coordinationv1.Lease) {
		l.Spec.LeaseDurationSeconds, l.Spec.RenewTime = &seconds, new(metav1.NowMicro())
	})
}

var _ = Describe("The condition Serving", func() {
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	// installWithReadyPod leaves the election and the probe to the spec.
	installWithReadyPod := func(spec string) (*v1alpha1.RolloutManager, *corev1.Pod) {
		GinkgoHelper()
		rm := install(ns, spec)
		pod := runPod(ns, "first", podReady)
		setReplicas(ns, 1)
		return rm, pod
	}

	It("needs a leader that answers a probe, which is made once and then removed", func() {
		rm, pod := installWithReadyPod("{instanceID: blue}")
		awaitStatus(rm, notBeServing("NoLeader"), haveMessage("waiting for a pod to lead"))

		takeLease(pod)
		awaitStatus(rm, notBeServing("NotReconciling"), HaveField("Leader", pod.Name), HaveField("LastGood", BeNil()))
		Expect(get(testenv.Probe(ns))).To(And(haveLabel("argo-rollouts.argoproj.io/controller-instance-id", "blue"),
			HaveField("GetOwnerReferences()", ConsistOf(HaveField("UID", pod.UID)))))

		answerProbe(ns)
		awaitStatus(rm, beServing(), havePhase(v1alpha1.PhaseAvailable), HaveField("LastGood.ReplicaSet", appName+"-first"))
		Expect(listOf("argoproj.io/v1alpha1", "AnalysisRun", client.InNamespace(ns))).To(BeEmpty())

		By("costing nothing for a renewal or a restart")
		settle()
		requests := record()
		edit(testenv.ControllerLease(ns), func(l *coordinationv1.Lease) { l.Spec.RenewTime = new(metav1.NowMicro()) })
		settle()
		Expect(requests()).To(BeEmpty())
		writes := recordOnly(testenv.Request.IsWrite)
		restartOperator()
		Expect(writes()).To(BeEmpty())
	})

	It("takes the ready pod for the leader where there is no election", func() {
		rm, pod := installWithReadyPod("{extraCommandArgs: [--leader-elect=false]}")
		answerProbe(ns)
		awaitStatus(rm, beServing(), havePhase(v1alpha1.PhaseAvailable), HaveField("Leader", pod.Name))
	})

	It("does not take an earlier leader's answer for a new one's", func() {
		rm, first := installWithReadyPod("{}")
		takeLease(first)
		awaitPresent(testenv.Probe(ns))
		var second *corev1.Pod
		whileDown(func() {
			answerProbe(ns)
			second = runPod(ns, "first", podReady)
			takeLease(second)
		})
		awaitStatus(rm, notBeServing("NotReconciling"), HaveField("Leader", second.Name))
		Expect(get(testenv.Probe(ns)).Object).NotTo(HaveKey("status"))
	})

	It("is not proven while a controller that is being adopted could answer", func() {
		theirs := create(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: ns, Name: "helm", Labels: map[string]string{"app.kubernetes.io/name": appName},
			},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: appName, Image: "argo:v1.9.1"}}},
		})
		theirs.Status = testenv.ReadyPod
		Expect(admin.Status().Update(ctx, theirs)).To(Succeed())
		rm, pod := installWithReadyPod("{adopt: true, env: [{name: POD_NAMESPACE, value: elsewhere}]}")
		awaitStatus(rm, HaveField("Leader", pod.Name))
		settle()
		awaitAbsent(testenv.Probe(ns))

		remove(theirs)
		awaitPresent(testenv.Probe(ns))
	})

	It("is false within a minute of a leader's last renewal, and true again once it is seen to work", func() {
		rm := install(ns, "{}")
		makeAvailable(rm)
		renewLease(ns, 1)
		By("staying true for as long as a handover takes")
		awaitStatus(rm, beServing(), havePhase(v1alpha1.PhaseAvailable), HaveField("Leader", ""))
		awaitStatus(rm, notBeServing("NoLeader"), haveCondition("Ready", metav1.ConditionFalse, "NoLeader"))
		Eventually(events).WithArguments(ns).Should(ContainElement(HavePrefix("Warning NoLeader")))
		Eventually(metric).WithArguments("rolloutmanager_controller_available", "namespace="+ns).Should(BeZero())

		renewLease(ns, 3600)
		answerProbe(ns)
		awaitStatus(rm, beServing(), havePhase(v1alpha1.PhaseAvailable))
	})

	It("does not blame the leader for a watch that has fallen behind", func() {
		lease := testenv.ControllerLease(ns)
		watching, stopWatching := context.WithCancel(ctx)
		finished, finish := context.WithCancel(ctx)
		defer finish()
		defer stopWatching()
		stalled, reading, renewed := make(chan struct{}, 10), make(chan struct{}, 10), make(chan struct{})
		rm := install(ns, "{}")
		makeAvailable(rm)
		leader := leaderOf(rm)
		useProxy(clusterScoped).SetHook(func(call *testenv.Call) {
			switch {
			case call.Name != lease.Name:
				call.Pass()
			case call.Verb == "watch" && watching.Err() == nil:
				call.PassWatchUntil(watching)
			case call.Verb == "watch":
				stalled <- struct{}{}
				<-finished.Done()
			case call.Verb == "get":
				reading <- struct{}{}
				select {
				case <-renewed:
				case <-finished.Done():
				}
				call.Pass()
			default:
				call.Pass()
			}
		})
		restartOperator()
		before := versions(rm)

		renewLease(ns, 2)
		Eventually(reading).Should(Receive())
		stopWatching()
		Eventually(stalled).Should(Receive())
		renewLease(ns, 3600)
		close(renewed)
		settle()
		awaitStatus(rm, beServing(), HaveField("Leader", leader.Name))
		Expect(versions(rm)).To(Equal(before))
	})

	It("is unknown where the probe is refused, which does not hold up Ready", func() {
		intercept(ns, "analysisruns", func(*unstructured.Unstructured) error { return errors.New("no analysis here") })
		rm, pod := installWithReadyPod("{}")
		takeLease(pod)
		awaitStatus(rm, haveCondition("Serving", metav1.ConditionUnknown, "ProbeFailed"), havePhase(v1alpha1.PhaseAvailable),
			HaveField("Conditions", ContainElement(HaveField("Message", ContainSubstring("no analysis here")))))
	})

	It("leaves alone a user's AnalysisRun that has the probe's name", func() {
		theirs := testenv.Probe(ns)
		testenv.Merge(theirs, "{spec: {metrics: [{name: m, provider: {}}]}, status: {phase: Running}}")
		before := versions(create(theirs))
		rm, pod := installWithReadyPod("{}")
		takeLease(pod)
		awaitStatus(rm, haveCondition("Serving", metav1.ConditionUnknown, "ProbeFailed"))
		Expect(versions(theirs)).To(Equal(before))
	})

	It("says Crashing, with the cause, also between the exits", func() {
		rm := install(ns, "{}")
		makeAvailable(rm)
		pod := leaderOf(rm)
		for exits := range 2 {
			endContainer(pod, corev1.PodRunning, "Error", 3)
			awaitStatus(rm, HaveField("Leadership.Exits", HaveValue(HaveField("Count", BeEquivalentTo(exits+1)))))
			restartContainer(pod)
			serveUntil(admin, rm)
		}
		awaitStatus(rm, notBeServing("Crashing"), havePhase(v1alpha1.PhaseFailure), haveMessage("exits with code 3"))
	})

	It("comes with the version that really runs, also while suspended", func() {
		rm := install(ns, "{}")
		makeAvailable(rm)
		reconfigure(rm, "{suspend: true}")
		patch(deployment(ns), "spec: {template: {spec: {containers: [{name: argo-rollouts, image: 'argo:v1.9.1'}]}}}")
		takeLease(runPod(ns, "by-hand", podReady))
		answerProbe(ns)
		awaitStatus(rm, beServing(), HaveField("Version", "v1.9.1"), HaveField("Image", "argo:v1.9.1"))
	})
})

var _ = Describe("The leader's Lease", func() {
	var (
		ns     string
		rm     *v1alpha1.RolloutManager
		leader *corev1.Pod
	)

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
		rm = install(ns, "{}")
		makeAvailable(rm)
		leader = leaderOf(rm)
	})

	It("is freed once the container has ended, even if the pod is gone by then", func() {
		proxy := useProxy(clusterScoped)
		settle()
		// A write that hangs keeps the reconcile busy until both events are in.
		busy, release := make(chan struct{}, 1), make(chan struct{})
		proxy.SetHook(func(call *testenv.Call) {
			if call.IsWrite() && call.Resource == "services" {
				busy <- struct{}{}
				<-release
			}
			call.Pass()
		})
		remove(metricsService(ns))
		Eventually(busy).Should(Receive())
		endContainer(leader, corev1.PodSucceeded, "Completed", 0)
		remove(leader)
		close(release)
		Eventually(leaseHolder).WithArguments(ns).Should(BeEmpty())
	})

	It("is freed after a crash, but not from under the container that follows", func() {
		endContainer(leader, corev1.PodRunning, "Error", 1)
		Eventually(leaseHolder).WithArguments(ns).Should(BeEmpty())
		restartContainer(leader)
		serveUntil(admin, rm, beServing())
		settle()
		Expect(leaseHolder(ns)).To(HavePrefix(leader.Name))
	})

	DescribeTable("is left alone while its holder may still run, or nothing may be written",
		func(happen func()) {
			happen()
			awaitStatus(rm, HaveField("Leader", ""))
			settle()
			Expect(leaseHolder(ns)).To(HavePrefix(leader.Name))
		},
		Entry("a pod deleted by force", func() { remove(leader) }),
		Entry("a pod that is marked as failed along with its node", func() {
			editContainer(leader, corev1.PodFailed, corev1.ConditionFalse, func(container *corev1.ContainerStatus) {
				container.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(time.Now())}
			})
		}),
		Entry("a suspended install", func() {
			reconfigure(rm, "{suspend: true}")
			endContainer(leader, corev1.PodSucceeded, "Completed", 0)
		}),
	)
})
