//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
)

const notifyingSpec = `
notifications:
  defaults: true
  services:
    webhook.audit: {url: $audit-url}
    webhook.second: "url: %[1]s/second"
    slack: {apiURL: "%[1]s/slack/", token: unused}
    teams: {recipientUrls: {releases: "%[1]s/teams"}}
  defaultTriggers: [on-rollout-updated, on-rollout-paused, on-rollout-completed]
  subscriptions:
  - recipients: [audit, second]
  - {recipients: ["slack:releases", "teams:releases"], triggers: [on-rollout-completed]}
`

var _ = Describe("The default notifications", func() {
	It("tell webhooks, Slack and Teams of a release", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		receiver := cluster.StartReceiver(ctx, `{"ok": true}`)
		namespace := cluster.NewNamespace(ctx)
		secret := framework.Install{Namespace: namespace}.Secret()
		secret.Type, secret.StringData = corev1.SecretTypeOpaque, map[string]string{"audit-url": receiver.URL + "/audit"}
		Expect(cluster.Create(ctx, secret)).To(Succeed())
		var spec v1alpha1.RolloutManagerSpec
		Expect(yaml.UnmarshalStrict(fmt.Appendf(nil, notifyingSpec, receiver.URL), &spec)).To(Succeed())
		cluster.Install(ctx, namespace, spec)

		rollout := cluster.CreateRollout(ctx, namespace)
		rollout.Release(ctx)
		images, err := rollout.ServingImages(ctx)
		Expect(err).NotTo(HaveOccurred())
		image, headline := images[0], "Rollout "+namespace+"/app is fully released"

		for _, path := range []string{"/audit", "/second"} {
			Eventually(ctx, receiver.Posted).WithArguments(path).Should(ContainElements(
				ContainSubstring(`"on-rollout-updated"`), ContainSubstring(`"on-rollout-paused"`),
				MatchJSON(fmt.Sprintf(`{"trigger": "on-rollout-completed", "namespace": %q, "name": "app",
					"revision": "2", "images": [%q], "text": "%s."}`, namespace, image, headline))))
			for _, body := range receiver.Posted(path) {
				Expect(json.Valid([]byte(body))).To(BeTrue(), body)
			}
		}
		Eventually(ctx, receiver.Posted).WithArguments("/teams").Should(ContainElement(
			And(ContainSubstring(headline), ContainSubstring(image))))
		Eventually(ctx, receiver.Posted).WithArguments("/slack/chat.postMessage").Should(ContainElement(
			WithTransform(url.ParseQuery, And(
				HaveKeyWithValue("text", ConsistOf(headline+".")),
				HaveKeyWithValue("attachments", ConsistOf(ContainSubstring(image)))))))
	})
})
