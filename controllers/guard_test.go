package controllers_test

import (
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/foreign"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func ownCRDs() (keys []client.Object) {
	for _, plural := range ownResources() {
		keys = append(keys, crd(plural+".argoproj.io"))
	}
	return keys
}

func tryDeleting(key client.Object) error { return admin.Delete(ctx, key, client.DryRunAll) }

// beRefused matches the guard's refusal, with each of the given parts in its message.
func beRefused(parts ...string) OmegaMatcher {
	matchers := []OmegaMatcher{ContainSubstring("argo-rollouts-guard")}
	for _, part := range parts {
		matchers = append(matchers, ContainSubstring(part))
	}
	return And(HaveOccurred(), MatchError(And(matchers...)))
}

// expectHeld waits, because the API server needs up to a second to load a policy.
func expectHeld(lost string, keys ...client.Object) {
	GinkgoHelper()
	for _, key := range keys {
		Eventually(tryDeleting).WithArguments(key).Should(beRefused(lost, annotationAllowDelete), describe(key))
	}
}

func expectDeletable(keys ...client.Object) {
	GinkgoHelper()
	for _, key := range keys {
		Expect(tryDeleting(key)).To(Succeed(), describe(key))
	}
}

func awaitGuard() {
	GinkgoHelper()
	expectHeld("pods", crd("rollouts.argoproj.io"))
}

func beProtected() OmegaMatcher { return haveCondition("Protected", metav1.ConditionTrue, "Success") }

func beUnprotected(cause string) OmegaMatcher {
	return And(haveCondition("Protected", metav1.ConditionFalse, "GuardUnavailable"),
		HaveField("Conditions",
			ContainElement(And(HaveField("Type", "Protected"), HaveField("Message", ContainSubstring(cause))))))
}

