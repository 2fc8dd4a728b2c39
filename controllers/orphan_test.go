package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// deleteOrphaning is kubectl delete --cascade=orphan, with the garbage collector's part.
func deleteOrphaning(rm *v1alpha1.RolloutManager) {
	GinkgoHelper()
	Expect(admin.Delete(ctx, rm, client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())
	for _, key := range testenv.InstallObjects(rm.Namespace, get(rm).Spec.NamespaceScoped) {
		patch(key, "metadata: {ownerReferences: null}")
	}
	patch(rolloutManager(rm.Namespace, rm.Name), "metadata: {finalizers: null}")
}

var _ = Describe("An install that is orphaned", func() {
	const orphan = "{deletionPolicy: Orphan}"
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	deleteByPolicy := func(rm *v1alpha1.RolloutManager) {
		remove(rm)
		collectGarbage(rm)
	}

	DescribeTable("keeps its rights, and a new RolloutManager takes it back with the same pods",
		func(spec string, deletion func(*v1alpha1.RolloutManager)) {
			rm := install(ns, "{}")
			reconfigure(rm, spec)
			before, template := uids(clusterInstall(ns)...), get(deployment(ns)).Spec.Template
			deletion(rm)
			awaitAbsent(guardObjects()...)
			restartOperator()
			Expect(uids(clusterInstall(ns)...)).To(Equal(before))

			elsewhere := submit(newNamespace(), "main", "{}")
			awaitFailure(elsewhere, "Conflict", ns)
			remove(elsewhere)

			rm = install(ns, "{}")
			Expect(uids(clusterInstall(ns)...)).To(Equal(before))
			Expect(get(deployment(ns))).To(And(beControlledBy(rm), HaveField("Spec.Template", BeComparableTo(template))))
			deleteByPolicy(rm)
			awaitAbsent(clusterInstall(ns)...)
		},
		Entry("by deletionPolicy", orphan, deleteByPolicy),
		Entry("by --cascade=orphan", "{}", deleteOrphaning),
		Entry("by --cascade=orphan while the operator is down", "{}", func(rm *v1alpha1.RolloutManager) {
			whileDown(func() { deleteOrphaning(rm) })
		}),
	)

	It("loses its cluster roles once its controller is deleted", func() {
		deleteByPolicy(install(ns, orphan))
		awaitAbsent(guardObjects()...)
		remove(deployment(ns))
		awaitAbsent(clusterObjects()...)
	})

	It("is not deleted by a deletion that comes before the operator has seen the policy", func() {
		rm := install(ns, "{}")
		awaitGuard()
		whileDown(func() {
			setSpec(rm, "{deletionPolicy: Orphan, image: Not An Image}")
			Expect(tryDeleting(rm)).To(beRefused("status.deletionPolicy"))
		})
		awaitStatus(rm, HaveField("DeletionPolicy", v1alpha1.DeletionPolicyOrphan))
		deleteByPolicy(rm)
		awaitPresent(clusterInstall(ns)...)
	})

	It("has its owner again when the policy is taken back", func() {
		rm := install(ns, orphan)
		Expect(get(deployment(ns))).To(haveNoOwner())
		reconfigure(rm, "{}")
		awaitStatus(rm, HaveField("DeletionPolicy", BeEmpty()))
		for _, key := range workloadObjects(ns) {
			Expect(get(key)).To(beControlledBy(rm), describe(key))
		}
	})
})
