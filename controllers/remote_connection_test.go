package controllers_test

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

func remoteConnectionSpecs() {
	unreachable := And(havePhase(v1alpha1.PhaseUnknown),
		haveCondition("Ready", metav1.ConditionFalse, "HostClusterUnreachable"))
	repair := func(ns string) {
		GinkgoHelper()
		remove(metricsService(ns))
		Eventually(read(metricsService(ns)), "2s").ShouldNot(BeNil())
	}

	It("follows rotated credentials, and stops using the old ones", func() {
		const successor = "successor"
		onHost(func() {
			create(&corev1.ServiceAccount{ObjectMeta: named(metav1.NamespaceSystem, successor)})
			edit(&rbacv1.ClusterRoleBinding{ObjectMeta: named("", remoteAccount)}, func(binding *rbacv1.ClusterRoleBinding) {
				binding.Subjects = append(binding.Subjects,
					rbacv1.Subject{Kind: "ServiceAccount", Namespace: metav1.NamespaceSystem, Name: successor})
			})
		})
		rm := installOnHost()
		rotated := recordAccount(host, successor)
		storeKubeconfig("host", "kubeconfig", credentialsFor(host, successor))
		Eventually(rotated, "5s").ShouldNot(BeEmpty())
		Eventually(connectionsUp).Should(Equal(1.0))
		old := recordAccount(host, remoteAccount)
		onHost(func() { repair(fleet) })
		Expect(old()).To(BeEmpty())
		Expect(rotated()).NotTo(ContainElement(beForbidden()))
		Expect(connections()).To(Equal(1.0))

		By("reporting a token that is not accepted")
		expired := credentialsFor(host, successor)
		expired.AuthInfos[successor].Token = "expired"
		storeKubeconfig("host", "kubeconfig", expired)
		awaitStatus(rm, unreachable,
			HaveField("Conditions", ContainElement(HaveField("Message", ContainSubstring("rejects the credentials")))))
		storeKubeconfig("host", "kubeconfig", credentialsFor(host, remoteAccount))
		awaitReconciled(rm)
	})

	DescribeTable("reports a watch that the account may not start, also over an earlier success",
		func(resource, cause string) {
			rm := installOnHost()
			var restoreRights func()
			whileDown(func() {
				restoreRights = useNarrowedAccount("without-"+resource, func(rule *rbacv1.PolicyRule) {
					if slices.Contains(rule.Resources, resource) {
						rule.ResourceNames = []string{metav1.NamespaceSystem}
					}
				})
			})
			newcomer := submit(fleet, "new", hosted("host", fleet+"-new", "namespaceScoped: true", "instanceID: a"))
			for _, each := range []*v1alpha1.RolloutManager{rm, newcomer} {
				awaitStatus(each, haveMessage(cause), haveMessage("is forbidden"), haveMessage("config/remote"),
					HaveField("Conditions", ContainElement(And(
						HaveField("Type", "Reconciled"), HaveField("Status", metav1.ConditionFalse)))))
			}

			restoreRights()
			awaitReconciled(rm)
			awaitReconciled(newcomer)
		},
		Entry("of the target namespace", "namespaces", "cannot watch Namespace team-"),
		Entry("of a kind that every install has", "networkpolicies", "cannot watch NetworkPolicy"),
	)

	It("writes nothing to another cluster that the Secret comes to point at, not even to uninstall", func() {
		rm := installOnHost()
		pinned := awaitReconciled(rm).ClusterID
		elsewhere := credentialsForHome()
		writes := recordWritesOf(cluster)
		storeKubeconfig("host", "kubeconfig", elsewhere)
		Expect(awaitFailure(rm, "HostClusterChanged", pinned).ClusterID).To(Equal(pinned))
		restartAndReconnect()
		remove(rm)
		awaitFailure(rm, "HostClusterChanged")

		storeKubeconfig("host", "kubeconfig", credentialsFor(host, remoteAccount))
		awaitAbsent(rm)
		onHost(func() { awaitAbsent(clusterInstall(fleet)...) })
		Expect(writes()).To(BeEmpty())
	})

	It("to twenty clusters that never answer delays nothing else, and each recovers by itself", func() {
		links := map[*v1alpha1.RolloutManager]*link{}
		for i := range 20 {
			name := fmt.Sprintf("silent-%d", i)
			l := linkToHost(name)
			l.silent.Store(true)
			links[submit(fleet, name, hosted(name, fleet+name, "namespaceScoped: true", "instanceID: a"))] = l
		}
		Eventually(connections).Should(Equal(20.0))

		// Waiting for even one of them would take its timeout, which is ten seconds.
		started := time.Now()
		local := install(newNamespace(), "{}")
		installOnHost()
		Expect(time.Since(started)).To(BeNumerically("<", 8*time.Second))
		for rm := range links {
			awaitStatus(rm, unreachable)
		}
		repair(local.Namespace)
		onHost(func() { repair(fleet) })

		for _, l := range links {
			l.silent.Store(false)
		}
		Eventually(connectionsUp, "90s").Should(Equal(21.0))
		for rm := range links {
			awaitReconciled(rm)
		}
	})

	It("that goes silent is reported, catches up when it returns, and is closed with its RolloutManager", func() {
		l := linkToHost("linked")
		rm := install(fleet, hosted("linked", fleet))
		serveUntil(host.Client, rm, havePhase(v1alpha1.PhaseAvailable))
		before := awaitStatus(rm, havePhase(v1alpha1.PhaseAvailable), HaveField("LastGood", Not(BeNil())))

		l.silent.Store(true)
		onHost(func() { remove(metricsService(fleet)) })
		// This reconcile is under way when the silence is noticed.
		setSpec(rm, hosted("linked", fleet, "additionalMetadata: {labels: {team: a}}"))
		awaitStatus(rm, unreachable, haveController(v1alpha1.PhaseUnknown), HaveField("LastGood", before.LastGood),
			haveCondition("Serving", metav1.ConditionUnknown, "HostClusterUnreachable"))
		Expect(connectionsUp()).To(BeZero())

		l.silent.Store(false)
		awaitReconciled(rm)
		onHost(func() { Expect(get(metricsService(fleet))).To(haveLabel("team", "a")) })
		Expect(events(fleet)).NotTo(ContainElement(ContainSubstring("ErrorOccurred")))

		remove(rm)
		awaitAbsent(rm)
		Eventually(l.open.Load).Should(BeZero())
	})
}
