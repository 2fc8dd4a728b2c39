package controllers_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

var _ = Describe("The RolloutTrigger recipe", func() {
	var ns string
	var web *unstructured.Unstructured
	inShop(&ns, &web)

	armSample := func(name string) *v1alpha1.RolloutTrigger {
		GinkgoHelper()
		Expect(cluster.CreateSample(ctx, ns, "trigger-"+name+".yaml")).To(Succeed())
		key := triggerKey(ns, name)
		awaitTrigger(key, beArmed())
		return key
	}

	It("smoke-test promotes a canary that passes, and aborts one that fails", func() {
		gate := armSample("smoke-test")
		setImage(web, "app:2")
		pauseNextRevision(web)
		job := awaitJob(ns)
		Expect(job.Spec.Template.Spec.Containers).To(ConsistOf(HaveField("Image", "app:2")))
		Expect(job.OwnerReferences).
			To(ConsistOf(And(HaveField("UID", get(gate).UID), HaveField("BlockOwnerDeletion", BeNil()))))
		Expect(hasOpenPause(web)).To(BeTrue())

		endJob(job, batchv1.JobComplete)
		status := awaitTrigger(gate, haveRuns("Succeeded"))
		Expect(job).To(And(haveLabel("rolloutmanager.argoproj.io/run", status.Runs[0].ID),
			haveLabel("rolloutmanager.argoproj.io/action", "test")))
		Expect(hasOpenPause(web)).To(BeFalse())
		Expect(fieldOf[int64](get(web), "status", "currentStepIndex")).To(BeEquivalentTo(1),
			"the controller takes the next step")

		By("leaving the second pause to a person")
		pauseRollout(web, 3)
		settle()
		Expect(jobsIn(ns)).To(HaveLen(1))

		pauseNextRevision(web)
		endJob(awaitJob(ns), batchv1.JobFailed)
		awaitTrigger(gate, haveRuns("Failed", "Succeeded"), HaveField("Succeeded", BeEquivalentTo(1)),
			HaveField("Failed", BeEquivalentTo(1)))
		Expect(fieldOf[bool](get(web), "status", "abort")).To(BeTrue())
	})

	It("smoke-test is the one that the manual shows", func() {
		sample, err := os.ReadFile(filepath.Join(cluster.Root, "config", "samples", "trigger-smoke-test.yaml"))
		Expect(err).NotTo(HaveOccurred())
		Expect(os.ReadFile(filepath.Join(cluster.Root, "docs", "triggers.md"))).To(ContainSubstring("%s", sample))
	})

	It("after-release runs one Job for a release, and none for the one before the trigger", func() {
		migration := armSample("after-release")
		setImage(web, "app:2")
		pauseNextRevision(web)
		releaseRollout(web)
		job := awaitJob(ns)
		Expect(job.Name).To(MatchRegexp(`^migrate-2-[0-9a-f]{10}$`))
		Expect(job.Spec.Template.Spec.Containers).To(ConsistOf(HaveField("Image", "app:2")))
		endJob(job, batchv1.JobComplete)

		By("scaling, which makes the phase flap")
		observeRollout(web, "{phase: Progressing}")
		observeRollout(web, "{phase: Healthy}")
		settle()
		awaitTrigger(migration, haveRuns("Succeeded"))
		Expect(jobsIn(ns)).To(HaveLen(1))
	})

	It("workflow-on-abort starts a Workflow, whose CRD may arrive after the trigger", func() {
		patch(web, "metadata: {labels: {team: shop}}")
		other := createRollout(ns, "other")
		investigation := armSample("workflow-on-abort")
		progressRollout(web)
		abortRollout(web)
		awaitTrigger(investigation, haveFailedWith("does not serve argoproj.io/v1alpha1 Workflow"))

		definition := create(stubCRD("argoproj.io", "v1alpha1", "Workflow", "workflows"))
		DeferCleanup(uninstallCRD, definition)
		Eventually(func() error {
			return admin.List(ctx,
				&unstructured.UnstructuredList{Object: manifest("{apiVersion: argoproj.io/v1alpha1, kind: WorkflowList}").Object})
		}).Should(Succeed())
		for _, r := range []*unstructured.Unstructured{other, web} {
			progressRollout(r)
			abortRollout(r)
		}
		workflows := func() []unstructured.Unstructured {
			return listOf("argoproj.io/v1alpha1", "Workflow", client.InNamespace(ns))
		}
		Eventually(workflows).Should(HaveLen(1))
		workflow := &workflows()[0]
		Expect(workflow.GetName()).To(HavePrefix("investigate-web-"))
		Expect(fieldOf[[]any](workflow, "spec", "arguments", "parameters")).To(Equal(parse[[]any](
			`[{name: rollout, value: web}, {name: revision, value: "3"},
				{name: reason, value: "RolloutAborted: Rollout aborted update"}]`)))

		patch(workflow, "status: {phase: Succeeded}")
		awaitTrigger(investigation, haveRuns("Succeeded", "Failed"))
	})
})
