package status_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

func stuck(template observed.Template, problem observed.Problem) *observed.Object {
	object := pod("stuck", template, false)
	object.Pod.Problem = &problem
	return object
}

func TestWhenAStuckPodIsAFailure(t *testing.T) {
	crashed := observed.Problem{Kind: observed.CannotStart, Message: "the cause"}
	unscheduled := func(age time.Duration) observed.Problem {
		return observed.Problem{Kind: observed.Unschedulable, Message: "the cause", Since: now.Add(-age)}
	}
	old, leaving := pod("old", oldSpec, true), pod("leaving", oldSpec, false)
	leaving.Deleting = true
	late, refused := starting, updating
	late.DeadlineExceeded, refused.Updated, refused.Total, refused.Refusal = true, 0, 1, new(unscheduled(time.Minute))
	oldPodLost := outcomeOf(starting, stuck(newSpec, crashed))
	oldPodLost.Manager.Status.LastGood = &v1alpha1.LastGood{Template: oldSpec.Digest}
	scaled := complete
	scaled.Wanted, scaled.Total, scaled.Updated = 2, 2, 2
	withReplicas := func(before int32) status.Outcome {
		outcome := outcomeOf(scaled, pod("first", newSpec, true), stuck(newSpec, unscheduled(time.Minute)))
		outcome.Manager.Status.LastGood = &v1alpha1.LastGood{Template: newSpec.Digest, Replicas: before}
		return outcome
	}
	rejected := func(age time.Duration) status.Outcome {
		outcome, gone := outcomeOf(updating, old),
			stuck(newSpec, observed.Problem{Kind: observed.Rejected, Message: "the cause", Since: now.Add(-age)})
		outcome.Controller.Finished = []*observed.Object{gone, gone}
		return outcome
	}

	for name, c := range map[string]struct {
		outcome status.Outcome
		phase   v1alpha1.RolloutControllerPhase
		quoted  bool
	}{
		"a change":                   {outcomeOf(updating, old, stuck(newSpec, crashed)), v1alpha1.PhaseFailure, true},
		"a change with no old pod":   {oldPodLost, v1alpha1.PhaseFailure, true},
		"one more replica":           {withReplicas(1), v1alpha1.PhaseFailure, true},
		"a replica that was drained": {withReplicas(2), v1alpha1.PhasePending, true},
		"pods that the node rejects": {rejected(time.Second), v1alpha1.PhaseFailure, true},
		"that, long ago":             {rejected(time.Hour), v1alpha1.PhasePending, false},
		"a refused pod":              {outcomeOf(refused, old), v1alpha1.PhaseFailure, true},
		"a first install":            {outcomeOf(starting, stuck(newSpec, crashed)), v1alpha1.PhasePending, true},
		"that, past its deadline":    {outcomeOf(late, stuck(newSpec, crashed)), v1alpha1.PhaseFailure, true},
		"an earlier spec's pod": {outcomeOf(updating, old, stuck(observed.Template{Digest: "undone"}, crashed)),
			v1alpha1.PhasePending, false},
		"just unscheduled": {outcomeOf(updating, old, stuck(newSpec, unscheduled(time.Second))),
			v1alpha1.PhasePending, false},
		"unscheduled for some time": {outcomeOf(updating, old, stuck(newSpec, unscheduled(20*time.Second))),
			v1alpha1.PhaseFailure, true},
		"while a pod is making room": {outcomeOf(updating, old, leaving, stuck(newSpec, unscheduled(20*time.Second))),
			v1alpha1.PhasePending, false},
	} {
		g, derived := NewWithT(t), status.Derive(c.outcome)
		g.Expect(derived.Phase).To(Equal(c.phase), name)
		quotesCause := ContainSubstring("the cause")
		if !c.quoted {
			quotesCause = Not(quotesCause)
		}
		g.Expect(meta.FindStatusCondition(derived.Conditions, v1alpha1.ConditionReady).Message).To(quotesCause, name)
	}

	_, lookAgain := outcomeOf(updating, stuck(newSpec, unscheduled(time.Second))).Controller.Trouble(now)
	NewWithT(t).Expect(lookAgain).To(Equal(now.Add(observed.Patience - time.Second)))
}
