package controllers_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A RolloutTrigger's account", func() {
	var ns string
	var web *unstructured.Unstructured
	inShop(&ns, &web)

	consent := func(value string) {
		GinkgoHelper()
		patch(botAccount(ns), fmt.Sprintf("metadata: {annotations: {rolloutmanager.argoproj.io/allow-triggers: %s}}", value))
	}
	notAllowed := haveCondition("Ready", metav1.ConditionFalse, "AccountNotAllowed")
	mayPromote := rule("argoproj.io", "rollouts/status", "patch")

	It("must exist and agree, and a state that still holds then starts its run", func() {
		actions := recordActions(ns)
		remove(botAccount(ns))
		gate := submitTrigger(ns, "gate", gateOnPause)
		awaitTrigger(gate, notAllowed)
		create(botAccount(ns))
		consent("'yes'")
		pauseNextRevision(web)
		settle()
		awaitTrigger(gate, notAllowed, HaveField("Runs", BeEmpty()))
		Expect(actions()).To(BeEmpty())

		consent("'true'")
		awaitTrigger(gate, beArmed(), haveRuns("Running"))
	})

	It("stops a run under way by withdrawing", func() {
		gate := armTrigger(ns, "gate", gateOnPause)
		pauseNextRevision(web)
		job := awaitJob(ns)
		consent("null")
		awaitTrigger(gate, notAllowed)
		endJob(job, batchv1.JobComplete)
		settle()
		Expect(hasOpenPause(web)).To(BeTrue())

		consent("'true'")
		awaitTrigger(gate, haveRuns("Succeeded"))
	})

	It("does every action, waiting included", func() {
		gate := armTrigger(ns, "gate", gateOnPause)
		actions := recordActions(ns)
		own := recordOnly(func(r testenv.Request) bool { return r.As == "" && r.Namespace == ns && r.Resource != "events" })
		pauseNextRevision(web)
		Eventually(actions).Should(ContainElement("watch jobs: 200"))
		endJob(awaitJob(ns), batchv1.JobComplete)
		awaitTrigger(gate, haveRuns("Succeeded"))

		Expect(actions()).To(HaveExactElements("create jobs: 201", "watch jobs: 200", "patch rollouts/status: 200"))
		Expect(own()).To(HaveEach(Or(
			And(HaveField("Resource", "rollouttriggers"), HaveField("Subresource", "status")),
			And(HaveField("Resource", "rollouts"), HaveField("Verb", "get")))))
	})

	It("can wait with get alone", func() {
		setBotRights(ns, rule("batch", "jobs", "create get"), mayPromote)
		gate := armTrigger(ns, "gate", gateOnPause)
		actions := recordActions(ns)
		pauseNextRevision(web)
		Eventually(actions).Should(ContainElement("get jobs: 200"))
		endJob(awaitJob(ns), batchv1.JobComplete)
		awaitTrigger(gate, haveRuns("Succeeded"))
	})

	DescribeTable("fails the action that it has no right to, though the operator has",
		func(jobVerbs, verb string, jobs int) {
			setBotRights(ns, rule("batch", "jobs", jobVerbs))
			gate := submitTrigger(ns, "gate", gateOnPause)
			awaitTrigger(gate, lackRight(verb+" jobs.batch"))
			pauseNextRevision(web)
			awaitTrigger(gate, haveFailedWith(botUser(ns), "cannot "+verb+` resource "jobs"`))
			Expect(jobsIn(ns)).To(HaveLen(jobs))
			Expect(fieldOf[bool](get(web), "status", "abort")).To(BeFalse(), "nor may it abort")
		},
		Entry("creating", "get watch", "create", 0),
		Entry("waiting", "create", "get", 1),
	)

	It("makes the trigger Ready once it has each right, if only for the Rollout of that name", func() {
		mayPromoteOnly := func(name string) {
			named := mayPromote
			named.ResourceNames = []string{name}
			setBotRights(ns, rule("batch", "jobs", "create get"), named)
		}
		mayPromoteOnly("other")
		gate := submitTrigger(ns, "gate", gateOnPause)
		awaitTrigger(gate, lackRight("patch rollouts.argoproj.io/status web"))
		mayPromoteOnly("web")
		awaitTrigger(gate, beArmed())
	})

	It("must be able to read a template's ConfigMap", func() {
		create(&corev1.ConfigMap{ObjectMeta: named(ns, "templates"), Data: map[string]string{
			"note": "apiVersion: v1\nkind: ConfigMap\ndata:\n  rollout: ${{ event.rollout }}\n",
		}})
		setBotRights(ns, rule("", "configmaps", "create"))
		note := submitTrigger(ns, "note",
			onPause+", actions: [{name: note, create: {configMapRef: {name: templates, key: note}}}]")
		awaitTrigger(note, lackRight("get configmaps templates"))
		pauseNextRevision(web)
		awaitTrigger(note, haveFailedWith(`cannot get resource "configmaps"`))

		setBotRights(ns, rule("", "configmaps", "create get"))
		pauseNextRevision(web)
		created := awaitTrigger(note, haveRuns("Succeeded", "Failed")).Runs[0].Actions[0].Object
		Expect(get(&corev1.ConfigMap{ObjectMeta: named(ns, created.Name)}).Data).
			To(Equal(map[string]string{"rollout": "web"}))
	})

	DescribeTable("is kept to its namespace, whatever its rights",
		func(resource, complaint string) {
			binding := create(&rbacv1.ClusterRoleBinding{
				ObjectMeta: named("", ns),
				RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
				Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: ns, Name: botName}},
			})
			DeferCleanup(remove, binding)
			awaitBotMay(ns, rule("", "namespaces", "create"))
			actions := recordActions(ns)
			stray := armTrigger(ns, "stray", onPause+", actions: [{name: make, create: {resource: "+resource+"}}]")
			pauseNextRevision(web)
			awaitTrigger(stray, haveFailedWith(complaint))
			Expect(actions()).To(BeEmpty())
		},
		Entry("with another namespace", "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default}}",
			"only in its own"),
		Entry("with one from an expression", `{apiVersion: v1, kind: ConfigMap, metadata: "${{ {'namespace': 'default'} }}"}`,
			"only in its own"),
		Entry("with a cluster-scoped kind", "{apiVersion: v1, kind: Namespace}", "Namespace is cluster-scoped"),
	)

	It("creates values that stay one string, whatever is in them", func() {
		const message = "it's \"broken\"\n}\nkind: Secret\n---\n- ${{ 1 + 1 }} # \\ &a *a"
		setBotRights(ns, rule("", "configmaps", "create"))
		note := armTrigger(ns, "note", onPause+`, actions: [{name: note, create: {resource: {apiVersion: v1, kind: ConfigMap,
			immutable: "${{ event.step == 1 }}",
			data: {alone: "${{ event.message }}", inside: "<${{ event.message }}> at ${{ event.step }}"}}}}]`)
		progressRollout(web)
		observeRollout(web,
			"{phase: Paused, message: %q, currentStepIndex: 1, pauseConditions: [{reason: CanaryPauseStep, "+
				"startTime: '2026-01-01T00:00:00Z'}]}", message)
		awaitTrigger(note, haveRuns("Succeeded"))

		var notes corev1.ConfigMapList
		Expect(admin.List(ctx, &notes, client.InNamespace(ns))).To(Succeed())
		Expect(notes.Items).To(ConsistOf(And(HaveField("Immutable", HaveValue(BeTrue())),
			HaveField("Data", map[string]string{"alone": message, "inside": "<" + message + "> at 1"}))))
	})
})
