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
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/serving"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

var (
	now      = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	oldSpec  = observed.Template{Image: "argo:v1", ContainerImage: "argo:v1", Digest: "old"}
	newSpec  = observed.Template{Image: "argo:v2", ContainerImage: "argo:v2", Digest: "new"}
	applied  = []status.Step{{Name: render.StepRBAC}, {Name: render.StepController}}
	starting = observed.Deployment{Template: newSpec, Observed: true, Wanted: 1, Total: 1, Updated: 1}
	updating = observed.Deployment{Template: newSpec, Observed: true, Wanted: 1, Total: 2, Updated: 1, Ready: 1,
		Available: 1}
	complete = observed.Deployment{Template: newSpec, Observed: true, Wanted: 1, Total: 1, Updated: 1, Ready: 1,
		Available: 1}
)

func pod(name string, template observed.Template, ready bool) *observed.Object {
	return &observed.Object{
		Ref: plan.Ref{Kind: plan.Pod, Name: name},
		Details: observed.Details{Pod: &observed.Pod{
			Template: template, ReplicaSet: "set-" + template.Digest, Ready: ready, Running: ready,
		}},
	}
}

func outcomeOf(deployment observed.Deployment, pods ...*observed.Object) status.Outcome {
	return status.Outcome{
		Manager: &v1alpha1.RolloutManager{ObjectMeta: metav1.ObjectMeta{Generation: 1}},
		Now:     now, Steps: applied, Controller: observed.Controller{Deployment: &deployment, Pods: pods},
	}
}

// servedBy returns the outcome in which a pod holds the Lease, and has got this far with the probe.
func servedBy(leader *observed.Object, probe serving.ProbeState, outcome status.Outcome) status.Outcome {
	lease := &observed.Lease{Holder: leader.Name + "_1234", ExpiresAt: now.Add(24 * time.Hour), Recent: true}
	outcome.Controller.Pods = append(outcome.Controller.Pods, leader)
	outcome.Controller.Leases = []*observed.Object{{Details: observed.Details{Lease: lease}}}
	state := serving.State{Controller: outcome.Controller, Previous: &outcome.Manager.Status, Now: now}
	outcome.Serving = new(state.Judge(serving.Probe{State: probe}, ""))
	return outcome
}

func available() status.Outcome {
	return servedBy(pod("new", newSpec, true), serving.Answered, outcomeOf(complete))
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
	refusedHolder := available()
	refusedHolder.Steps, refusedHolder.Refusal = nil, invalid
	refused := refusedHolder
	refused.Controller = observed.Controller{}
	old, current := pod("old", oldSpec, true), pod("new", newSpec, true)
	troubled := available()
	troubled.Steps = []status.Step{{Waiting: "later"},
		{Failure: status.Fail(v1alpha1.RolloutManagerReasonErrorOccurred, "down")}}

	for name, c := range map[string]struct {
		outcome status.Outcome
		want    string
	}{
		"complete": {available(), "Available Available Reconciled=True:Success Ready=True:Success Serving=True:Success"},
		"starting": {outcomeOf(starting),
			"Pending Pending Reconciled=True:Success Ready=False:Progressing Serving=False:NoLeader"},
		"ready, and no more": {servedBy(current, serving.Sent, outcomeOf(complete)),
			"Pending Pending Reconciled=True:Success Ready=False:Progressing Serving=False:NotReconciling"},
		"probe refused": {servedBy(current, serving.Refused, outcomeOf(complete)),
			"Available Available Reconciled=True:Success Ready=True:Success Serving=Unknown:ProbeFailed"},
		"updating": {servedBy(old, serving.Answered, outcomeOf(updating)),
			"Pending Available Reconciled=True:Success Ready=False:Progressing Serving=True:Success"},
		"the old leader lingers": {servedBy(old, serving.Answered, outcomeOf(complete, current)),
			"Pending Available Reconciled=True:Success Ready=False:Progressing Serving=True:Success"},
		"stale counts": {servedBy(current, serving.Answered, outcomeOf(unobserved)),
			"Pending Available Reconciled=True:Success Ready=False:Progressing Serving=True:Success"},
		"past deadline": {outcomeOf(late),
			"Failure Failure Reconciled=True:Success Ready=False:ChangeFailed Serving=False:NoLeader Stalled=True:ChangeFailed"},
		"refused": {refused,
			"Failure Failure Reconciled=False:InvalidSpec Ready=False:InvalidSpec Stalled=True:InvalidSpec"},
		"refused holder": {refusedHolder, "Failure Available Reconciled=False:InvalidSpec Ready=False:InvalidSpec " +
			"Serving=True:Success Stalled=True:InvalidSpec"},
		"passing error": {troubled,
			"Failure Available Reconciled=False:ErrorOccurred Ready=False:ErrorOccurred Serving=True:Success"},
	} {
		g, first := NewWithT(t), status.Derive(c.outcome)
		g.Expect(summary(first)).To(Equal(c.want), name)

		again := c.outcome
		again.Manager, again.Now = c.outcome.Manager.DeepCopy(), now.Add(time.Hour)
		again.Manager.Status = first
		g.Expect(status.Derive(again)).To(Equal(first), "%s: a second outcome must change nothing", name)
		g.Expect(status.Events(again, &first)).To(BeEmpty(), name)
		g.Expect(status.Events(c.outcome, &first)).To(
			ContainElement(HaveField("Reason", meta.FindStatusCondition(first.Conditions, "Ready").Reason)), name)
	}
}

func TestVersionAndLeaderAreThoseOfTheLeadingContainer(t *testing.T) {
	g, edited := NewWithT(t), oldSpec
	edited.ContainerImage = "argo:v0"
	outcome := servedBy(pod("old", edited, true), serving.Answered, outcomeOf(updating, pod("new", newSpec, true)))
	g.Expect(status.Derive(outcome)).To(And(HaveField("Version", "v0"), HaveField("Image", "argo:v0"),
		HaveField("Leader", "old")))

	outcome.Serving, outcome.Controller.Pods = nil, outcome.Controller.Pods[:1]
	g.Expect(status.Derive(outcome)).To(And(HaveField("Version", "v2"), HaveField("Leader", "")))
}

func TestMessagesFitIntoAnEvent(t *testing.T) {
	outcome := outcomeOf(complete)
	outcome.Refusal = status.Fail(v1alpha1.RolloutManagerReasonInvalidSpec, "%s", strings.Repeat("é", 5000))
	ready := meta.FindStatusCondition(status.Derive(outcome).Conditions, v1alpha1.ConditionReady)
	NewWithT(t).Expect(ready.Message).To(Equal(strings.Repeat("é", 510) + "..."))
}
