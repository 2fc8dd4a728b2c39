package controllers_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	authorizationv1 "k8s.io/api/authorization/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	botName = "release-bot"

	// Parts of a trigger's spec.
	onPause   = "dependencies: [{name: paused, rollout: web, event: Paused}]"
	createJob = "create: {resource: {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {restartPolicy: Never, " +
		"containers: [{name: t, image: t}]}}}}}"
	jobOnPause  = onPause + ", actions: [{name: test, " + createJob + "}]"
	gateOnPause = onPause + ", actions: [{name: test, " + createJob +
		", wait: {}}, {name: go, rollout: Promote}], onFailure: [{name: stop, rollout: Abort}]"
)

func botAccount(ns string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: named(ns, botName)}
}

func botUser(ns string) string { return "system:serviceaccount:" + ns + ":" + botName }

// newShop makes a namespace with the sample account and the released Rollout "web".
func newShop() (ns string, web *unstructured.Unstructured) {
	GinkgoHelper()
	ns = newNamespace()
	Expect(cluster.CreateSample(ctx, ns, testenv.TriggerAccount)).To(Succeed())
	awaitBotMay(ns, rule("batch", "jobs", "create"))
	return ns, createRollout(ns, "web")
}

// setBotRights replaces the account's rules. It sees them in force by a right that only this version has.
func setBotRights(ns string, rules ...rbacv1.PolicyRule) {
	GinkgoHelper()
	var marker rbacv1.PolicyRule
	edit(&rbacv1.Role{ObjectMeta: named(ns, botName)}, func(role *rbacv1.Role) {
		marker = rule("example.test", "version-"+role.ResourceVersion, "get")
		role.Rules = append([]rbacv1.PolicyRule{marker}, rules...)
	})
	awaitBotMay(ns, marker)
}

func awaitBotMay(ns string, right rbacv1.PolicyRule) {
	GinkgoHelper()
	Expect(cluster.Grant(ctx, botUser(ns), authorizationv1.ResourceAttributes{
		Namespace: ns, Group: right.APIGroups[0], Resource: right.Resources[0], Verb: right.Verbs[0],
	})).To(Succeed())
}

func triggerManifest(ns, name, fields string) *unstructured.Unstructured {
	GinkgoHelper()
	return manifest(
		"{apiVersion: argoproj.io/v1alpha1, kind: RolloutTrigger, metadata: {namespace: %s, name: %s}, "+
			"spec: {serviceAccountName: %s, %s}}",
		ns, name, botName, fields)
}

// triggerKey names a trigger, which is deleted after the spec.
func triggerKey(ns, name string) *v1alpha1.RolloutTrigger {
	key := &v1alpha1.RolloutTrigger{ObjectMeta: named(ns, name)}
	DeferCleanup(remove, key)
	return key
}

func submitTrigger(ns, name, fields string) *v1alpha1.RolloutTrigger {
	GinkgoHelper()
	create(triggerManifest(ns, name, fields))
	return triggerKey(ns, name)
}

// armTrigger returns once the trigger has had its first look at the Rollouts.
func armTrigger(ns, name, fields string) *v1alpha1.RolloutTrigger {
	GinkgoHelper()
	key := submitTrigger(ns, name, fields)
	awaitTrigger(key, beArmed())
	return key
}

func beArmed() gomegatypes.GomegaMatcher {
	return haveCondition("Ready", metav1.ConditionTrue, "Success")
}

func lackRight(right string) gomegatypes.GomegaMatcher {
	return And(haveCondition("Ready", metav1.ConditionFalse, "AccountLacksRights"),
		HaveField("Conditions", ContainElement(HaveField("Message", ContainSubstring("may not "+right+", which")))))
}

// eventsOn describes the Events on the objects of one kind.
func eventsOn(ns, kind string) []string {
	GinkgoHelper()
	list := &eventsv1.EventList{}
	Expect(admin.List(ctx, list, client.InNamespace(ns), client.MatchingFields{"regarding.kind": kind})).To(Succeed())
	return describeEvents(list.Items)
}

