package fleet_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
)

func object(t *testing.T, format string, args ...any) *unstructured.Unstructured {
	t.Helper()
	parsed := &unstructured.Unstructured{}
	NewWithT(t).Expect(yaml.Unmarshal(fmt.Appendf(nil, format, args...), &parsed.Object)).To(Succeed())
	return parsed
}

func TestABlueGreenHasNoStepAndNoWeight(t *testing.T) {
	report := fleet.ReportRollout(object(t, `{kind: Rollout, metadata: {generation: 2,
		annotations: {rollout.argoproj.io/revision: "3"}},
		spec: {replicas: 0, strategy: {blueGreen: {}}, template: {spec: {containers: [{image: "app:1"},
		{image: "proxy:1"}]}}},
		status: {observedGeneration: "2", phase: Healthy}}`))
	NewWithT(t).Expect(report.State).To(Equal(v1alpha1.WorkloadState{
		Phase: "Healthy", Revision: 3, Images: []string{"app:1", "proxy:1"}, Replicas: new(int32(0)), Progress: "0/0",
	}))
}

func TestOnlyAnnotatedWorkflowsAreReported(t *testing.T) {
	g := NewWithT(t)
	g.Expect(fleet.ReportWorkflow(object(t, "{kind: Workflow, status: {phase: Running}}"))).To(BeNil())
	g.Expect(fleet.ReportWorkflow(object(t, `{kind: Workflow, status: {phase: Running, progress: 1/2},
		metadata: {namespace: ci, name: build, uid: here,
		annotations: {workflows.argoproj.io/ocm-hub-workflow-uid: there}}}`))).To(Equal(&fleet.Report{
		Source: v1alpha1.WorkloadSource{Kind: "Workflow", Namespace: "ci", Name: "build", UID: "here", HubUID: "there"},
		State:  v1alpha1.WorkloadState{Phase: "Running", Progress: "1/2"},
	}))
}

// FuzzReport checks the limits of the CRD, and that the hub would return what it was sent. Else the agent would never
// rest.
func FuzzReport(f *testing.F) {
	f.Add("", uint8(0))
	f.Add("x"+strings.Repeat("€", 2000), uint8(100))
	f.Add("\x00\x1b[2J<&>\u2028", uint8(1))
	f.Fuzz(func(t *testing.T, text string, count uint8) {
		text = strings.ToValidUTF8(text, "")
		labels, containers := map[string]any{}, []any{}
		for i := range count {
			labels[fmt.Sprint("label-", i)], containers = "value", append(containers, map[string]any{"image": text})
		}
		source := &unstructured.Unstructured{Object: map[string]any{
			"metadata": map[string]any{"labels": labels,
				"annotations": map[string]any{"workflows.argoproj.io/ocm-hub-workflow-uid": text}},
			"spec":   map[string]any{"template": map[string]any{"spec": map[string]any{"containers": containers}}},
			"status": map[string]any{"observedGeneration": "0", "phase": text, "message": text, "progress": text},
		}}
		g := NewWithT(t)
		fit := func(limit int) OmegaMatcher { return WithTransform(utf8.RuneCountInString, BeNumerically("<=", limit)) }
		for _, report := range []*fleet.Report{fleet.ReportRollout(source), fleet.ReportWorkflow(source)} {
			g.Expect(report.State).To(And(HaveField("Phase", fit(63)), HaveField("Message", fit(1024)),
				HaveField("Progress", fit(63))))
			g.Expect(report.Source).To(And(HaveField("HubUID", fit(128)), HaveField("Labels", HaveLen(min(int(count), 64)))))
			g.Expect(len(report.State.Images)).To(BeNumerically("<=", 32))
			g.Expect(report.State.Images).NotTo(ContainElement(Not(fit(512))))

			sent, err := json.Marshal(report)
			g.Expect(err).NotTo(HaveOccurred())
			returned := &fleet.Report{}
			g.Expect(json.Unmarshal(sent, returned)).To(Succeed())
			g.Expect(returned).To(Equal(report))
		}
	})
}
