//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/monitor"
)

// A trial is a bad edit on an install of its own.
type trial struct {
	badEdit
	manager  *framework.Manager
	seen     framework.Observation
	rollout  *framework.Rollout
	good     string
	change   monitor.Change
	editedAt time.Time
}

func (t *trial) begin(ctx context.Context) {
	GinkgoHelper()
	t.manager.AwaitAvailable(ctx)
	t.seen, t.good = t.manager.Observe(ctx), t.manager.Template(ctx)
	t.rollout = cluster.CreateRollout(ctx, t.manager.Namespace, t.manager.Label)
	if t.prepare != nil {
		t.prepare(ctx, t.manager.Namespace)
	}
	t.editedAt = time.Now()
	t.change = t.manager.Change(ctx, newPods(t.fields))
	t.change.Bad = true
}

func (t *trial) expectUndone(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, t.manager.Status).Within(2 * framework.Timeout).Should(And(
		HaveField("Rollback", Not(BeNil())), beServing()))
	status := t.manager.AwaitFailure(ctx, v1alpha1.RolloutManagerReasonChangeFailed)
	message := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady).Message
	outage := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionServing).LastTransitionTime.Sub(t.editedAt)
	AddReportEntry("undone", fmt.Sprintf("serving again %s after the edit: %s", outage.Round(time.Second), message))
	Expect(message).To(MatchRegexp(t.cause))
	Expect(t.manager.Template(ctx)).To(Equal(t.good))
	t.rollout.Release(ctx)
	t.seen.ExpectRight(t.change)
}

// Most of these edits take more than a minute to fail, so all are made at the start.
var _ = Describe("An edit whose pod starts but does not serve", Ordered, ContinueOnFailure, framework.Local, func() {
	var trials []*trial
	for _, edit := range badEdits {
		trials = append(trials, &trial{badEdit: edit})
	}

	BeforeAll(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, tenantsAndHosts())
		for _, t := range slices.Backward(trials) {
			t.manager = createInstall(ctx, t.spec)
		}
		for _, t := range slices.Backward(trials) {
			t.begin(ctx)
		}

		By("restarting the operator once the last edit has replaced the good pod")
		last := trials[0]
		Eventually(ctx, last.seen.Exits.All).ShouldNot(BeEmpty())
		cluster.Operator.Restart(ctx, tenantsAndHosts())
	})

	for _, t := range trials {
		It("is undone, with its cause, and a canary works again: "+t.name, func(ctx SpecContext) { t.expectUndone(ctx) })
	}

	It("is not tried again until the spec is corrected, and then the install recovers", func(ctx SpecContext) {
		corrections := map[*trial]monitor.Change{}
		for _, t := range trials {
			deployment := framework.Current(ctx, cluster, t.manager.Deployment())
			// The first install, the edit and its undoing are the only revisions.
			Expect(deployment.Annotations).To(HaveKeyWithValue("deployment.kubernetes.io/revision", "3"), t.name)
			corrections[t] = t.manager.Change(ctx, newPods(t.correction))
		}
		for _, t := range trials {
			By("awaiting the correction of " + t.name)
			t.manager.AwaitAvailable(ctx)
			Expect(t.manager.Status(ctx)).To(And(beServing(), HaveField("Rollback", BeNil())))
			Expect(t.manager.Template(ctx)).To(Equal(corrections[t].Template))
			t.seen.ExpectRight(t.change, corrections[t])
		}
	})
})
