package controllers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

const anyTenant = "TENANT_NAMESPACES=*"

// expectBound waits until a binding has exactly the accounts of these namespaces.
func expectBound(binding *rbacv1.ClusterRoleBinding, namespaces ...string) {
	GinkgoHelper()
	Eventually(func() (bound []string, err error) {
		live, err := read(binding)()
		for _, subject := range live.Subjects {
			bound = append(bound, subject.Namespace)
		}
		return bound, err
	}).Should(ConsistOf(namespaces))
}

// expectRest checks that no two installs undo each other's writes, not even after a restart.
func expectRest() {
	GinkgoHelper()
	settle()
	writes := recordInstallWrites()
	restartOperator()
	Expect(writes()).To(BeEmpty())
}

func uninstall(rm *v1alpha1.RolloutManager) {
	GinkgoHelper()
	remove(rm)
	collectGarbage(rm)
}

func haveRule(resource, verb string) OmegaMatcher {
	return HaveField("Rules", ContainElement(
		And(HaveField("Resources", ContainElement(resource)), HaveField("Verbs", ContainElement(verb)))))
}

var _ = Describe("Cluster-scoped RolloutManagers with different ids", underRaceDetector, func() {
	const gateway = "plugins: {trafficManagement: [{name: argoproj-labs/gatewayAPI, location: 'file:///g'}]}"
	var ns, other string
	dashboardRole := &rbacv1.ClusterRole{ObjectMeta: named("", appName+"-dashboard")}
	dashboardBinding := &rbacv1.ClusterRoleBinding{ObjectMeta: dashboardRole.ObjectMeta}

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns, other = newNamespace(), newNamespace()
	})

	DescribeTable("share the cluster roles, which outlast either and go with the last", func(leaves int) {
		both := []*v1alpha1.RolloutManager{install(ns, "{additionalMetadata: {labels: {main: a}}}")}
		roles, pods := uids(clusterRBAC()...), get(deployment(ns)).Generation
		both = append(both, install(other, "{instanceID: trial, additionalMetadata: {labels: {trial: b}}, "+gateway+"}"))
		expectRest()
		expectBound(clusterRoleBinding(), ns, other)
		expectBound(extra(clusterRoleBinding()), ns, other)
		Expect(get(extra(clusterRole()))).
			To(And(haveRule("httproutes", "update"), haveLabel("main", "a"), haveLabel("trial", "b")))
		Expect(get(aggregateRole("view"))).To(And(haveLabel("main", "a"), Not(haveLabel("trial", "b"))))
		Expect(get(deployment(ns)).Generation).To(Equal(pods))

		stays := both[1-leaves]
		uninstall(both[leaves])
		expectBound(clusterRoleBinding(), stays.Namespace)
		awaitReconciled(stays)
		expectRest()
		Expect(uids(clusterRBAC()...)).To(Equal(roles))
		Expect(get(clusterRole())).To(haveAnnotation(annotationOwnerUID, string(stays.UID)))
		Expect(get(aggregateRole("view")).Labels).To(HaveKey([]string{"trial", "main"}[leaves]))

		uninstall(stays)
		awaitAbsent(clusterObjects()...)
	},
		Entry("when the first goes", 0),
		Entry("when the second goes", 1),
	)

	It("cannot reset each other's ALB weights, while one that is alone can reset its own", func() {
		main := install(ns, "{}")
		Expect(get(extra(clusterRole()))).To(haveRule("ingresses", "update"))
		trial := install(other, "{instanceID: trial}")
		Expect(get(extra(clusterRole()))).NotTo(haveRule("ingresses", "update"))
		Expect(container(ns).Args).To(BeEmpty())
		Expect(container(other).Args).To(HaveExactElements("--instance-id=trial", "--alb-ingress-classes=alb-trial"))

		By("leaving its pods alone when the other goes or comes")
		pods := get(deployment(other)).Generation
		uninstall(main)
		Eventually(read(extra(clusterRole()))).Should(haveRule("ingresses", "update"))
		settle()
		Expect(get(deployment(other)).Generation).To(Equal(pods))
		reconfigure(trial, "{instanceID: trial, version: v1.10.1}")
		install(ns, "{}")
		expectRest()
		Expect(container(other).Args).To(HaveExactElements("--instance-id=trial"))
		Expect(get(extra(clusterRole()))).NotTo(haveRule("ingresses", "update"))
	})

	It("change spec.rbac only together, and the one that was not edited is still repaired", func() {
		const narrow = "rbac: {providers: [nginx, istio], listSecrets: false}"
		main, trial := install(ns, "{}"), install(other, "{instanceID: trial}")
		setSpec(main, "{"+narrow+"}")
		awaitFailure(main, "Conflict", "spec.rbac", other+"/main")
		reconfigure(trial, "{instanceID: trial, logging: {level: debug}}")
		remove(clusterRole())
		Eventually(read(clusterRole())).Should(haveRule("secrets", "list"))
		expectRest()
		expectBound(clusterRoleBinding(), ns, other)

		By("waiting for the one that could not follow")
		setSpec(main, "{suspend: true, "+narrow+"}")
		setSpec(trial, "{instanceID: trial, rbac: {listSecrets: false, providers: [istio, nginx]}}")
		awaitFailure(trial, "Conflict", "not suspended")
		reconfigure(main, "{"+narrow+"}")
		awaitReconciled(trial)
		expectRest()
		Expect(get(clusterRole())).NotTo(haveRule("secrets", "list"))
		awaitPresent(extra(role(ns)), extra(role(other)))
	})

	DescribeTable("keep the rights of one that is no longer looked after", func(freeze func(*v1alpha1.RolloutManager)) {
		main, trial := install(ns, "{"+gateway+", dashboard: {enabled: true}}"), install(other, "{instanceID: trial}")
		freeze(main)
		reconfigure(trial, "{instanceID: trial, additionalMetadata: {labels: {a: b}}}")
		remove(extra(clusterRoleBinding()))
		expectBound(extra(clusterRoleBinding()), ns, other)
		uninstall(trial)
		expectRest()
		Expect(get(extra(clusterRole()))).To(haveRule("httproutes", "update"))
		Expect(get(clusterRoleBinding()).Subjects).To(ContainElement(HaveField("Namespace", ns)))
		expectBound(dashboardBinding, ns)

		remove(main)
		remove(deployment(ns))
		awaitAbsent(append(clusterRBAC(), dashboardRole, dashboardBinding)...)
	},
		Entry("as it is invalid", func(rm *v1alpha1.RolloutManager) {
			setSpec(rm, "{image: Not An Image}")
			awaitFailure(rm, "InvalidSpec")
		}),
		Entry("as it is an orphan", deleteOrphaning),
	)

	It("have a dashboard each, if both may write or neither", func() {
		main := install(ns, "{dashboard: {enabled: true}}")
		trial := submit(other, "main", "{instanceID: trial, dashboard: {enabled: true, readOnly: false}}")
		awaitFailure(trial, "Conflict", "readOnly", ns+"/main")
		Expect(get(dashboardRole)).NotTo(haveRule("rollouts", "patch"))

		reconfigure(trial, "{instanceID: trial, dashboard: {enabled: true}}")
		expectBound(dashboardBinding, ns, other)
		expectRest()
		reconfigure(main, "{}")
		expectBound(dashboardBinding, other)
		expectRest()
		reconfigure(trial, "{instanceID: trial}")
		awaitAbsent(dashboardRole, dashboardBinding)
	})

	It("lose the cluster roles on becoming a tenant, once the new controller serves", func() {
		useOperator(clusterScoped, anyTenant)
		install(ns, "{}")
		rm := install(other, "{instanceID: blue}")
		makeAvailable(rm)
		old := leaderOf(rm)
		reconfigure(rm, "{instanceID: blue, namespaceScoped: true, additionalMetadata: {labels: {team: a}}}")
		remove(old)
		settle()
		expectBound(clusterRoleBinding(), ns, other)
		Expect(get(clusterRole())).NotTo(haveLabel("team", "a"))

		makeAvailable(rm)
		expectBound(clusterRoleBinding(), ns)
		expectBound(extra(clusterRoleBinding()), ns)
	})

	It("do not go back to an id that another has taken since", func() {
		main := install(ns, "{}")
		makeAvailable(main)
		old := leaderOf(main)
		heir := submit(other, "heir", "{}")
		reconfigure(main, "{instanceID: blue}")
		settle()
		awaitFailure(heir, clusterTaken, ns+"/main")

		Expect(admin.Delete(ctx, old, client.GracePeriodSeconds(0))).To(Succeed())
		awaitReconciled(heir)
		bad := runPod(ns, "bad", podReady)
		takeLease(bad)
		awaitStatus(main, HaveField("Leader", bad.Name))
		endContainer(bad, corev1.PodRunning, "OOMKilled", 137)
		awaitStatus(main, HaveField("Rollback.Final", true), haveMessage("OOMKilled"))
		settle()
		Expect(container(ns).Args).To(ContainElement("--instance-id=blue"))
	})
})

