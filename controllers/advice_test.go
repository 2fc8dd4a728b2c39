package controllers_test

import (
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/foreign"
)

var assignment = regexp.MustCompile(`[A-Z_]+=[^ ]*[^ ,]`)

// Each spec does what the message says, as far as it can in the message's own words.
var _ = Describe("The advice in a refusal leads to a working install", func() {
	var ns, other string

	BeforeEach(func() {
		ns, other = newNamespace(), newNamespace()
		useOperator(clusterScoped)
	})

	advise := func(rm *v1alpha1.RolloutManager, reason, advice string) string {
		GinkgoHelper()
		return meta.FindStatusCondition(awaitFailure(rm, reason, advice).Conditions, "Ready").Message
	}
	setVariablesOf := func(message string) {
		GinkgoHelper()
		useOperator(slices.Concat(operatorEnv, assignment.FindAllString(message, -1))...)
	}
	// running returns a check that an install has kept its pods, and is still repaired.
	running := func(rm *v1alpha1.RolloutManager) func() {
		makeAvailable(rm)
		before := get(deployment(rm.Namespace))
		return func() {
			GinkgoHelper()
			remove(metricsService(rm.Namespace))
			awaitPresent(metricsService(rm.Namespace))
			awaitStatus(rm, havePhase(v1alpha1.PhaseAvailable))
			Expect(get(before)).To(And(HaveField("UID", before.UID), HaveField("Generation", before.Generation)))
		}
	}

	It("for a tenant beside a cluster-wide install", func() {
		expectUnharmed := running(install(other, "{}"))
		rm := submit(ns, "main", tenant)
		message := advise(rm, "InvalidRolloutManagerScope", "set TENANT_NAMESPACES="+ns)
		Expect(message).NotTo(ContainSubstring("NAMESPACE_SCOPED_ARGO_ROLLOUTS"))
		setVariablesOf(message)

		advise(rm, namespaceTaken, "set spec.instanceID to an id of its own")
		awaitAbsent(deployment(ns))
		setSpec(rm, "{namespaceScoped: true, instanceID: blue}")
		makeAvailable(rm)
		expectUnharmed()
	})

	It("for a cluster-scoped one beside tenants", func() {
		useOperator(namespaceScoped)
		expectUnharmed := running(install(other, tenant))
		narrowed := submit(newNamespace(), "main", "{}")
		advise(narrowed, "InvalidRolloutManagerScope", "set it to true")
		setSpec(narrowed, tenant)
		makeAvailable(narrowed)

		rm := submit(ns, "main", "{extraCommandArgs: [--instance-id=]}")
		setVariablesOf(advise(rm, "InvalidRolloutManagerScope", "to admit both"))
		advise(rm, clusterTaken, "to an id of its own")
		setSpec(rm, "{extraCommandArgs: [--instance-id=wide]}")
		makeAvailable(rm)
		expectUnharmed()
	})

	It("for a cluster-wide install whose operator has been limited to tenants", func() {
		rm := install(ns, "{}")
		expectUnharmed := running(rm)
		useOperator(namespaceScoped)
		message := advise(rm, "InvalidRolloutManagerScope", "to admit both")
		Expect(message).NotTo(ContainSubstring("set it to true"))
		setVariablesOf(message)
		expectUnharmed()
	})

	DescribeTable("for a namespace that is not listed", func(variable, spec string) {
		useOperator(variable + "=" + other)
		rm := submit(ns, "main", spec)
		advise(rm, "InvalidRolloutManagerNamespace", "add it to the operator's "+variable+", or use a namespace listed")
		makeAvailable(submit(other, "main", strings.Replace(spec, "blue", "green", 1)))
		useOperator(variable + "=" + other + "," + ns)
		makeAvailable(rm)
	},
		Entry(nil, "CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES", "{instanceID: blue}"),
		Entry(nil, "TENANT_NAMESPACES", tenant),
	)

	It("for one outside the operator's own namespace, when no namespace is listed", func() {
		useOperator("POD_NAMESPACE=" + other)
		rm := submit(ns, "main", "{instanceID: blue}")
		message := advise(rm, "InvalidRolloutManagerNamespace", "use the operator's own namespace, "+other)
		expectUnharmed := running(install(other, "{}"))
		setVariablesOf(message)
		makeAvailable(rm)
		expectUnharmed()
	})

	It("for a second one in a namespace, which then disagrees on rights", func() {
		expectUnharmed := running(install(other, "{}"))
		rm := submit(other, "second", "{instanceID: blue}")
		advise(rm, clusterTaken, "delete this RolloutManager, or make it for another namespace, with a spec.instanceID")
		uninstall(rm)

		rm = submit(ns, "second", "{instanceID: blue, rbac: {providers: []}}")
		advise(rm, "Conflict", "has {providers: all, listSecrets: true}; set it to the same here")
		setSpec(rm, "{instanceID: blue, rbac: {listSecrets: true}}")
		makeAvailable(rm)
		expectUnharmed()
	})

	It("for those that meet a cluster-wide orphan", func() {
		useOperator(clusterScoped, anyTenant)
		deleteOrphaning(install(other, "{}"))
		same, trial := submit(newNamespace(), "main", "{}"), submit(ns, "main", "{instanceID: a, rbac: {providers: []}}")
		advise(same, "Conflict", "take that over with a cluster-scoped RolloutManager for its namespace")
		advise(trial, "Conflict", "has {providers: all, listSecrets: true}; set it to the same here")
		whileDown(func() {
			for _, key := range clusterRBAC() {
				patch(key, "metadata: {annotations: {rolloutmanager.argoproj.io/terms: null}}")
			}
			setSpec(trial, "{instanceID: a}")
		})
		advise(trial, "Conflict", "first let a valid cluster-scoped RolloutManager apply that install")
		team := submit(newNamespace(), "main", tenant)
		advise(team, "Conflict", "set spec.instanceID to an id of its own")
		setSpec(team, "{namespaceScoped: true, instanceID: team}")
		makeAvailable(team)

		heir := submit(other, "main", tenant)
		advise(heir, "Conflict", "set that to false to take it over")
		setSpec(heir, "{}")
		makeAvailable(heir)
		makeAvailable(trial)
	})

	It("for those that meet another tool's cluster-wide install", func() {
		useOperator(clusterScoped, anyTenant)
		installForeign(other, foreign.Install{Release: appName, Version: "v1.9.1"}, creatingAs("helm"))
		trial := submit(ns, "main", "{instanceID: trial, adopt: true}")
		advise(trial, "Conflict", "first adopt that one with a RolloutManager there")
		setReplicas(other, 0)
		settle()
		advise(submit(newNamespace(), "main", tenant), "Conflict", "set spec.instanceID")

		main := submit(other, "main", "{}")
		advise(main, "Conflict", "set spec.adopt to true")
		setSpec(main, "{adopt: true}")
		makeAvailable(main)
		makeAvailable(trial)
	})

	It("for two of another tool's that have one binding", func() {
		installForeign(ns, foreign.Install{Version: "v1.9.1"}, creatingAs("kubectl"))
		second := get(deployment(ns))
		second.ObjectMeta = metav1.ObjectMeta{Namespace: other, Name: appName, Labels: second.Labels}
		create(second)
		subjects := get(clusterRoleBinding()).Subjects
		edit(clusterRoleBinding(), func(binding *rbacv1.ClusterRoleBinding) {
			binding.Subjects = append(binding.Subjects,
				rbacv1.Subject{Kind: "ServiceAccount", Name: appName, Namespace: other})
		})
		settle()
		rm := submit(ns, "main", "{adopt: true}")
		advise(rm, "Conflict", "first move that one's account to a binding of its own")
		edit(clusterRoleBinding(), func(binding *rbacv1.ClusterRoleBinding) { binding.Subjects = subjects })
		awaitReconciled(rm)
		makeAvailable(rm)
	})

	It("for an adoption that would leave two leaders or none", func() {
		useOperator(clusterScoped, anyTenant)
		theirs := foreign.Install{Version: "v1.9.1", Args: []string{"--instance-id=blue", "--leader-elect=false"}}
		installForeign(ns, theirs, creatingAs("kubectl"))
		rm := submit(ns, "main", "{adopt: true, namespaceScoped: true, extraCommandArgs: [--leader-elect=false]}")
		advise(rm, "Conflict", "remove that flag from it first")
		edit(deployment(ns), func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Args = theirs.Args[:1] })
		awaitStatus(rm, haveMessage("remove that flag until it is adopted"))
		setSpec(rm, "{adopt: true, namespaceScoped: true}")
		advise(rm, "Conflict", "adopt it with a cluster-scoped RolloutManager")
		setSpec(rm, "{adopt: true}")
		advise(rm, "Conflict", `the instance id "blue", whose Rollouts would be left without a controller; set the field`)
		setSpec(rm, "{adopt: true, instanceID: blue}")
		makeAvailable(rm)
	})

	DescribeTable("for a user's account that lacks an annotation", func(advice, change string) {
		create(account(ns))
		settle()
		rm := submit(ns, "main", "{serviceAccount: {annotations: {identity: cloud}}}")
		advise(rm, "Conflict", advice)
		patch(account(ns), change)
		awaitReconciled(rm)
		makeAvailable(rm)
		Expect(get(account(ns))).To(haveAnnotation("identity", "cloud"))
	},
		Entry(nil, "annotate it yourself", "metadata: {annotations: {identity: cloud}}"),
		Entry(nil, "label it "+labelManaged+"=true", "metadata: {labels: {"+labelManaged+": 'true'}}"),
	)

	It("for an object of a cluster that is gone", func() {
		left := clusterRole()
		left.Labels = map[string]string{labelManaged: "true"}
		left.Annotations = map[string]string{
			annotationHomeCluster: "gone", annotationOwner: "a/b", "rolloutmanager.argoproj.io/remote": "true",
		}
		create(left)
		settle()
		rm := submit(ns, "main", "{}")
		advise(rm, "Conflict", "remove the object's annotation "+annotationHomeCluster)
		patch(left, "metadata: {annotations: {"+annotationHomeCluster+": null}}")
		awaitReconciled(rm)
		makeAvailable(rm)
	})
})
