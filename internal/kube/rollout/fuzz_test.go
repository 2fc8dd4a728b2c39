package rollout_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// fuzzObjects checks each input that is a JSON object, and that reading it changes nothing.
func fuzzObjects(f *testing.F, seeds []string, check func(Gomega, *unstructured.Unstructured)) {
	for _, seed := range seeds {
		content, err := yaml.YAMLToJSON([]byte("{" + seed + "}"))
		NewWithT(f).Expect(err).NotTo(HaveOccurred())
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		object := &unstructured.Unstructured{}
		if json.Unmarshal(content, &object.Object) == nil {
			before := object.DeepCopy()
			check(NewWithT(t), object)
			NewWithT(t).Expect(object).To(Equal(before))
		}
	})
}

func FuzzRead(f *testing.F) {
	fuzzObjects(f, []string{
		"metadata: {generation: 2, resourceVersion: '7'}, spec: {strategy: {canary: {" + steps + "}}}, " +
			"status: {observedGeneration: '2', phase: Paused, " +
			"currentStepIndex: 1, pauseConditions: [{startTime: '2026-01-01T12:00:00Z'}], " +
			"canary: {currentStepAnalysisRunStatus: {status: Inconclusive}}}",
		"spec: {strategy: {canary: {}}}, status: {currentStepIndex: 1}",
		"spec: {strategy: {canary: {}}}, status: {currentStepIndex: -1}",
		"spec: {workloadRef: {kind: Deployment}, strategy: [], template: {spec: {containers: [1, {image: a}]}}}, status: 3",
	}, func(g Gomega, object *unstructured.Unstructured) {
		r := rollout.Read(object)
		progress := rollout.ReadProgress(object, r)
		g.Expect(r.Phase).NotTo(BeEmpty())
		g.Expect(r.Observed || r.Phase == rollout.PhaseProgressing).To(BeTrue(), "an old status was believed")
		g.Expect(r.Steps == 0 || progress.Weight != nil).To(BeTrue(), "a canary has no weight")
		g.Expect(r.Step).To(BeNumerically(">=", 0))

		promotion := &unstructured.Unstructured{}
		g.Expect(json.Unmarshal(r.Promote().Body, &promotion.Object)).To(Succeed())
		g.Expect(promotion.GetResourceVersion()).To(Equal(object.GetResourceVersion()))
		g.Expect(rollout.Read(promotion).Step).To(BeNumerically("<=", r.Steps))

		containers, _, _ := unstructured.NestedSlice(rollout.RawTemplate(object), "spec", "containers")
		g.Expect(rollout.Images(object)).To(HaveLen(len(containers)))
	})
}

func FuzzReadAnalysis(f *testing.F) {
	fuzzObjects(f, []string{
		"metadata: {labels: {step-index: '2'}, annotations: {rollout.argoproj.io/revision: '3'}, " +
			"ownerReferences: [{kind: Rollout, name: a}]}, status: {phase: Failed}",
		"metadata: {ownerReferences: [{kind: Job}, {kind: Experiment, controller: 1}]}, spec: {terminate: true}, " +
			"status: {phase: Running}",
	}, func(g Gomega, object *unstructured.Unstructured) {
		if analysis := rollout.ReadAnalysis(object); analysis != nil {
			g.Expect(analysis.Phase).To(BeElementOf("Successful", "Failed", "Error", "Inconclusive"))
			g.Expect(rollout.OriginOf(object)).To(Equal(&analysis.Origin))
		}
	})
}

func FuzzTemplate(f *testing.F) {
	fuzzObjects(f, []string{
		"spec: {template: {spec: {containers: [{image: a, resources: {limits: {cpu: 500m}}, env: [{value: '1e999'}]}]}}}",
		"kind: PodTemplate, template: {spec: {volumes: 1}}",
		"spec: {template: {spec: {containers: [{resources: {requests: {cpu: '1e-999999999'}}}]}}}",
		"spec: {template: {spec: {volumes: [{emptyDir: {sizeLimit: '1e-999999999'}}]}}}",
	}, func(g Gomega, object *unstructured.Unstructured) {
		var template corev1.PodTemplateSpec
		done := make(chan error, 1)
		go func() {
			var err error
			template, err = rollout.Template(object)
			done <- err
		}()
		var err error
		g.Eventually(done, 20*time.Second, time.Millisecond).Should(Receive(&err), "one Rollout would hold up the watch "+
			"of all")
		if err != nil {
			g.Expect(err).To(MatchError(HavePrefix("the pod template of ")))
			return
		}
		images := rollout.Images(object)
		g.Expect(template.Spec.Containers).To(HaveLen(len(images)))
		for i, container := range template.Spec.Containers {
			g.Expect(container.Image).To(Equal(images[i]))
		}
	})
}
