//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	// The ports are moved, so that reading the controller's counters also shows that the Service follows.
	everyNotification = `
extraCommandArgs: [--metricsPort=9090, --healthzPort=9080]
notifications:
  defaults: true
  services:
    webhook.audit: {url: "%s/audit"}
  templates:
    big: {webhook: {audit: {method: POST, body: '{"name": "{{ .rollout.metadata.name }}", "text": "big"}'}}}
  triggers:
    big: [{when: rollout.spec.replicas > 2, send: [big]}]
  subscriptions:
  - recipients: [audit]
    triggers: [big, on-rollout-updated, on-rollout-step-completed, on-rollout-paused, on-rollout-completed,
      on-rollout-aborted, on-scaling-replica-set, on-analysis-run-running, on-analysis-run-failed,
      on-analysis-run-error]
`
	// analysisTemplate takes a name, and the method with which it asks the receiver. That refuses all but POST.
	analysisTemplate = `{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: %s}, spec: {metrics: [
		{name: m, initialDelay: 3s, consecutiveErrorLimit: 0, successCondition: result.ok == %t,
		provider: {web: {method: %s, url: "%s/analysis"}}}]}}`
)

// defaultMessages has what each says, by the reason of Argo Rollouts' event.
var defaultMessages = map[string]struct{ trigger, news string }{
	"RolloutUpdated":       {"on-rollout-updated", "has started a new release"},
	"RolloutStepCompleted": {"on-rollout-step-completed", "has finished a step"},
	"RolloutPaused":        {"on-rollout-paused", "is paused"},
	"RolloutCompleted":     {"on-rollout-completed", "is fully released"},
	"RolloutAborted":       {"on-rollout-aborted", "has abandoned its release"},
	"ScalingReplicaSet":    {"on-scaling-replica-set", "is scaling one of its ReplicaSets"},
	"AnalysisRunRunning":   {"on-analysis-run-running", "is being analyzed"},
	"AnalysisRunFailed":    {"on-analysis-run-failed", "did not pass an analysis"},
	"AnalysisRunError":     {"on-analysis-run-error", "could not be analyzed"},
}

type notification struct{ Trigger, Name, Revision, Text string }

func received(receiver *framework.Receiver) []notification {
	GinkgoHelper()
	bodies := receiver.Posted("/audit")
	all := make([]notification, len(bodies))
	for i, body := range bodies {
		Expect(json.Unmarshal([]byte(body), &all[i])).To(Succeed(), body)
	}
	return all
}

var _ = Describe("Each default notification", func() {
	It("is sent once for its event, with true words, and never otherwise", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		receiver := cluster.StartReceiver(ctx, `{"ok": true}`)
		namespace := cluster.NewNamespace(ctx)
		var spec v1alpha1.RolloutManagerSpec
		Expect(yaml.UnmarshalStrict(fmt.Appendf(nil, everyNotification, receiver.URL), &spec)).To(Succeed())
		cluster.Install(ctx, namespace, spec)

		rollouts := map[string]*framework.Rollout{}
		for _, name := range []string{"quiet", "big", "promoted"} {
			rollouts[name] = cluster.CreateNamedRollout(ctx, namespace, name)
		}
		for name, method := range map[string]string{"passes": "POST", "fails": "POST", "errs": "GET"} {
			template := testenv.Manifest(analysisTemplate, name, name == "passes", method, receiver.URL)
			template.SetNamespace(namespace)
			Expect(cluster.Create(ctx, template)).To(Succeed())
			rollouts[name] = cluster.CreateNamedRollout(ctx, namespace, name, func(r *unstructured.Unstructured) {
				testenv.Merge(r, "spec: {strategy: {canary: {steps: [{analysis: {templates: [{templateName: %s}]}}]}}}", name)
			})
		}
		for name, rollout := range rollouts {
			rollout.AwaitHealthy(ctx)
			if name != "quiet" && name != "big" {
				rollout.ChangeImage(ctx)
			}
		}
		cluster.MergePatch(ctx, rollouts["big"].Live(ctx), `{"spec": {"replicas": 3}}`)
		rollouts["promoted"].AwaitPause(ctx)
		rollouts["promoted"].Promote(ctx)
		rollouts["passes"].AwaitPromoted(ctx)
		rollouts["fails"].AwaitAborted(ctx)
		rollouts["errs"].AwaitAborted(ctx)
		By("changing every Rollout, at which the engine evaluates every trigger")
		cluster.Kubectl(ctx, "label", "rollouts.argoproj.io", "--all", "--namespace", namespace, "changed=yes")

		// Every Rollout has also had a first revision.
		secondRevision := map[string][]string{
			"quiet": nil, "big": nil,
			"promoted": {"RolloutUpdated", "ScalingReplicaSet", "RolloutStepCompleted", "RolloutPaused", "RolloutCompleted"},
			"passes": {
				"RolloutUpdated", "ScalingReplicaSet", "AnalysisRunRunning", "RolloutStepCompleted", "RolloutCompleted",
			},
			"fails": {"RolloutUpdated", "AnalysisRunRunning", "AnalysisRunFailed", "RolloutAborted"},
			"errs":  {"RolloutUpdated", "AnalysisRunRunning", "AnalysisRunError", "RolloutAborted"},
		}
		want := map[notification]bool{{Name: "big", Text: "big"}: true}
		for name, reasons := range secondRevision {
			expect := func(revision, reason, news string) {
				text := fmt.Sprintf("Rollout %s/%s %s.", namespace, name, cmp.Or(news, defaultMessages[reason].news))
				want[notification{defaultMessages[reason].trigger, name, revision, text}] = true
			}
			expect("1", "RolloutUpdated", "")
			expect("1", "ScalingReplicaSet", "")
			expect("1", "RolloutCompleted", "has no earlier release, so this revision is stable at once")
			for _, reason := range reasons {
				expect("2", reason, "")
			}
		}

		// Argo Rollouts records an event again if its write of the status has met a conflict, so its own counter says how
		// many there were.
		controller := "http://" + cluster.Forward(namespace, "argo-rollouts-metrics", 8090)
		expectExactlyThose := func(g Gomega) {
			metrics, err := testenv.Scrape(ctx, controller)
			g.Expect(err).NotTo(HaveOccurred())
			got, counts := map[notification]bool{}, map[[2]string]float64{}
			for _, n := range received(receiver) {
				got[n] = true
				counts[[2]string{n.Name, n.Trigger}]++
			}
			g.Expect(slices.Collect(maps.Keys(got))).To(ConsistOf(slices.Collect(maps.Keys(want))))
			g.Expect(counts).To(HaveKeyWithValue([2]string{"big", ""}, 1.0))
			for name := range rollouts {
				for reason, message := range defaultMessages {
					g.Expect(counts[[2]string{name, message.trigger}]).
						To(Equal(metrics.Sum("rollout_events_total", "name="+name, "reason="+reason)), "%s of %s", reason, name)
				}
			}
		}
		Eventually(ctx, expectExactlyThose).Should(Succeed())
		Consistently(ctx, expectExactlyThose).WithTimeout(3 * time.Second).Should(Succeed())
	})
})
