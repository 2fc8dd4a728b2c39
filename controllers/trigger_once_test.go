package controllers_test

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A RolloutTrigger's gate", func() {
	var ns string
	var web *unstructured.Unstructured
	inShop(&ns, &web)

	It("gives one Job and one promotion, wherever the operator is killed", func() {
		var gate *v1alpha1.RolloutTrigger
		var actions func() []string
		writes := killAtEveryWrite(crashScenario{
			counts: func(r testenv.Request) bool { return r.Resource != "events" },
			prepare: func() {
				ns, web = newShop()
				gate, actions = armTrigger(ns, "gate", gateOnPause), recordActions(ns)
			},
			begin: func() { pauseNextRevision(web) },
			finished: func() bool {
				for _, job := range jobsIn(ns) {
					if len(job.Status.Conditions) == 0 {
						endJob(&job, batchv1.JobComplete)
					}
				}
				if !hasOpenPause(web) {
					// A step with no pause, where a second promotion would do harm.
					advanceRollout(web, 2)
				}
				return slices.ContainsFunc(get(gate).Status.Runs, func(run v1alpha1.TriggerRun) bool {
					return run.FinishedAt != nil
				})
			},
			verify: func() {
				awaitTrigger(gate, haveRuns("Succeeded"), HaveField("Succeeded", BeEquivalentTo(1)))
				Expect(jobsIn(ns)).To(HaveLen(1))
				var patches []string
				Expect(actions()).To(ContainElement("patch rollouts/status: 200", &patches))
				Expect(patches).To(HaveLen(1))
				remove(gate)
			},
		})
		Expect(writes).To(BeNumerically(">=", 5))
	})

	DescribeTable("for revision 7 never acts on revision 8",
		func(result batchv1.JobConditionType) {
			patch(web, "metadata: {annotations: {"+annotationRevision+": '6'}}")
			gate, actions := armTrigger(ns, "gate", gateOnPause), recordActions(ns)
			pauseNextRevision(web)
			old := awaitJob(ns)
			pauseNextRevision(web)
			Eventually(jobsIn).WithArguments(ns).Should(HaveLen(2))

			endJob(old, result)
			status := awaitTrigger(gate, haveRuns("Running", "Superseded"), HaveField("Failed", BeZero()))
			Expect(status.Runs[1]).
				To(And(HaveField("Revision", BeEquivalentTo(7)), HaveField("Message", ContainSubstring("moved on to revision 8"))))
			Expect(actions()).NotTo(ContainElement(HavePrefix("patch")))
		},
		Entry("if its Job passes", batchv1.JobComplete),
		Entry("if its Job fails", batchv1.JobFailed),
	)

	It("does not promote a revision that arrives while the promotion is on its way", func() {
		arrived, release := make(chan struct{}), make(chan struct{})
		hold, resume := sync.OnceFunc(func() { close(arrived); <-release }), sync.OnceFunc(func() { close(release) })
		useProxy(clusterScoped).SetHook(func(call *testenv.Call) {
			if call.Verb == "patch" && call.Resource == "rollouts" {
				hold()
			}
			call.Pass()
		})
		DeferCleanup(resume)
		gate := armTrigger(ns, "gate", gateOnPause)
		pauseNextRevision(web)
		endJob(awaitJob(ns), batchv1.JobComplete)
		Eventually(arrived).Should(BeClosed())
		pauseNextRevision(web)
		resume()

		awaitTrigger(gate, haveRuns("Running", "Superseded"))
		Expect(hasOpenPause(web)).To(BeTrue())
	})

	It("leaves the next pause alone when a person has promoted meanwhile", func() {
		gate := armTrigger(ns, "gate", gateOnPause+", when: event.step == 1")
		pauseNextRevision(web)
		job := awaitJob(ns)
		pauseRollout(web, 3)
		endJob(job, batchv1.JobComplete)
		awaitTrigger(gate, haveRuns("Superseded"))
		Expect(hasOpenPause(web)).To(BeTrue())
	})

	It("outlasts an API server that fails for a moment", func() {
		var writes atomic.Int32
		proxy := useProxy(clusterScoped)
		gate := armTrigger(ns, "gate", gateOnPause)
		proxy.SetHook(func(call *testenv.Call) {
			if call.IsWrite() && (call.Resource == "jobs" || call.Resource == "rollouts") && writes.Add(1)%2 == 1 {
				call.Refuse(http.StatusServiceUnavailable)
			} else {
				call.Pass()
			}
		})
		pauseNextRevision(web)
		endJob(awaitJob(ns), batchv1.JobComplete)
		awaitTrigger(gate, haveRuns("Succeeded"))
		Expect(writes.Load()).To(BeEquivalentTo(4))
	})
})
