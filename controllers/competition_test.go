package controllers_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	clusterTaken   = "MultipleClusterScopedRolloutManager"
	namespaceTaken = "MultipleNamespaceScopedRolloutManager"
)

var _ = Describe("Competing RolloutManagers", underRaceDetector, func() {
	var ns, other string

	BeforeEach(func() { ns, other = newNamespace(), newNamespace() })

	// Creation times are in whole seconds, so only this makes the next object younger.
	nextSecond := func() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

	DescribeTable("leave a half-made install to the one that began it",
		func(env, spec, refusal string, withOwnAccount bool) {
			proxy := useProxy(env)
			if withOwnAccount {
				create(account(ns))
			}
			older := submit(ns, "older", fmt.Sprintf("{namespaceScoped: %t, image: 'not an image'}", env == namespaceScoped))
			awaitFailure(older, "InvalidSpec")
			nextSecond()

			wire := &testenv.Tripwire{Write: 1, After: true, Counts: func(r testenv.Request) bool {
				return r.Namespace == ns && (r.Resource == "serviceaccounts" || r.Resource == "roles")
			}}
			proxy.SetHook(wire.Hook)
			holder := submit(ns, "holder", spec)
			Eventually(wire.Tripped).Should(BeTrue())
			whileDown(func() {
				proxy.SetHook(nil)
				setSpec(older, spec)
			})

			awaitFailure(older, refusal, ns+"/holder")
			awaitReconciled(holder)
			Expect(get(deployment(ns))).To(beControlledBy(holder))
		},
		Entry("with only its account", namespaceScoped, tenant, namespaceTaken, false),
		Entry("with only its Role", namespaceScoped, tenant, namespaceTaken, true),
		Entry("with only the Role for its Secrets", clusterScoped, "{rbac: {listSecrets: false}}", clusterTaken, true),
	)

	Context("in a cluster", func() {
		BeforeEach(func() { useOperator(clusterScoped) })

		It("change nothing when they are refused, or when they are deleted", func() {
			holder := install(ns, "{}")
			makeAvailable(holder)
			settle()
			before, writes := versions(holder), recordInstallWrites()

			for _, where := range []string{ns, other} {
				refused := submit(where, "late",
					"{version: v1.9.1, skipNotificationSecretDeployment: true, additionalMetadata: {labels: {a: b}}}")
				Expect(awaitFailure(refused, clusterTaken, ns+"/main")).To(haveController(v1alpha1.PhaseFailure))
				remove(refused)
				collectGarbage(refused)
			}
			settle()
			Expect(writes()).To(BeEmpty())
			Expect(versions(holder)).To(Equal(before))
		})

		It("leave the install to the oldest eligible one", func() {
			var oldest, youngest *v1alpha1.RolloutManager
			whileDown(func() {
				submit("default", "ineligible", "{}")
				oldest = submit(other, "z", "{}")
				nextSecond()
				youngest = submit(ns, "a", "{}")
			})
			awaitReconciled(oldest)
			awaitFailure(youngest, clusterTaken, other+"/z")
			awaitAbsent(workloadObjects(ns)...)
		})

		It("leave the install to its holder when an older one becomes eligible, across a restart", func() {
			older := submit(ns, "a", tenant)
			awaitFailure(older, "InvalidRolloutManagerScope")
			nextSecond()
			holder := install(other, "{}")
			settle()
			writes := recordInstallWrites()

			setSpec(older, "{}")
			awaitFailure(older, clusterTaken)
			restartOperator()
			awaitFailure(older, clusterTaken)
			awaitReconciled(holder)
			Expect(writes()).To(BeEmpty())
		})

		It("take over when the holder goes", func() {
			holder := install(ns, "{}")
			heir := submit(other, "heir", "{}")
			awaitFailure(heir, clusterTaken)

			remove(holder)
			awaitReconciled(heir)
			settle()
			awaitPresent(clusterInstall(other)...)
			Expect(get(clusterRoleBinding())).
				To(And(bind("ClusterRole", appName, other), haveAnnotation(annotationOwnerUID, string(heir.UID))))
		})

		It("do not displace a holder that has become invalid or ineligible", func() {
			holder := install(ns, "{}")
			makeAvailable(holder)
			rival := submit(other, "rival", "{}")
			awaitFailure(rival, clusterTaken)
			settle()
			writes := recordInstallWrites()
			expectHeld := func(reason string) {
				GinkgoHelper()
				Expect(awaitFailure(holder, reason)).To(haveController(v1alpha1.PhaseAvailable))
				settle()
				awaitFailure(rival, clusterTaken)
				Expect(writes()).To(BeEmpty())
			}

			setSpec(holder, "{image: 'not an image'}")
			expectHeld("InvalidSpec")
			setSpec(holder, tenant)
			expectHeld("InvalidRolloutManagerScope")
			useOperator("CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES=" + other)
			setSpec(holder, "{version: v1.9.1}")
			expectHeld("InvalidRolloutManagerNamespace")
		})
	})

	Context("in a namespace", func() {
		BeforeEach(func() { useOperator(namespaceScoped) })

		It("wait for the holder to go, and do not compete with other namespaces", func() {
			holder := install(ns, tenant)
			install(other, tenant)
			settle()
			writes := recordInstallWrites()
			heir := submit(ns, "heir", "{namespaceScoped: true, version: v1.9.1}")
			Expect(awaitFailure(heir, namespaceTaken, "main")).To(haveController(v1alpha1.PhaseFailure))
			settle()
			Expect(writes()).To(BeEmpty())

			remove(holder)
			collectGarbage(holder)
			for _, key := range tenantInstall(ns) {
				Eventually(read(key)).Should(beControlledBy(heir), describe(key))
			}
			awaitReconciled(heir)
			Expect(container(ns).Image).To(HaveSuffix(":v1.9.1"))
		})

		DescribeTable("leave the install to a holder of which one object is left", func(kept func() client.Object) {
			older := submit(ns, "older", "{}")
			awaitFailure(older, "InvalidRolloutManagerScope")
			nextSecond()
			holder := install(ns, tenant)
			whileDown(func() {
				for _, key := range tenantInstall(ns) {
					if describe(key) != describe(kept()) {
						remove(key)
					}
				}
				setSpec(older, tenant)
			})
			awaitFailure(older, namespaceTaken, ns+"/main")
			Eventually(read(deployment(ns))).Should(beControlledBy(holder))
		},
			Entry("the Secret", in(&ns, notificationSecret)),
			Entry("the NetworkPolicy", in(&ns, networkPolicy)),
		)

		It("never touch a cluster-scoped object, whatever their spec", func() {
			theirs := []client.Object{create(clusterRole()), create(extra(clusterRole()))}
			install(other, tenant)
			awaitPresent(aggregateRoles()...)
			settle()
			before := versions(theirs...)
			writes := recordOnly(func(r testenv.Request) bool { return r.IsWrite() && r.Namespace != ns })

			rm := install(ns, `{namespaceScoped: true, version: v1.8.0, ha: {enabled: true},
				additionalMetadata: {labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true', team: a},
				annotations: {note: a}},
				plugins: {trafficManagement: [{name: argoproj-labs/gatewayAPI, location: 'file:///g'}]}}`)
			setSpec(rm, "{}")
			awaitFailure(rm, "InvalidRolloutManagerScope")
			remove(rm)
			settle()
			Expect(writes()).To(BeEmpty())
			Expect(versions(theirs...)).To(Equal(before))
		})
	})
})
