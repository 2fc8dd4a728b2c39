package rollout_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// The labels are what ComputePodTemplateHash of Argo Rollouts returns, with no collision and with two.
func TestThePodHashIsThatOfArgoRollouts(t *testing.T) {
	const (
		plain = `{spec: {containers: [{name: app, image: "app:1"}]}}`
		full  = `{metadata: {labels: {app: web}, annotations: {a: "<b>"}}, spec: {containers: [{name: app, image: "app:1",
			resources: {limits: {cpu: 0.5}}, readinessProbe: {httpGet: {port: http}}, envFrom: [{configMapRef: {name: a}}]}],
			volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {}}}}]}}`
	)
	for _, c := range []struct{ version, template, label, afterCollisions string }{
		{"v1.8.4", plain, "5fdf968f89", "5d9c588559"},
		{"v1.8.4", full, "c85c4bbdc", "cb56548b5"},
		{"v1.10.1", plain, "597796c76f", "745b895c59"},
		{"v1.10.1", full, "6cc4c8ddf9", "54bbff6cb9"},
		{"latest", plain, "597796c76f", "745b895c59"},
	} {
		g := NewWithT(t)
		template, err := rollout.Template(parse(g, "spec: {template: "+c.template+"}"))
		g.Expect(err).NotTo(HaveOccurred())
		hash, hashing := rollout.HashTemplate(&template), rollout.HashingOf(c.version)
		g.Expect([]string{hash.Label(hashing, 0), hash.Label(hashing, 2)}).
			To(HaveExactElements(c.label, c.afterCollisions), "%s: %s", c.version, c.template)
	}
}