// awaitTrigger waits for a status that is about the present spec.
func awaitTrigger(
	key *v1alpha1.RolloutTrigger, wanted ...gomegatypes.GomegaMatcher,
) (status v1alpha1.RolloutTriggerStatus) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		current := get(key)
		status = current.Status
		g.Expect(status).To(And(HaveField("ObservedGeneration", current.Generation), And(wanted...)))
	}).Should(Succeed())
	return status
}

// haveRuns matches the whole history, newest first.
func haveRuns(phases ...v1alpha1.TriggerPhase) gomegatypes.GomegaMatcher {
	var runs []any
	for _, phase := range phases {
		runs = append(runs, HaveField("Phase", phase))
	}
	return HaveField("Runs", HaveExactElements(runs...))
}

func haveFailedWith(parts ...string) gomegatypes.GomegaMatcher {
	matchers := []gomegatypes.GomegaMatcher{haveRuns("Failed")}
	for _, part := range parts {
		matchers = append(matchers, HaveField("Runs", HaveEach(HaveField("Message", ContainSubstring(part)))))
	}
	return And(matchers...)
}

// pauseNextRevision takes a Rollout to the first pause of a new revision.
func pauseNextRevision(r *unstructured.Unstructured) {
	GinkgoHelper()
	progressRollout(r)
	pauseRollout(r, 1)
}

func hasOpenPause(r *unstructured.Unstructured) bool {
	GinkgoHelper()
	return len(fieldOf[[]any](get(r), "status", "pauseConditions")) > 0
}

func jobsIn(ns string) []batchv1.Job {
	GinkgoHelper()
	var jobs batchv1.JobList
	Expect(admin.List(ctx, &jobs, client.InNamespace(ns))).To(Succeed())
	return jobs.Items
}

// awaitJob returns the one Job that has no result yet.
func awaitJob(ns string) *batchv1.Job {
	GinkgoHelper()
	var job batchv1.Job
	Eventually(jobsIn).WithArguments(ns).Should(ContainElement(HaveField("Status.Conditions", BeEmpty()), &job))
	return &job
}

// endJob plays the Job controller. result is Complete or Failed.
func endJob(job *batchv1.Job, result batchv1.JobConditionType) {
	GinkgoHelper()
	job, now, first := get(job), metav1.Now(), batchv1.JobFailureTarget
	job.Status.StartTime = &now
	if result == batchv1.JobComplete {
		job.Status.CompletionTime, first = &now, batchv1.JobSuccessCriteriaMet
	}
	for _, kind := range []batchv1.JobConditionType{first, result} {
		job.Status.Conditions = append(job.Status.Conditions,
			batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue, Message: "as the spec says"})
	}
	Expect(admin.Status().Update(ctx, job)).To(Succeed())
}

// removeJob leaves no finalizer for the garbage collector, as a Job's deletion does by default.
func removeJob(job *batchv1.Job) {
	GinkgoHelper()
	Expect(admin.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground))).To(Succeed())
}

// isReview reports whether a request only asks about a right. The API server counts that as a write.
func isReview(r testenv.Request) bool { return r.Resource == "selfsubjectaccessreviews" }

// recordActions lists the requests that were made as a namespace's account, as "verb resource: code".
func recordActions(ns string) func() []string {
	requests := recordOnly(func(r testenv.Request) bool { return r.As == botUser(ns) && !isReview(r) })
	return func() (lines []string) {
		for _, r := range requests() {
			lines = append(lines,
				fmt.Sprintf("%s %s: %d", r.Verb, strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/"), r.Code))
		}
		return lines
	}
}

// inShop gives each spec of a container a running operator and a new shop.
func inShop(ns *string, web **unstructured.Unstructured) {
	BeforeEach(func() {
		useOperator(clusterScoped)
		*ns, *web = newShop()
	})
}