var _ = Describe("The guard", func() {
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	It("holds Argo Rollouts' CRDs and ours, and no other, while the operator is down", func() {
		unrelated := create(stubCRD("example.test", "v1", "Widget", "widgets"))
		DeferCleanup(uninstallCRD, unrelated)
		awaitStatus(install(ns, "{}"), beProtected())
		whileDown(func() {
			expectHeld("with a Rollout its pods", argoCRDs()...)
			expectHeld("every install, trigger and fleet", ownCRDs()...)
			expectDeletable(unrelated)
		})
	})

	It("holds against the deletion of a whole collection", func() {
		install(ns, "{}")
		awaitGuard()
		whileDown(func() {
			Expect(admin.DeleteAllOf(ctx, crd(""), client.HasLabels{labelManaged}, client.DryRunAll)).To(beRefused("pods"))
			patch(notificationSecret(ns), "stringData: {token: value}")
			Expect(admin.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace(ns))).To(beRefused("a user added"))
		})
	})

	It("goes with the last RolloutManager, and has stopped refusing once the cluster roles are gone", func() {
		rm := install(ns, "{}")
		awaitGuard()
		remove(rm)
		awaitAbsent(clusterRoleBinding())
		expectDeletable(append(argoCRDs(), ownCRDs()...)...)
		awaitAbsent(guardObjects()...)
	})

	It("is not made for a RolloutManager that was never admitted", func() {
		awaitFailure(submit(ns, "refused", tenant), "InvalidRolloutManagerScope")
		settle()
		awaitAbsent(guardObjects()...)
	})

	It("stays for an install whose spec is refused, and is repaired", func() {
		rm := install(ns, "{}")
		setSpec(rm, "{image: Not An Image}")
		awaitStatus(rm, havePhase("Failure"), beProtected())
		expectUndone(guardBinding(), func() { patch(guardBinding(), "spec: {validationActions: [Audit]}") })
		expectUndone(guardPolicy(), func() {
			patch(guardPolicy(), "spec: {matchConditions: [{name: never, expression: 'false'}]}")
		})
		remove(guardPolicy())
		awaitPresent(guardPolicy())
		awaitGuard()
	})

	It("holds what an adopted install still shares with a Helm release", func() {
		installForeign(ns, foreign.Install{Release: appName, Version: "v1.9.1"}, creatingAs("helm"))
		install(ns, "{adopt: true}")
		shared := []client.Object{notificationSecret(ns), notificationConfig(ns), pluginConfig(ns)}
		expectHeld("manager adopt", shared...)
		expectDeletable(account(ns), deployment(ns))

		By("giving the account a cloud identity")
		patch(account(ns), "metadata: {annotations: {eks.amazonaws.com/role-arn: a-role}}")
		expectHeld("manager adopt", account(ns))

		By("retiring the release")
		for _, key := range append(shared, account(ns)) {
			patch(key, "metadata: {annotations: {meta.helm.sh/release-name: null}}")
			expectDeletable(key)
		}
	})

	It("holds the tokens and settings of an adopted install.yaml against kubectl delete -f", func() {
		installForeign(ns, foreign.Install{Version: "v1.9.1"}, creatingAs("kubectl-client-side-apply"))
		install(ns, "{adopt: true}")
		expectHeld("tokens or settings", notificationSecret(ns), notificationConfig(ns))
		expectDeletable(pluginConfig(ns), account(ns))
	})

	It("does not stand in the way of the garbage collector for a ConfigMap that was taken from a release", func() {
		installForeign(ns, foreign.Install{Release: appName, Version: "v1.9.1"}, creatingAs("helm"))
		rm := install(ns, "{adopt: true, notifications: {services: {slack: 'token: $slack-token'}}}")
		expectHeld("manager adopt", notificationConfig(ns))
		Expect(get(notificationConfig(ns))).To(And(haveLabel(labelManaged, "true"), haveNoOwner()))

		By("retiring the release")
		patch(notificationConfig(ns), "metadata: {annotations: {meta.helm.sh/release-name: null}}")
		Eventually(read(notificationConfig(ns))).Should(beControlledBy(rm))
	})

	It("is removed if it came with a backup, and no RolloutManager did", func() {
		rm := install(ns, "{}")
		whileDown(func() {
			remove(rm)
			fromAnotherCluster(guardObjects()...)
		})
		awaitAbsent(guardObjects()...)
	})

	DescribeTable("keeps a user's data from the garbage collector until the operator has handed it over",
		func(key func() client.Object, data string) {
			rm := install(ns,
				"{notifications: {services: {slack: 'token: $token'}}, plugins: {step: [{name: acme/s, location: 'file:///s'}]}}")
			awaitGuard()
			expectDeletable(key())
			whileDown(func() {
				patch(key(), data)
				expectHeld("a user added", key())
				remove(rm)
				collectGarbage(rm)
				awaitAbsent(deployment(ns))
			})
			awaitAbsent(guardObjects()...)
			collectGarbage(rm)
			Expect(get(key())).To(And(haveNoOwner(), HaveField("Data", HaveKey("theirs"))))
		},
		Entry("a token", in(&ns, notificationSecret), "stringData: {theirs: kept}"),
		Entry("a key beside the plugin lists", in(&ns, pluginConfig), "data: {theirs: kept}"),
		Entry("a key beside the notification services", in(&ns, notificationConfig), "data: {theirs: kept}"),
	)

	It("lets go of an object that is annotated, or whose namespace is terminating", func() {
		install(ns, "{}")
		whileDown(func() {
			patch(notificationSecret(ns), "stringData: {token: value}")
			patch(pluginConfig(ns), "data: {theirs: kept}")
			expectHeld("a user added", notificationSecret(ns), pluginConfig(ns))

			patch(pluginConfig(ns), "metadata: {annotations: {"+annotationAllowDelete+": 'true'}}")
			expectDeletable(pluginConfig(ns))
			remove(namespaceObject(ns))
			Eventually(tryDeleting).WithArguments(notificationSecret(ns)).Should(Succeed())
		})
	})

	It("is reported as missing on a cluster without admission policies, where the install goes on", func() {
		proxy := useProxy(clusterScoped)
		whileDown(func() {
			proxy.SetHook(func(call *testenv.Call) {
				if strings.HasPrefix(call.Resource, "validatingadmissionpolic") {
					call.Refuse(http.StatusNotFound)
				} else {
					call.Pass()
				}
			})
		})
		rm := install(ns, "{}")
		makeAvailable(rm)
		awaitStatus(rm, beUnprotected("Kubernetes 1.30"))
		Eventually(events).WithArguments(ns).Should(ContainElement(HavePrefix("Warning GuardUnavailable")))
		remove(rm)
		awaitAbsent(clusterObjects()...)
	})
})
