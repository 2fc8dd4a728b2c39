//go:build e2e

package e2e

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
)

const (
	hookToken = "only-in-the-secret"
	// hookService takes the receiver's URL.
	hookService = `{url: "%s", headers: [{name: Authorization, value: Bearer $hook-token}]}`
)

// A stake is what a team stands to lose: a Rollout with its pods, and the token of a webhook that hears of its
// releases.
type stake struct {
	*framework.Rollout
	receiver *framework.Receiver
	uid      types.UID
	pods     []string
}

func newStake(ctx context.Context) *stake {
	return &stake{receiver: cluster.StartReceiver(ctx, "")}
}

// spec is that of a RolloutManager whose controller calls the webhook.
func (s *stake) spec() (spec v1alpha1.RolloutManagerSpec) {
	GinkgoHelper()
	Expect(
		yaml.UnmarshalStrict(fmt.Appendf(nil, `notifications: {defaults: true, services: {webhook.hook: `+hookService+`},
		subscriptions: [{recipients: [hook], triggers: [on-rollout-completed]}]}`, s.receiver.URL), &spec)).To(Succeed())
	return spec
}

// values are the same settings for the chart, with the token.
func (s *stake) values() string {
	return fmt.Sprintf(`
notifications:
  secret: {create: true, items: {hook-token: `+hookToken+`}}
  notifiers: {service.webhook.hook: '`+hookService+`'}
  templates: {template.released: 'webhook: {hook: {method: POST, body: released}}'}
  triggers: {trigger.on-rollout-completed: '[{send: [released]}]'}
  subscriptions: [{recipients: [hook], triggers: [on-rollout-completed]}]
`, s.receiver.URL)
}

func addToken(ctx context.Context, to *framework.Cluster, install framework.Install) {
	GinkgoHelper()
	to.MergePatch(ctx, install.Secret(), `{"stringData": {"hook-token": "`+hookToken+`"}}`)
}

// deploy creates the Rollout in a namespace of its own, and waits for its pods.
func (s *stake) deploy(ctx context.Context) {
	GinkgoHelper()
	s.Rollout = cluster.CreateRollout(ctx, cluster.NewNamespace(ctx))
	s.AwaitHealthy(ctx)
	s.remember(ctx)
}

func (s *stake) remember(ctx context.Context) {
	GinkgoHelper()
	s.uid, s.pods = s.Live(ctx).GetUID(), servingPods(ctx, s.Rollout)
}

// expectWhole checks that the Rollout and its pods are the same ones, that a controller releases it, and that the
// webhook hears of that with the token.
func (s *stake) expectWhole(ctx context.Context) {
	GinkgoHelper()
	Expect(s.Live(ctx)).To(And(HaveField("GetUID()", s.uid), HaveField("GetDeletionTimestamp()", BeNil())))
	Expect(servingPods(ctx, s.Rollout)).To(ConsistOf(s.pods))
	s.AwaitHealthy(ctx)
	s.StartCanary(ctx)
	s.expectPromoted(ctx)
}

func (s *stake) expectPromoted(ctx context.Context) {
	GinkgoHelper()
	heard := len(s.receiver.Credentials())
	s.Promote(ctx)
	Eventually(ctx, func() []string { return s.receiver.Credentials()[heard:] }).
		Should(And(Not(BeEmpty()), HaveEach("Bearer "+hookToken)))
	s.remember(ctx)
}

func servingPods(ctx context.Context, rollout *framework.Rollout) []string {
	GinkgoHelper()
	pods, err := rollout.ServingPods(ctx)
	Expect(err).NotTo(HaveOccurred())
	return pods
}
