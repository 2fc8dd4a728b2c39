package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const webReport = "rollout.shop.web"

func agentReportSpecs() {
	It("follows each step of a canary with its true phase, up to the fleet's summary", func() {
		all := createFleet("all", "", memberName)
		web := createRollout(memberNamespace, "web", "{metadata: {labels: {team: red}}}")
		agent := startAgent(nil)
		awaitReport(webReport,
			HaveField("Source", v1alpha1.WorkloadSource{
				Kind: "Rollout", Namespace: memberNamespace, Name: "web", UID: web.GetUID(),
				Labels: map[string]v1alpha1.LabelValue{"team": "red"},
			}),
			haveState(`{phase: Healthy, revision: 1, step: 4, steps: 4, weight: 100, images: ["app:1"], replicas: 1,
				progress: 1/1}`))
		Eventually(fleetStatus(all)).Should(haveSummary("{clusters: 1, total: 1, healthy: 1}"))

		By("a change that the controller has not seen, under a status that still says Healthy")
		setImage(web, "app:2")
		awaitReport(webReport,
			HaveField("Report", And(HaveField("Phase", "Progressing"), HaveField("Images", ConsistOf("app:2")))))

		const unchanged = `revision: 2, steps: 4, images: ["app:2"], replicas: 1, progress: 1/1`
		progressRollout(web)
		awaitReport(webReport,
			haveState("{phase: Progressing, message: more replicas need to be updated, step: 0, weight: 20, "+unchanged+"}"))
		pauseRollout(web, 1)
		awaitReport(webReport, haveState("{phase: Paused, message: CanaryPauseStep, step: 1, weight: 20, "+unchanged+"}"))
		Eventually(fleetStatus(all)).Should(And(haveSummary("{clusters: 1, total: 1, paused: 1}"),
			HaveField("Attention", ConsistOf(v1alpha1.FleetWorkload{
				Cluster: memberName, Kind: "Rollout", Namespace: memberNamespace, Name: "web", Phase: "Paused",
				Message: "CanaryPauseStep",
			}))))
		advanceRollout(web, 2)
		awaitReport(webReport,
			haveState("{phase: Progressing, message: more replicas need to be updated, step: 2, weight: 60, "+unchanged+"}"))
		abortRollout(web)
		awaitReport(webReport,
			haveState(`{phase: Degraded, message: "RolloutAborted: Rollout aborted update", step: 0, weight: 0, `+unchanged+"}"))

		remove(web)
		awaitPhases("{}")
		Eventually(func() float64 {
			return metricsOf(agent).Sum("rolloutmanager_agent_report_writes_total", "verb=delete", "result=success")
		}).Should(Equal(1.0))
		Eventually(func() float64 { return metricsOf(agent).Sum("rolloutmanager_agent_last_heartbeat_timestamp_seconds") }).
			Should(BeNumerically(">", 0))
		Expect(agent.Stop()).To(Succeed())
	})

	It("takes the images of a workloadRef from its Deployment", func() {
		backend := create(manifest(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: backend}, spec: {
			selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}},
			spec: {containers: [{name: app, image: "backend:1"}]}}}}`, memberNamespace))
		DeferCleanup(remove, backend)
		web := createRollout(memberNamespace, "web",
			"{spec: {template: null, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: backend}}}")
		startAgent(nil)
		awaitReport(webReport, HaveField("Report.Images", ConsistOf("backend:1")))

		setImage(backend, "backend:2")
		progressRollout(web)
		awaitReport(webReport, HaveField("Report.Images", ConsistOf("backend:2")))
	})

	It("keeps apart sources with the longest names, and gets the longest message through", func() {
		stem := strings.Repeat("a", 252)
		for _, name := range []string{stem + "x", stem + "y"} {
			r := canary(memberNamespace, "web")
			r.SetName(name)
			DeferCleanup(remove, create(r))
			observeRollout(r, "{phase: Degraded, message: %s}", strings.Repeat("€", 5000))
		}
		startAgent(nil)
		awaitPhases("{" + stem + "x: Degraded, " + stem + "y: Degraded}")
	})

	It("waits quietly for the CRD of Workflows, and then reports those that are annotated", func() {
		const annotation = "workflows.argoproj.io/ocm-hub-workflow-uid"
		workflow := func(name, annotations string) *unstructured.Unstructured {
			return manifest(
				"{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {namespace: %s, name: %s, annotations: {%s}}}",
				memberNamespace, name, annotations)
		}
		createRollout(memberNamespace, "web")
		agent := startAgent(nil)
		awaitHeartbeats()
		awaitPhases("{web: Healthy}")
		Expect(agent.Log()).NotTo(ContainSubstring(`"level":"error"`))

		definition := create(stubCRD("argoproj.io", "v1alpha1", "Workflow", "workflows"))
		DeferCleanup(uninstallCRD, definition)
		Eventually(func() error { return admin.Create(ctx, workflow("local", "")) }).Should(Succeed())
		build := create(workflow("build", annotation+": from-the-hub"))
		awaitReport("workflow.shop.build", HaveField("Source.HubUID", "from-the-hub"), haveState("{phase: Pending}"))
		patch(build, "{status: {phase: Failed, message: child failed, progress: 2/3}}")
		awaitReport("workflow.shop.build", haveState("{phase: Failed, message: child failed, progress: 2/3}"))
		awaitPhases("{web: Healthy, build: Failed}")
		Eventually(fleetStatus(createFleet("all", "", memberName))).
			Should(haveSummary("{clusters: 1, total: 2, healthy: 1, degraded: 1}"))

		patch(build, "{metadata: {annotations: null}}")
		awaitPhases("{web: Healthy}")
	})

	It("writes no report while nothing in one changes, nor after a restart", func() {
		web := createRollout(memberNamespace, "web", "{metadata: {labels: {team: red}}}")
		pauseRollout(createRollout(memberNamespace, "api"), 1)
		agent := startAgent(nil)
		awaitHeartbeats()
		awaitPhases("{web: Healthy, api: Paused}")

		writes := recordReportWrites()
		patch(web, "{metadata: {annotations: {note: unrelated}}}")
		observeRollout(web, "{readyReplicas: 1}")
		awaitHeartbeats()
		agent.Kill()
		startAgent(nil)
		awaitHeartbeats()
		Expect(writes()).To(BeEmpty())

		observeRollout(web, "{availableReplicas: 0}")
		awaitReport(webReport, HaveField("Report.Progress", "0/1"))
		awaitHeartbeats()
		Expect(writes()).To(HaveLen(1))
	})

	It("restores a report that is edited or deleted, and removes one that has no source", func() {
		createRollout(memberNamespace, "web")
		startAgent(nil)
		original := awaitReport(webReport)
		beRestored := And(HaveField("Source", original.Source), HaveField("Report", original.Report))

		edited := original.DeepCopy()
		edited.Labels = map[string]string{"added": "by-a-user"}
		edited.Source.Labels, edited.Report = map[string]v1alpha1.LabelValue{
			"team": "blue",
		}, v1alpha1.WorkloadState{Phase: "Degraded", Message: "edited"}
		Expect(cluster.Client.Patch(ctx, edited, client.MergeFrom(original))).To(Succeed())
		awaitReport(webReport, beRestored, haveLabel("added", "by-a-user"))

		Expect(cluster.Client.Delete(ctx, original)).To(Succeed())
		awaitReport(webReport, beRestored, HaveField("UID", Not(Equal(original.UID))))

		fakeReport(memberName, "stray", "Healthy", nil)
		awaitPhases("{web: Healthy}")
	})

	It("may touch nothing on the hub but its own reports and heartbeat", func() {
		may := func(verb, group, resource, ns, name string) bool {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: testenv.AgentUserOnHub(memberName),
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Verb: verb, Group: group, Resource: resource, Namespace: ns, Name: name,
				},
			}}
			Expect(cluster.Client.Create(ctx, review)).To(Succeed())
			return review.Status.Allowed
		}
		Expect(may("patch", "coordination.k8s.io", "leases", memberName, v1alpha1.AgentLease)).To(BeTrue())
		Expect(may("patch", "coordination.k8s.io", "leases", memberName, "managed-cluster-lease")).To(BeFalse())
		Expect(may("create", "argoproj.io", "workloadreports", "default", "")).To(BeFalse())
		Expect(may("get", "", "secrets", memberName, "")).To(BeFalse())
	})
}
