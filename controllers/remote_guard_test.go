package controllers_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func remoteGuardSpecs() {
	It("holds Argo Rollouts' CRDs on the host and ours on the hub, and goes from both with the install", func() {
		rm := installOnHost()
		awaitStatus(rm, beProtected())
		onHost(func() {
			expectHeld("pods", argoCRDs()...)
			expectDeletable(ownCRDs()...)
		})
		expectHeld("every install", ownCRDs()...)
		Eventually(tryDeleting).WithArguments(crd("rollouts.argoproj.io")).Should(Succeed())

		remove(rm)
		awaitAbsent(rm)
		expectDeletable(ownCRDs()...)
		awaitAbsent(guardObjects()...)
		onHost(func() { awaitAbsent(guardObjects()...) })
	})

	It("is removed by the last hub to leave, also if another made it", func() {
		rm := installOnHost()
		onHost(func() { fromAnotherCluster(guardObjects()...) })
		settle()
		awaitStatus(rm, beProtected())
		remove(rm)
		onHost(func() { awaitAbsent(guardObjects()...) })
	})

	It("keeps the record of --cascade=orphan until the operator has seen it", func() {
		rm := installOnHost()
		expectHeld("every install", ownCRDs()...)
		// This is the garbage collector's last step.
		finishOrphaning := func() error {
			stored := get(rolloutManager(fleet, rm.Name))
			stored.SetFinalizers(slices.DeleteFunc(stored.GetFinalizers(),
				func(f string) bool { return f == metav1.FinalizerOrphanDependents }))
			return admin.Update(ctx, stored)
		}
		writes := recordWritesOf(host)
		whileDown(func() {
			Expect(admin.Delete(ctx, rm, client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())
			Expect(finishOrphaning()).To(beRefused("orphans"))
		})
		Eventually(finishOrphaning).Should(Succeed())
		awaitAbsent(rm)
		settle()
		Expect(writes()).To(BeEmpty())
		onHost(func() { awaitPresent(clusterInstall(fleet)...) })
	})

	It("is reported as missing while the account is from an earlier config/remote, and the install goes on", func() {
		restoreRights := useNarrowedAccount("earlier-remote", func(rule *rbacv1.PolicyRule) {
			if slices.Contains(rule.APIGroups, "admissionregistration.k8s.io") {
				rule.ResourceNames = []string{"another"}
			}
		})
		rm := installOnHost()
		awaitStatus(rm, beUnprotected("config/remote"))

		restoreRights()
		awaitStatus(rm, beProtected())
		onHost(awaitGuard)
	})
}
