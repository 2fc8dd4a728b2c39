package controllers_test

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	rbacv1 "k8s.io/api/rbac/v1"
)

// baseRules has groups, resources and verbs. The order counts: other tools compare the role as a whole.
var baseRules = []rbacv1.PolicyRule{
	rule("argoproj.io", "rollouts rollouts/status rollouts/finalizers", "get list watch update patch"),
	rule("argoproj.io", "analysisruns analysisruns/finalizers experiments experiments/finalizers",
		"create get list watch update patch delete"),
	rule("argoproj.io", "analysistemplates clusteranalysistemplates", "get list watch"),
	rule("apps", "replicasets", "create get list watch update patch delete"),
	rule(",apps", "deployments podtemplates", "get list watch update patch"),
	rule("", "services", "get list watch patch create delete"),
	rule("coordination.k8s.io", "leases", "create get update"),
	rule("", "secrets configmaps", "get list watch"),
	rule("", "pods", "list update watch"),
	rule("", "pods/eviction", "create"),
	rule("", "events", "create update patch"),
	rule("networking.k8s.io,extensions", "ingresses", "create get list watch patch"),
	rule("batch", "jobs", "create get list watch update patch delete"),
	rule("networking.istio.io", "virtualservices destinationrules", "watch get update patch list"),
	rule("split.smi-spec.io", "trafficsplits", "create watch get update patch"),
	rule("getambassador.io,x.getambassador.io", "mappings ambassadormappings", "create watch get update list delete"),
	rule("", "endpoints", "get"),
	rule("elbv2.k8s.aws,eks.amazonaws.com", "targetgroupbindings", "list get"),
	rule("appmesh.k8s.aws", "virtualservices", "watch get list"),
	rule("appmesh.k8s.aws", "virtualnodes virtualrouters", "watch get list update patch"),
	rule("traefik.containo.us,traefik.io", "traefikservices", "watch get update"),
	rule("apisix.apache.org", "apisixroutes", "watch get update"),
	rule("route.openshift.io", "routes", "create watch get update patch list"),
}

func rule(groups, resources, verbs string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{
		APIGroups: strings.Split(groups, ","), Resources: strings.Fields(resources), Verbs: strings.Fields(verbs),
	}
}

func grant(verb, group, name string) gomegatypes.GomegaMatcher {
	return HaveField("Rules", ContainElement(And(HaveField("Verbs", ContainElement(verb)),
		HaveField("APIGroups", ContainElement(group)), HaveField("Resources", ContainElement(name)))))
}

func bind(kind, name, ns string) gomegatypes.GomegaMatcher {
	return And(HaveField("RoleRef", rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}),
		HaveField("Subjects", ConsistOf(rbacv1.Subject{Kind: "ServiceAccount", Namespace: ns, Name: appName})))
}

var _ = Describe("RBAC", func() {
	var ns string

	BeforeEach(func() { ns = newNamespace() })

	It("gives a cluster-scoped controller ClusterRoles", func() {
		useOperator(clusterScoped)
		install(ns, "{}")

		Expect(get(clusterRole()).Rules).To(Equal(baseRules))
		Expect(get(clusterRoleBinding())).To(bind("ClusterRole", appName, ns))
		Expect(get(extra(clusterRole()))).To(And(grant("get", "", "pods"), grant("update", "networking.k8s.io", "ingresses")))
		Expect(get(extra(clusterRoleBinding()))).To(bind("ClusterRole", appName+"-extra", ns))
		awaitAbsent(namespaceRBAC(ns)...)
	})

	It("lets the built-in roles reach Argo Rollouts' kinds", func() {
		useOperator(clusterScoped)
		install(ns, "{}")

		const others = " experiments analysistemplates clusteranalysistemplates analysisruns"
		write := rule("argoproj.io", "rollouts rollouts/scale rollouts/status"+others,
			"create delete deletecollection get list patch update watch")
		view := rule("argoproj.io", "rollouts rollouts/scale"+others, "get list watch")
		for to, wanted := range map[string]rbacv1.PolicyRule{"admin": write, "edit": write, "view": view} {
			aggregate := get(aggregateRole(to))
			Expect(aggregate.Rules).To(ConsistOf(wanted))
			Expect(aggregate).To(And(haveLabel(labelName, aggregate.Name), haveLabel(labelComponent, "aggregate-cluster-role"),
				haveLabel("rbac.authorization.k8s.io/aggregate-to-"+to, "true")))
		}
	})

	It("gives a namespace-scoped controller Roles and nothing wider", func() {
		useOperator(namespaceScoped)
		rm := install(ns, tenant)

		Expect(container(ns).Args).To(Equal([]string{"--namespaced"}))
		Expect(get(role(ns)).Rules).To(Equal(baseRules))
		Expect(get(roleBinding(ns))).To(bind("Role", appName, ns))
		Expect(get(extra(roleBinding(ns)))).To(bind("Role", appName+"-extra", ns))
		for _, key := range tenantInstall(ns) {
			Expect(get(key)).To(beControlledBy(rm), describe(key))
		}
		awaitPresent(aggregateRoles()...)
		awaitAbsent(clusterRBAC()...)
	})

	It("swaps the roles, and recreates nothing else, when the scope changes", func() {
		useOperator(namespaceScoped)
		rm := install(ns, tenant)
		before := uids(workloadObjects(ns)...)

		useOperator(clusterScoped)
		reconfigure(rm, "{}")
		awaitPresent(clusterRBAC()...)
		awaitAbsent(namespaceRBAC(ns)...)
		Expect(container(ns).Args).To(BeEmpty())

		useOperator(namespaceScoped)
		reconfigure(rm, tenant)
		awaitPresent(namespaceRBAC(ns)...)
		awaitAbsent(clusterRBAC()...)
		Expect(container(ns).Args).To(Equal([]string{"--namespaced"}))
		Expect(uids(workloadObjects(ns)...)).To(Equal(before))
	})

	It("leaves a user's role of the other scope alone", func() {
		useOperator(clusterScoped)
		before := versions(create(role(ns)))
		install(ns, "{}")
		settle()
		Expect(versions(role(ns))).To(Equal(before))
	})

	It("ships a role for the operator with no wildcard, escalate or bind", func() {
		shipped, err := cluster.ShippedRole()
		Expect(err).NotTo(HaveOccurred())
		Expect(shipped.Rules).NotTo(BeEmpty())
		Expect(shipped.AggregationRule).To(BeNil())
		for _, r := range shipped.Rules {
			Expect(slices.Concat(r.APIGroups, r.Resources, r.Verbs, r.NonResourceURLs)).
				NotTo(ContainElement(ContainSubstring("*")))
			Expect(r.Verbs).NotTo(ContainElement(BeElementOf("escalate", "bind")))
		}
		var impersonation []rbacv1.PolicyRule
		Expect(shipped.Rules).To(ContainElement(HaveField("Verbs", ContainElement("impersonate")), &impersonation))
		Expect(impersonation).To(HaveEach(HaveField("Resources", ConsistOf("serviceaccounts"))), "never a user or a group")
	})
})
