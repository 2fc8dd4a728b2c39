package controllers_test

import (
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

var _ = Describe("A refusal or a denial does no more harm than it must:", func() {
	// An extended resource needs a limit, which only the API server knows.
	const rejectedByServer = "controllerResources: {requests: {example.com/gpu: 1}}"
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	It("a refused holder still hands over what gains a user's data", func() {
		rm := install(ns, "{}")
		setSpec(rm, "{image: Not An Image}")
		awaitFailure(rm, "InvalidSpec")

		patch(notificationSecret(ns), "stringData: {token: value}")
		patch(pluginConfig(ns), "data: {theirs: kept}")
		Eventually(read(notificationSecret(ns))).Should(haveNoOwner())
		Eventually(read(pluginConfig(ns))).Should(haveNoOwner())
	})

	It("an owner reference that another writer set does not keep a user's keys tied", func() {
		rm := install(ns, "{}")
		whileDown(func() {
			references := get(pluginConfig(ns)).OwnerReferences
			remove(pluginConfig(ns))
			old := pluginConfig(ns)
			old.Labels, old.OwnerReferences = map[string]string{labelPartOf: appName}, references
			old.Data = map[string]string{"stepPlugins": "[]"}
			Expect(admin.Create(ctx, old, client.FieldOwner("manager"))).To(Succeed())
		})
		Eventually(read(pluginConfig(ns))).Should(And(haveNoOwner(), HaveField("Data", HaveKey("stepPlugins"))))
		awaitReconciled(rm)
	})

	It("a first spec that only the API server rejects installs nothing and blocks nobody", func() {
		rejected := submit(ns, "first", "{"+rejectedByServer+"}")
		Expect(awaitFailure(rejected, "InvalidSpec", "spec.controllerResources.limits")).
			To(haveController(v1alpha1.PhaseFailure))
		awaitAbsent(clusterInstall(ns)...)
		install(newNamespace(), "{}")
	})

	It("an older RolloutManager in conflict blocks nobody", func() {
		create(foreignDeployment(ns))
		// Watches keep no order between kinds, and a RolloutManager that is seen first takes the cluster roles.
		settle()
		awaitFailure(submit(ns, "first", "{}"), "Conflict")
		install(newNamespace(), "{}")
	})

	It("no part of a rejected edit reaches the aggregate roles, not even after a restart", func() {
		rm := install(ns, "{}")
		before := versions(clusterInstall(ns)...)
		setSpec(rm, "{additionalMetadata: {labels: {team: a}}, "+rejectedByServer+"}")
		awaitFailure(rm, "InvalidSpec")
		restartOperator()
		Expect(versions(clusterInstall(ns)...)).To(Equal(before))
	})

	It("a denied Deployment holds back its plugin list, but no repair", func() {
		rm := install(ns, "{}")
		stop := interceptDeployments(ns, func(*appsv1.Deployment) error { return errors.New("changes are frozen") })
		setSpec(rm, "{plugins: {metric: [{name: acme/m, location: 'file:///m'}]}}")
		awaitFailure(rm, "ErrorOccurred", "changes are frozen")

		remove(clusterRoleBinding())
		awaitPresent(clusterRoleBinding())
		Expect(get(pluginConfig(ns)).Data).To(BeEmpty())

		stop()
		awaitReconciled(rm)
		Expect(plugins(ns, metricKey)).To(HaveLen(1))
	})

	It("a wait for a terminating aggregate role ends when the role is gone", func() {
		rm := install(ns, "{}")
		patch(aggregateRole("view"), "metadata: {finalizers: [example.com/hold]}")
		remove(aggregateRole("view"))
		awaitStatus(rm, haveStep("AggregateRoles", v1alpha1.StepWaiting))

		patch(aggregateRole("view"), "metadata: {finalizers: null}")
		awaitReconciled(rm)
	})
})