var _ = Describe("Tenants beside a cluster-scoped RolloutManager", underRaceDetector, func() {
	const blue = "{namespaceScoped: true, instanceID: blue}"
	var ns, team string

	BeforeEach(func() {
		useOperator(clusterScoped, anyTenant)
		ns, team = newNamespace(), newNamespace()
	})

	It("change nothing of it, and neither can reset the other's ALB weights", func() {
		main := install(ns, "{additionalMetadata: {labels: {main: a}}}")
		settle()
		before := versions(clusterInstall(ns)...)
		rm := install(team, blue)
		install(newNamespace(), blue)
		Expect([]client.Object{get(extra(clusterRole())), get(extra(role(team)))}).
			To(HaveEach(Not(haveRule("ingresses", "update"))))
		Expect(container(team).Args).To(ContainElement("--alb-ingress-classes=alb-blue"))
		reconfigure(rm, "{namespaceScoped: true, instanceID: blue, extraCommandArgs: [--alb-ingress-classes=inner]}")
		Expect(container(team).Args).
			To(HaveExactElements("--namespaced", "--instance-id=blue", "--alb-ingress-classes=inner"))
		expectRest()
		Expect(versions(clusterInstall(ns)...)).To(Equal(before))

		before = versions(tenantInstall(team)...)
		uninstall(main)
		awaitAbsent(clusterRBAC()...)
		expectRest()
		Expect(versions(tenantInstall(team)...)).To(Equal(before))
	})

	DescribeTable("wait while it has their id, however they give that", func(id string) {
		main := install(ns, "{instanceID: blue}")
		rm := submit(team, "main", "{namespaceScoped: true, "+id+"}")
		awaitFailure(rm, namespaceTaken, ns+"/main", "every namespace")
		awaitAbsent(tenantInstall(team)...)
		uninstall(main)
		awaitReconciled(rm)

		main = submit(ns, "main", "{instanceID: blue}")
		awaitFailure(main, clusterTaken, team+"/main")
		uninstall(rm)
		awaitReconciled(main)
	},
		Entry("in the field", "instanceID: blue"),
		Entry("as an argument", "extraCommandArgs: [--instance-id, blue]"),
		Entry("by a variable", "extraCommandArgs: ['--instance-id=$(ID)']"),
		Entry("in a patch",
			"podTemplate: {spec: {containers: [{name: argo-rollouts, args: [--namespaced, --instance-id=blue]}]}}"),
	)

	It("wait for a controller whose RolloutManager has become ineligible, for as long as it runs", func() {
		main := install(ns, "{}")
		useOperator(namespaceScoped)
		awaitFailure(main, "InvalidRolloutManagerScope")
		rm := submit(team, "main", tenant)
		awaitFailure(rm, namespaceTaken, ns+"/main")
		install(newNamespace(), blue)

		remove(deployment(ns))
		awaitReconciled(rm)
	})

	It("cannot stop its repairs, or another tenant's, by editing their own Deployment", func() {
		main, second := install(ns, "{}"), newNamespace()
		install(team, blue)
		patch(rolloutManager(team, "main"), "spec: {suspend: true}")
		settle()
		patch(deployment(team), "spec: {template: {spec: {containers: [{name: argo-rollouts, image: i}]}}}")
		settle()
		remove(deployment(ns))
		awaitPresent(deployment(ns))
		awaitReconciled(main)

		uninstall(main)
		install(second, tenant)
	})

	It("keep their Rollouts as orphans, which a Deployment with no rights cannot pass for", func() {
		deleteOrphaning(install(team, blue))
		forged := foreignDeployment(newNamespace())
		forged.Labels = map[string]string{labelManaged: "true"}
		create(forged)
		settle()
		main := submit(ns, "main", "{instanceID: blue}")
		awaitFailure(main, "Conflict", "Deployment "+team+"/")
		reconfigure(main, "{}")
	})

	It("let only one of those that appear at once with one id write a controller", func() {
		var all []*v1alpha1.RolloutManager
		whileDown(func() {
			for i := range 6 {
				all = append(all, submit(newNamespace(), "main", fmt.Sprintf("{namespaceScoped: %t}", i%2 == 1)))
			}
		})
		awaitReconciled(all[0])
		settle()
		for _, rm := range all[1:] {
			awaitStatus(rm, havePhase(v1alpha1.PhaseFailure), haveMessage(all[0].Namespace+"/main"))
			awaitAbsent(tenantInstall(rm.Namespace)...)
		}
	})
})

var _ = It("The manual's recipes for several controllers run beside a main one", func() {
	page, err := os.ReadFile(filepath.Join(cluster.Root, "docs", "several-controllers.md"))
	Expect(err).NotTo(HaveOccurred())
	useOperator(regexp.MustCompile(`(?m)^[A-Z_]+=.+$`).FindAllString(string(page), -1)...)
	recipes := regexp.MustCompile("(?s)```yaml\n(apiVersion.*?)```").FindAllStringSubmatch(string(page), -1)
	Expect(recipes).To(HaveLen(3))

	managers := []*v1alpha1.RolloutManager{{ObjectMeta: named(appName, "main")}}
	for _, recipe := range recipes {
		managers = append(managers, parse[*v1alpha1.RolloutManager](recipe[1]))
	}
	for _, rm := range managers {
		Expect(client.IgnoreAlreadyExists(admin.Create(ctx, namespaceObject(rm.Namespace)))).To(Succeed())
		DeferCleanup(collectGarbage, create(rm))
		DeferCleanup(remove, rm)
		makeAvailable(rm)
	}
})
