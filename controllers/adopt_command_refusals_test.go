package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("manager adopt stops", func() {
	var r *helmRelease

	BeforeEach(func() {
		useOperator(clusterScoped)
		r = newHelmRelease(releaseOfOtherName).store(1, "deployed", "{}")
	})

	expectUnretired := func() {
		GinkgoHelper()
		Expect(r.remains()).
			To(And(HaveKey("Secret sh.helm.release.v1.delivery.v1"), HaveKeyWithValue("ClusterRole "+r.Name(), true)))
		awaitAbsent(r.savedValues())
	}

	It("at a release that does not exist", func() {
		r.Release = "other"
		Expect(r.adoptWithoutWrites()).To(exitWith(1, `has no Helm release "other"; name one of these: delivery`))
		Expect(r.adoptWithoutWrites("-n", "default")).To(exitWith(1, "the namespace default has no Helm release;"))
	})

	It("at a change of behaviour, until it is accepted", func() {
		r.store(2, "deployed", "{createClusterAggregateRoles: false}")
		patch(r.object("ServiceAccount", r.Name()), "{metadata: {annotations: {eks.amazonaws.com/role-arn: rollouts}}}")
		create(manifest(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: %s, name: mesh},
			roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: ServiceAccount, name: %s}]}`, r.ns, r.Name()))
		stop := exitWith(1, "change: values: createClusterAggregateRoles: ", "annotations eks.amazonaws.com/role-arn;",
			"the RoleBinding "+r.ns+"/mesh does not name", "--accept-changes")
		Expect(r.adoptWithoutWrites()).To(And(stop, HaveField("Stdout", ContainSubstring("kind: RolloutManager"))))
		Expect(r.adoptWithoutWrites("--dry-run")).To(stop)
		Expect(r.adoptWithoutWrites("--dry-run", "--accept-changes")).To(exitWith(0))
		Expect(r.adopt("--accept-changes")).To(exitWith(0, "is retired"))
	})

	It("at a HelmRelease that is not suspended", func() {
		patch(pluginConfig(r.ns),
			"{metadata: {labels: {helm.toolkit.fluxcd.io/name: rollouts, helm.toolkit.fluxcd.io/namespace: "+r.ns+"}}}")
		notFound := exitWith(1,
			"change: the release is from Flux's HelmRelease "+r.ns+"/rollouts, which is not in this cluster")
		Expect(r.adoptWithoutWrites()).To(notFound)

		definition := crd("helmreleases.helm.toolkit.fluxcd.io")
		create(manifest(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s},
			spec: {group: helm.toolkit.fluxcd.io, scope: Namespaced, names: {kind: HelmRelease, plural: helmreleases},
			versions: [{name: v2, served: true, storage: true,
			schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
			definition.Name))
		DeferCleanup(uninstallCRD, definition)
		Eventually(read(definition)).Should(testenv.BeEstablished())
		Expect(r.adoptWithoutWrites()).To(notFound)

		source := create(manifest(
			"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: %s, name: rollouts}}", r.ns))
		Expect(r.adoptWithoutWrites("--accept-changes")).To(exitWith(1, "set spec.suspend to true on the HelmRelease"))
		patch(source, "{spec: {suspend: true}}")
		Expect(r.adoptWithoutWrites("--dry-run")).To(exitWith(0, "without resuming it"))
	})

	It("at a RolloutManager that is not for this adoption", func() {
		submit(r.ns, "main", "{}")
		Expect(r.adoptWithoutWrites()).To(exitWith(1, "pass --name main"))
		Expect(r.adoptWithoutWrites("--name", "main")).To(exitWith(1, "exists without spec.adopt"))
	})

	It("at a Secret of someone else's where the values would be saved", func() {
		create(r.savedValues())
		Expect(r.adoptWithoutWrites()).To(exitWith(1, "delivery-retired-values, which something else has made"))
	})

	It("as soon as the RolloutManager is stalled", func() {
		r.store(2, "deployed", "{controller: {extraArgs: [--instance-id=blue]}}")
		Expect(r.adopt()).To(exitWith(1, "is stalled", "Conflict: ", `"blue"`))
		expectUnretired()
	})

	It("at the timeout, with what the RolloutManager waits for", func() {
		awaitReconciled(submit(r.ns, appName, "{adopt: true}"))
		session := r.start("--timeout", "10s").Wait()
		Expect(r.finish(session)).
			To(exitWith(1, "gave up after 10s: the RolloutManager "+r.ns+"/argo-rollouts is not ready: waiting"))
		expectUnretired()
	})

	It("when Helm has changed the release during the wait", func() {
		session := r.start()
		Eventually(session.Err).Should(gbytes.Say("created RolloutManager"))
		r.store(2, "pending-upgrade", "{}")
		Expect(r.finish(session)).To(exitWith(1, "changed meanwhile"))
		expectUnretired()
	})
})
