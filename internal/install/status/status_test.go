package status_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

var (
	now      = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	oldSpec  = observed.Template{Image: "argo:v1", Digest: "old"}
	newSpec  = observed.Template{Image: "argo:v2", Digest: "new"}
	applied  = []status.Step{{Name: render.StepRBAC}, {Name: render.StepController}}
	starting = observed.Deployment{Template: newSpec, Observed: true, Wanted: 1, Total: 1, Updated: 1}
	updating = observed.Deployment{Template: newSpec, Observed: true, Wanted: 1, Total: 2, Updated: 1, Ready: 1,
		Available: 1}
	complete = observed.Deployment{Template: newSpec, Observed: true, Wanted: 1, Total: 1, Updated: 1, Ready: 1,
		Available: 1}
)

func pod(name string, template observed.Template, ready bool) *observed.Object {
	return &observed.Object{
		Ref:     plan.Ref{Kind: plan.Pod, Name: name},
		Details: observed.Details{Pod: &observed.Pod{Template: template, ReplicaSet: "set-" + template.Digest, Ready: ready}},
	}
}

func outcomeOf(deployment observed.Deployment, pods ...*observed.Object) status.Outcome {
	return status.Outcome{
		Manager: &v1alpha1.RolloutManager{ObjectMeta: metav1.ObjectMeta{Generation: 1}},
		Now:     now, Steps: applied, Controller: observed.Controller{Deployment: &deployment, Pods: pods},
	}
}

// summary is the phase, the controller's phase, and each condition with its reason.
func summary(s v1alpha1.RolloutManagerStatus) string {
	parts := []string{string(s.Phase), string(s.RolloutController)}
	for _, condition := range s.Conditions {
		parts = append(parts, condition.Type+"="+string(condition.Status)+":"+condition.Reason)
	}
	return strings.Join(parts, " ")
}

func TestDerive(t *testing.T) {
	unobserved, late := complete, starting
	unobserved.Observed, late.DeadlineExceeded = false, true
	invalid := status.Fail(v1alpha1.RolloutManagerReasonInvalidSpec, "bad")
	refusedHolder := outcomeOf(complete)
	refusedHolder.Steps, refusedHolder.Refusal = nil, invalid
	refused := refusedHolder
	refused.Controller = observed.Controller{}
	troubled := outcomeOf(complete)
	troubled.Steps = []status.Step{{Waiting: "later"},
		{Failure: status.Fail(v1alpha1.RolloutManagerReasonErrorOccurred, "down")}}

	for name, c := range map[string]struct {
		outcome status.Outcome
		want    string
	}{
		"complete":     {outcomeOf(complete), "Available Available Reconciled=True:Success Ready=True:Success"},
		"starting":     {outcomeOf(starting), "Pending Pending Reconciled=True:Success Ready=False:Progressing"},
		"updating":     {outcomeOf(updating), "Pending Available Reconciled=True:Success Ready=False:Progressing"},
		"stale counts": {outcomeOf(unobserved), "Pending Available Reconciled=True:Success Ready=False:Progressing"},
		"past deadline": {outcomeOf(late),
			"Failure Failure Reconciled=True:Success Ready=False:ChangeFailed Stalled=True:ChangeFailed"},
		"refused": {refused,
			"Failure Failure Reconciled=False:InvalidSpec Ready=False:InvalidSpec Stalled=True:InvalidSpec"},
		"refused holder": {refusedHolder,
			"Failure Available Reconciled=False:InvalidSpec Ready=False:InvalidSpec Stalled=True:InvalidSpec"},
		"passing error": {troubled, "Failure Available Reconciled=False:ErrorOccurred Ready=False:ErrorOccurred"},
	} {
		g, first := NewWithT(t), status.Derive(c.outcome)
		g.Expect(summary(first)).To(Equal(c.want), name)

		again := c.outcome
		again.Manager, again.Now = c.outcome.Manager.DeepCopy(), now.Add(time.Hour)
		again.Manager.Status = first
		g.Expect(status.Derive(again)).To(Equal(first), "%s: a second outcome must change nothing", name)
		g.Expect(status.Events(again.Manager, &first)).To(BeEmpty(), name)
		g.Expect(status.Events(c.outcome.Manager, &first)).To(HaveLen(1), name)
	}
}

func TestVersionAndLeaderAreThoseOfTheServingPod(t *testing.T) {
	g, outcome := NewWithT(t), outcomeOf(updating, pod("new", newSpec, false), pod("old", oldSpec, true))
	outcome.Controller.LeaseHolder = new("old_1234")
	g.Expect(status.Derive(outcome)).To(And(HaveField("Version", "v1"), HaveField("Image", "argo:v1"),
		HaveField("Leader", "old")))

	outcome = outcomeOf(complete, pod("new", newSpec, true))
	outcome.Controller.LeaseHolder = new("old_1234")
	g.Expect(status.Derive(outcome)).To(And(HaveField("Version", "v2"), HaveField("Leader", "")))
}

func TestMessagesFitIntoAnEvent(t *testing.T) {
	outcome := outcomeOf(complete)
	outcome.Refusal = status.Fail(v1alpha1.RolloutManagerReasonInvalidSpec, "%s", strings.Repeat("é", 5000))
	ready := meta.FindStatusCondition(status.Derive(outcome).Conditions, v1alpha1.ConditionReady)
	NewWithT(t).Expect(ready.Message).To(Equal(strings.Repeat("é", 510) + "..."))
}
