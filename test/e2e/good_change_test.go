//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/monitor"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	// pastTheDeadline is longer than the minute that a change has to serve.
	pastTheDeadline = 70 * time.Second
	// apiOutage lets a leader lose its Lease, which takes up to 12 seconds, and then fail to start.
	apiOutage = 20 * time.Second
)

// A subject is an install that gets good changes only.
type subject struct {
	*framework.Manager
	seen    framework.Observation
	changes []monitor.Change
}

func (s *subject) change(ctx context.Context, fields ...string) {
	GinkgoHelper()
	s.changes = append(s.changes, s.Change(ctx, newPods(fields...)))
}

func (s *subject) evictAll(ctx context.Context) {
	GinkgoHelper()
	for _, pod := range podsOf(ctx, framework.Current(ctx, cluster, s.Deployment())) {
		cluster.Evict(ctx, &pod)
	}
}

func (s *subject) expectKept(ctx context.Context, more ...OmegaMatcher) {
	GinkgoHelper()
	// An install that is undone never becomes available, and the monitor explains that best.
	Eventually(ctx, s.Status).Should(Or(
		And(HaveField("Phase", v1alpha1.PhaseAvailable), And(more...)), HaveField("Rollback", Not(BeNil()))))
	s.seen.ExpectRight(s.changes...)
	Expect(s.Status(ctx)).To(HaveField("Rollback", BeNil()))
	Expect(s.Template(ctx)).To(Equal(s.changes[len(s.changes)-1].Template))
}

func haveRestarts(count OmegaMatcher) OmegaMatcher {
	return HaveField("Status.ContainerStatuses", HaveExactElements(HaveField("RestartCount", count)))
}

// Each trouble must outlast a deadline, so all but the last begin together, on an install each.
var _ = Describe("A good change is not undone", Ordered, ContinueOnFailure, framework.Local, func() {
	var drainedDuring, drainedAfter, pulling, robbed, unproven subject

	BeforeAll(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, framework.NamespaceScoped())
		all := []*subject{&drainedDuring, &drainedAfter, &pulling, &robbed, &unproven}
		for _, s := range all {
			s.Manager = createInstall(ctx, tenant)
		}
		registry := framework.StartSlowRegistry()
		for _, s := range all {
			s.AwaitAvailable(ctx)
			s.seen = s.Observe(ctx)
		}

		addQuota(ctx, unproven.Namespace, "count/analysisruns.argoproj.io=0")
		By("making a good change to each install")
		unproven.change(ctx)
		pulling.change(ctx, fmt.Sprintf(`"image": %q`, registry.Image))
		drainedAfter.change(ctx)
		robbed.change(ctx)
		Eventually(ctx, registry.HasStalled).Should(BeTrue())
		robbed.AwaitLeader(ctx)
		robbed.StealLease(ctx)
		drainedAfter.AwaitAvailable(ctx)
		node := unproven.AwaitLeader(ctx).Spec.NodeName

		By("draining the node of two installs, which then have nowhere to run")
		cluster.Kubectl(ctx, "cordon", node)
		DeferCleanup(func(ctx context.Context) { cluster.Kubectl(ctx, "uncordon", node) })
		drainedDuring.change(ctx)
		drainedDuring.evictAll(ctx)
		drainedAfter.evictAll(ctx)
		Expect(testenv.Pause(ctx, pastTheDeadline)).To(Succeed())
		for _, s := range []*subject{&drainedDuring, &drainedAfter} {
			Expect(s.Status(ctx)).To(haveNoLeader())
		}
		cluster.Kubectl(ctx, "uncordon", node)
		registry.Resume()
	})

	It("by a drain during it", func(ctx SpecContext) { drainedDuring.expectKept(ctx, beServing()) })

	It("by a drain just after it", func(ctx SpecContext) { drainedAfter.expectKept(ctx, beServing()) })

	It("by a slow image pull", func(ctx SpecContext) {
		pulling.expectKept(ctx, beServing(), HaveField("Image", HavePrefix("127.0.0.1:")))
	})

	It("by one lost Lease", func(ctx SpecContext) {
		robbed.expectKept(ctx, beServing())
		Expect(robbed.AwaitLeader(ctx)).To(haveRestarts(BeEquivalentTo(1)))
	})

	It("by a quota that refuses the probe", func(ctx SpecContext) {
		unproven.expectKept(ctx,
			testenv.HaveCondition(v1alpha1.ConditionServing, metav1.ConditionUnknown, v1alpha1.RolloutManagerReasonProbeFailed))
	})

	It("by a restart of the API server, during it or just after it", func(ctx SpecContext) {
		during, after := &drainedDuring, &drainedAfter
		after.change(ctx)
		after.AwaitAvailable(ctx)
		leader := after.AwaitLeader(ctx)
		during.change(ctx)
		Eventually(ctx, framework.Fetch(ctx, cluster, during.Deployment())).
			Should(HaveField("Status.ReadyReplicas", BeEquivalentTo(2)))

		cluster.StopAPIServer(ctx)
		Expect(testenv.Pause(ctx, apiOutage)).To(Succeed())
		cluster.StartAPIServer(ctx)
		Eventually(ctx, framework.Fetch(ctx, cluster, leader)).Should(haveRestarts(BeNumerically(">=", 2)),
			"the leader should have lost its Lease, and then failed to start")

		cluster.Operator.AwaitLeader(ctx)
		for _, s := range []*subject{during, after} {
			s.StartPulse(ctx, time.Second).AwaitReconcile(ctx)
			// The status dates from before the outage until the operator, which exited too, reports on this edit.
			s.Edit(ctx, `{"spec": {"networkPolicy": {"enabled": false}}}`)
			s.expectKept(ctx, beServing())
		}
	})
})
