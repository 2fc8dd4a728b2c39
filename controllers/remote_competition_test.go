package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func remoteCompetitionSpecs() {
	BeforeEach(func() { storeKubeconfig("other", "kubeconfig", credentialsFor(host, remoteAccount)) })

	DescribeTable("leaves the install with its holder, and passes it on when that goes",
		func(secret, suffix, scope, reason string) {
			holder := installOnHost(scope)
			settle()
			writes, spec := recordWritesOf(host), hosted(secret, fleet+suffix, scope)
			refused := submit(fleet, "a-rival", spec)
			awaitFailure(refused, reason, fleet+"/main")
			remove(refused)
			awaitAbsent(refused)
			heir := submit(fleet, "an-heir", spec)
			awaitFailure(heir, reason)
			restartAndReconnect()
			Expect(writes()).To(BeEmpty())

			remove(holder)
			awaitAbsent(holder)
			awaitReconciled(heir)
			settle()
			onHost(func() {
				awaitPresent(aggregateRoles()...)
				for _, key := range workloadObjects(fleet + suffix) {
					Expect(get(key)).To(haveAnnotation(annotationOwnerUID, string(heir.UID)), describe(key))
				}
			})
		},
		Entry("for the cluster, with one Secret", "host", "-b", "namespaceScoped: false", clusterTaken),
		Entry("for the cluster, with two", "other", "-b", "namespaceScoped: false", clusterTaken),
		Entry("for a namespace, with two", "other", "", "namespaceScoped: true", namespaceTaken),
	)

	DescribeTable("shares the cluster roles between ids, and removes them with the last", func(secret string) {
		main := installOnHost()
		trial := submit(fleet, "trial", hosted(secret, fleet+"-b", "instanceID: trial"))
		awaitReconciled(trial)
		var roles map[string]types.UID
		onHost(func() {
			expectBound(clusterRoleBinding(), fleet, fleet+"-b")
			roles = uids(clusterRBAC()...)
		})
		// A suspended install does not take the roles over, so they still record the other when it goes itself.
		patch(rolloutManager(fleet, "trial"), "spec: {suspend: true}")
		settle()
		remove(main)
		awaitAbsent(main)
		onHost(func() { Expect(uids(clusterRBAC()...)).To(Equal(roles)) })

		remove(trial)
		awaitAbsent(trial)
		onHost(func() { awaitAbsent(clusterRBAC()...) })
	},
		Entry("with one Secret", "host"),
		Entry("with two", "other"),
	)

	It("keeps a tenant from the Rollouts of a cluster-wide install, and from its ALB weights", func() {
		main := installOnHost()
		team := submit(fleet, "team", hosted("other", fleet+"-b", "namespaceScoped: true"))
		awaitFailure(team, namespaceTaken, fleet+"/main")
		patch(rolloutManager(fleet, "team"), "spec: {instanceID: blue}")
		awaitReconciled(team)
		awaitReconciled(main)
		onHost(func() {
			Eventually(read(extra(clusterRole()))).ShouldNot(haveRule("ingresses", "update"))
			Expect(get(extra(role(fleet + "-b")))).NotTo(haveRule("ingresses", "update"))
		})
	})

	It("passes over a rival whose kubeconfig is gone", func() {
		holder := installOnHost()
		older := submit(fleet, "older", hosted("other", fleet+"-b"))
		awaitFailure(older, clusterTaken)
		heir := submit(fleet, "younger", hosted("host", fleet+"-c"))
		awaitFailure(heir, clusterTaken)
		remove(fleetSecret("other"))
		awaitFailure(older, "InvalidKubeconfig")

		remove(holder)
		awaitReconciled(heir)
	})

	It("leaves an orphan whole, until a RolloutManager for its namespace and scope takes it", func() {
		orphan := installOnHost("deletionPolicy: Orphan")
		remove(orphan)
		awaitAbsent(orphan)
		writes := recordWritesOf(host)
		for _, spec := range []string{hosted("host", fleet+"-b"), hosted("host", fleet, "namespaceScoped: true")} {
			overlapping := submit(fleet, "overlapping", spec)
			awaitFailure(overlapping, "Conflict", "Deployment "+fleet+"/")
			remove(overlapping)
			awaitAbsent(overlapping)
		}
		Expect(writes()).To(BeEmpty())
		installOnHost()
	})

	It("lets only one of several that appear at once write anything", func() {
		var rivals []*v1alpha1.RolloutManager
		writes := recordWritesOf(host)
		whileDown(func() {
			for _, name := range []string{"a", "b", "c", "d"} {
				storeKubeconfig(name, "kubeconfig", credentialsFor(host, remoteAccount))
				rivals = append(rivals, submit(fleet, name, hosted(name, fleet+name)))
			}
		})
		Eventually(func() (reasons []string) {
			for _, rm := range rivals {
				reasons = append(reasons, meta.FindStatusCondition(awaitStatus(rm).Conditions, "Reconciled").Reason)
			}
			return reasons
		}).Should(ConsistOf("Success", clusterTaken, clusterTaken, clusterTaken))
		settle()
		var deployments []testenv.Request
		Expect(writes()).To(ContainElement(HaveField("Resource", "deployments"), &deployments))
		Expect(writes()).To(HaveEach(HaveField("Namespace", BeElementOf("", deployments[0].Namespace))))
	})

	It("includes the operator's own cluster, both ways", func() {
		storeKubeconfig("home", "kubeconfig", credentialsForHome())
		local := install(newNamespace(), "{}")
		remote := submit(fleet, "main", hosted("home", fleet))
		awaitFailure(remote, clusterTaken, local.Namespace+"/main")

		remove(local)
		awaitReconciled(remote)
		local = submit(newNamespace(), "main", "{}")
		awaitFailure(local, clusterTaken, fleet+"/main")
		settle()
		for _, key := range clusterRBAC() {
			Expect(get(key)).To(haveAnnotation(annotationOwnerUID, string(remote.UID)), describe(key))
		}
		awaitPresent(aggregateRoles()...)

		remove(remote)
		awaitReconciled(local)
		awaitAbsent(workloadObjects(fleet)...)
		awaitPresent(clusterInstall(local.Namespace)...)
	})

	It("takes nothing from the host's own operator, even with adopt", func() {
		theirs, err := host.StartOperator(ctx, testenv.OperatorOptions{Env: []string{clusterScoped}})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(theirs.Stop)
		var before map[string]types.UID
		onHost(func() {
			install(create(namespaceObject(fleet)).Name, "{}")
			before = uids(clusterInstall(fleet)...)
		})
		writes := recordWritesOf(host)
		for _, spec := range []string{
			hosted("host", fleet, "adopt: true"), hosted("host", fleet, "namespaceScoped: true"), hosted("host", fleet+"-b"),
		} {
			rm := submit(fleet, "main", spec)
			awaitFailure(rm, "Conflict")
			remove(rm)
			awaitAbsent(rm)
		}
		Expect(writes()).To(BeEmpty())
		onHost(func() {
			Expect(uids(clusterInstall(fleet)...)).To(Equal(before))
			// The API server goes on with a deleted policy for up to a second, which the next spec must not meet.
			expectHeld("every install", ownCRDs()...)
			remove(rolloutManager(fleet, "main"))
			Eventually(tryDeleting).WithArguments(ownCRDs()[0]).Should(Succeed())
		})
	})
}
