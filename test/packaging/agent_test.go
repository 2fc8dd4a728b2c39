package packaging_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("config/agent", func() {
	It("runs as an account that can write only Leases, and read no Secret", func(ctx SpecContext) {
		objects := kustomize(ctx, "config/agent")
		Expect(objects.container().Args).To(ContainElements("agent", "--leader-elect"))
		Expect(objects.deployment()).To(And(
			HaveField("Namespace", testenv.AgentNamespace), HaveField("Spec.Template.Spec.ServiceAccountName",
				testenv.AgentAccount)))

		Expect(only[rbacv1.ClusterRole](objects, "ClusterRole").Rules).To(HaveEach(And(
			HaveField("Verbs", HaveEach(BeElementOf("get", "list", "watch"))),
			HaveField("Resources", Not(ContainElement(BeElementOf("secrets", "configmaps", "*")))))))
		Expect(only[rbacv1.Role](objects, "Role").Rules).To(HaveEach(HaveField("Resources", ConsistOf("leases"))))
	})

	It("finds its role on a hub that has config/default, bound to nobody", func(ctx SpecContext) {
		objects := kustomize(ctx, "config/default")
		Expect(all[rbacv1.ClusterRole](objects, "ClusterRole")).To(ContainElement(HaveField("Name", testenv.AgentHubRole)))
		Expect(all[rbacv1.ClusterRoleBinding](objects, "ClusterRoleBinding")).
			NotTo(ContainElement(HaveField("RoleRef.Name", testenv.AgentHubRole)))
	})
})
