package controllers_test

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

var _ = Describe("A RolloutTrigger", func() {
	var ns string
	var web *unstructured.Unstructured
	inShop(&ns, &web)

	ownedBy := func(owner *unstructured.Unstructured, kind, name, rest string) *unstructured.Unstructured {
		GinkgoHelper()
		object := create(
			manifest(`{apiVersion: argoproj.io/v1alpha1, kind: %s, metadata: {namespace: %s, name: %s, annotations: {%s: "1"},
			ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: %s, name: %s, uid: %s}]}, %s}`,
				kind, ns, name, annotationRevision, owner.GetKind(), owner.GetName(), owner.GetUID(), rest))
		DeferCleanup(remove, object)
		return object
	}

	It("runs once for each result of a step's analyses, also that of an Experiment's", func() {
		key := armTrigger(ns, "audit", "dependencies: [{name: bad, rollout: web, event: AnalysisFailed}, "+
			"{name: unsure, rollout: web, event: AnalysisInconclusive}], when: bad || unsure, actions: [{name: note, "+createJob+
			"}]")
		const ended = "spec: {metrics: [{name: m, provider: {}}]}, status: {phase: %s}"
		ownedBy(web, "AnalysisRun", "good", fmt.Sprintf(ended, "Successful"))
		ownedBy(web, "AnalysisRun", "bad", fmt.Sprintf(ended, "Failed"))
		awaitTrigger(key, haveRuns("Succeeded"))
		ownedBy(web, "AnalysisRun", "broken", fmt.Sprintf(ended, "Error"))
		ownedBy(ownedBy(web, "Experiment", "trial", "spec: {templates: []}"), "AnalysisRun", "trial",
			fmt.Sprintf(ended, "Inconclusive"))
		awaitTrigger(key, haveRuns("Succeeded", "Succeeded"))
		settle()
		awaitTrigger(key, haveRuns("Succeeded", "Succeeded"))
	})

	It("takes a pause by hand as Paused, and can resume and restart", func() {
		setBotRights(ns, rule("argoproj.io", "rollouts", "patch"))
		key := armTrigger(ns, "undo",
			onPause+", actions: [{name: resume, rollout: Resume}, {name: restart, rollout: Restart}]")
		patch(web, "spec: {paused: true}")
		observeRollout(web, "{phase: Paused}")
		awaitTrigger(key, haveRuns("Succeeded"))
		Expect(get(web).Object["spec"]).To(And(HaveKeyWithValue("paused", false), HaveKey("restartAt")))
	})

	It("reads the images of a workloadRef, the Rollout, and what an earlier action created", func() {
		create(
			manifest(
				"{apiVersion: v1, kind: PodTemplate, metadata: {namespace: %s, name: api}, "+
					"template: {spec: {containers: [{name: a, image: 'api:1'}]}}}", ns))
		api := createRollout(ns, "api",
			"{metadata: {labels: {team: a}}, spec: {template: null, workloadRef: {apiVersion: v1, "+
				"kind: PodTemplate, name: api}}}")
		setBotRights(ns, rule("", "configmaps", "create get"))
		key := armTrigger(ns, "note", `dependencies: [{name: new, rollout: api, event: Progressing}], actions: [
			{name: first, create: {resource: {apiVersion: v1, kind: ConfigMap,
			data: {a: "${{ event.images[0] }} of ${{ rollout.metadata.labels.team }}"}}}},
			{name: second, create: {resource: {apiVersion: v1, kind: ConfigMap, data: {b: "${{ actions.first.data.a }}"}}}}]`)
		progressRollout(api)
		second := awaitTrigger(key, haveRuns("Succeeded")).Runs[0].Actions[1].Object
		Expect(get(&corev1.ConfigMap{ObjectMeta: named(ns, second.Name)}).Data).To(HaveKeyWithValue("b", "api:1 of a"))
	})

	It("times out, deletes the object before each next step, and is then held by suspendOnFailure", func() {
		actions := recordActions(ns)
		key := armTrigger(ns, "gate", onPause+", suspendOnFailure: true, actions: [{name: test, "+createJob+
			", wait: {timeout: 100ms}, retry: {limit: 1, backoff: 50ms}}]")
		pauseNextRevision(web)
		awaitTrigger(key, haveFailedWith("timed out after 100ms"),
			haveCondition("Ready", metav1.ConditionFalse, "SuspendedOnFailure"))
		pauseNextRevision(web)
		settle()
		Expect(jobsIn(ns)).To(BeEmpty())
		Expect(slices.DeleteFunc(actions(), func(line string) bool { return strings.HasPrefix(line, "watch") })).
			To(HaveExactElements("create jobs: 201", "delete jobs: 200", "create jobs: 201", "delete jobs: 200"))

		patch(key, "spec: {actions: [{name: go, rollout: Promote}]}")
		awaitTrigger(key, beArmed(), haveRuns("Succeeded", "Failed"))
	})

	It("tells the Rollout who aborted it, with the exit code of the Job's own pod", func() {
		key := armTrigger(ns, "gate", gateOnPause)
		pauseNextRevision(web)
		job := awaitJob(ns)
		for name, labels := range map[string]map[string]string{"own": job.Spec.Template.Labels, "another": nil} {
			pod := &corev1.Pod{ObjectMeta: named(ns, name), Spec: job.Spec.Template.Spec}
			pod.Labels, pod.Spec.ServiceAccountName = labels, botName
			create(pod).Status = parse[corev1.PodStatus](`{phase: Failed, containerStatuses: [{name: t,
				state: {terminated: {exitCode: 3, message: ` + name + ` database is down}}}]}`)
			Expect(admin.Status().Update(ctx, pod)).To(Succeed())
		}
		endJob(job, batchv1.JobFailed)

		const why = "container t exited with code 3: own database is down"
		awaitTrigger(key, haveFailedWith(why))
		Eventually(eventsOn).WithArguments(ns, "RolloutTrigger").
			Should(ContainElement(And(HavePrefix("Warning RunFailed"), ContainSubstring(why))))
		Eventually(eventsOn).WithArguments(ns, "Rollout").Should(ConsistOf(
			And(HavePrefix("Warning TriggerAbort: RolloutTrigger gate applied Abort to revision 2"), ContainSubstring(why))))
	})

	It("says that a Rollout is missing, until it is there", func() {
		key := armTrigger(ns, "gate", strings.Replace(gateOnPause, "web", "wbe", 1))
		awaitTrigger(key, haveCondition("Matching", metav1.ConditionFalse, "RolloutNotFound"))
		Eventually(eventsOn).WithArguments(ns, "RolloutTrigger").
			Should(ConsistOf(HavePrefix("Warning RolloutNotFound: the namespace has no Rollout wbe")))
		wbe := createRollout(ns, "wbe")
		awaitTrigger(key, haveCondition("Matching", metav1.ConditionTrue, "Success"))

		patch(wbe, "spec: {strategy: {canary: {steps: [{pause: {duration: 1m}}]}}}")
		awaitTrigger(key, haveCondition("Matching", metav1.ConditionFalse, "PauseHasDuration"))
	})

	It("runs once for each new value of run-now, but not for one that it was created with", func() {
		pauseNextRevision(web)
		first := triggerManifest(ns, "again", jobOnPause)
		first.SetAnnotations(map[string]string{v1alpha1.AnnotationRunNow: "from a backup"})
		create(first)
		key := triggerKey(ns, "again")
		awaitTrigger(key, beArmed())
		settle()
		Expect(jobsIn(ns)).To(BeEmpty())

		patch(key, "metadata: {annotations: {rolloutmanager.argoproj.io/run-now: a}}")
		awaitTrigger(key, haveRuns("Succeeded"))
		whileDown(func() { patch(key, "metadata: {annotations: {rolloutmanager.argoproj.io/run-now: b}}") })
		awaitTrigger(key, haveRuns("Succeeded", "Succeeded"))
		settle()
		Expect(jobsIn(ns)).To(HaveLen(2))
	})

	It("fails a wait whose object is deleted", func() {
		key := armTrigger(ns, "gate", gateOnPause)
		pauseNextRevision(web)
		removeJob(awaitJob(ns))
		awaitTrigger(key, haveFailedWith("deleted before its result was seen"))
	})

	It("keeps 20 runs, and deletes the objects of those before as its account", func() {
		key, actions := armTrigger(ns, "many", jobOnPause), recordActions(ns)
		for i := range 22 {
			pauseNextRevision(web)
			awaitTrigger(key, HaveField("Succeeded", BeEquivalentTo(i+1)))
		}
		runs := awaitTrigger(key, HaveField("Runs", HaveLen(20)), HaveField("Memory.Expired", BeEmpty())).Runs
		Expect([]int64{runs[0].Revision, runs[19].Revision}).To(Equal([]int64{23, 4}))
		var kept []any
		for _, run := range runs {
			kept = append(kept, HaveField("UID", run.Actions[0].Object.UID))
		}
		Expect(jobsIn(ns)).To(ConsistOf(kept...))
		Expect(actions()).To(ContainElement("delete jobs: 200"))
	})

	It("tells of each run in Events, also of two that start at once", func() {
		api := createRollout(ns, "api")
		key := armTrigger(ns, "gate",
			"dependencies: [{name: paused, selector: {}, event: Paused}], actions: [{name: test, "+createJob+", wait: {}}]")
		patch(key, "spec: {suspend: true}")
		awaitTrigger(key, haveCondition("Ready", metav1.ConditionTrue, "Suspended"))
		pauseNextRevision(web)
		pauseNextRevision(api)
		settle()
		patch(key, "spec: {suspend: false}")
		Eventually(jobsIn).WithArguments(ns).Should(HaveLen(2))
		jobs := jobsIn(ns)
		endJob(&jobs[0], batchv1.JobComplete)
		endJob(&jobs[1], batchv1.JobFailed)

		Eventually(eventsOn).WithArguments(ns, "RolloutTrigger").Should(ConsistOf(
			MatchRegexp(`^Normal RunStarted: Run \w+ for revision 2 of web `),
			MatchRegexp(`^Normal RunStarted: Run \w+ for revision 2 of api `),
			HavePrefix("Normal RunSucceeded"), MatchRegexp(`^Warning RunFailed: .*as the spec says`)))
	})

	It("makes runs over the rate limit wait, and has metrics for as long as it exists", func() {
		key := armTrigger(ns, "slow", jobOnPause+", rateLimit: {runs: 1, per: 1h}")
		pauseNextRevision(web)
		awaitTrigger(key, haveRuns("Succeeded"))
		pauseRollout(web, 3)
		series := func() []float64 {
			of := "namespace=" + ns
			return []float64{
				metric("rolloutmanager_trigger_ready", of, "name=slow", "reason=Success"),
				metric("rolloutmanager_trigger_runs_total", of, "name=slow", "phase=Succeeded"),
				metric("rolloutmanager_trigger_waiting_runs", of, "name=slow"),
			}
		}
		Eventually(series).Should(Equal([]float64{1, 1, 1}))
		patch(key, "spec: {rateLimit: {per: 500ms}}")
		Eventually(series).Should(Equal([]float64{1, 2, 0}))

		remove(key)
		Eventually(httpGet).WithArguments(operator.MetricsURL + "/metrics").ShouldNot(ContainSubstring(`namespace=%q`, ns))
	})
})
