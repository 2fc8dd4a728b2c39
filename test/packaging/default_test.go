package packaging_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

var _ = Describe("config/default", func() {
	var objects manifests

	BeforeEach(func(ctx SpecContext) { objects = kustomize(ctx, "config/default") })

	It("keeps what must not change for it to apply over v0.0.x", func() {
		Expect(objects.deployment()).To(And(
			HaveField("Namespace", "argo-rollouts-manager-system"),
			HaveField("Name", "argo-rollouts-manager-controller-manager"),
			HaveField("Spec.Selector.MatchLabels", Equal(map[string]string{"control-plane": "controller-manager"})),
			HaveField("Spec.Template.Spec.Containers", HaveExactElements(HaveField("Name", "manager"))),
		))
	})

	It("has Go collect garbage before the memory limit is reached", func() {
		container := objects.container()
		Expect(container.Resources.Limits.Memory().String()).To(Equal("128Mi"))
		Expect(container.Env).To(ContainElement(corev1.EnvVar{Name: "GOMEMLIMIT", Value: "100MiB"}))
	})

	It("reads the ConfigMap of settings, and does not ship it", func() {
		Expect(objects.container().EnvFrom).To(ConsistOf(And(HaveField("Prefix", settings.OverridePrefix),
			HaveField("ConfigMapRef.Name", settings.ConfigMapName), HaveField("ConfigMapRef.Optional", HaveValue(BeTrue())))))
		Expect(all[corev1.ConfigMap](objects, "ConfigMap")).To(BeEmpty())
		Expect(objects.settings().Origin.Installer).To(Equal(settings.Manifests))
	})

	aggregatedTo := func(builtIn string) (rules []rbacv1.PolicyRule) {
		for _, role := range all[rbacv1.ClusterRole](objects, "ClusterRole") {
			if role.Labels["rbac.authorization.k8s.io/aggregate-to-"+builtIn] == "true" {
				rules = append(rules, role.Rules...)
			}
		}
		return rules
	}

	DescribeTable("adds triggers to a built-in role, but neither their status nor RolloutManagers",
		func(builtIn string, verbs ...string) {
			Expect(aggregatedTo(builtIn)).To(ContainElement(
				rbacv1.PolicyRule{APIGroups: []string{"argoproj.io"}, Resources: []string{"rollouttriggers"}, Verbs: verbs}))
			Expect(aggregatedTo(builtIn)).To(HaveEach(And(
				HaveField("APIGroups", ConsistOf("argoproj.io")),
				HaveField("Resources", Not(ContainElement(MatchRegexp(`^rolloutmanagers|/status$|\*`)))),
				HaveField("Verbs", HaveEach(BeElementOf(verbs))))))
		},
		Entry("admin", "admin", "create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"),
		Entry("edit", "edit", "create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"),
		Entry("view", "view", "get", "list", "watch"),
	)
})
