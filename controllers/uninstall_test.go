package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ = Describe("Deleting a RolloutManager", func() {
	var ns string

	BeforeEach(func() { ns = newNamespace() })

	It("removes its cluster-scoped objects, and no Rollout or CRD", func() {
		useOperator(clusterScoped)
		rm := install(ns, "{}")
		rollout := create(
			manifest("{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {namespace: %s, name: web}, spec: {}}", ns))
		kept := append(argoCRDs(), rollout)
		before := versions(kept...)

		remove(rm)
		collectGarbage(rm)
		awaitAbsent(clusterObjects()...)
		settle()
		awaitAbsent(clusterInstall(ns)...)
		Expect(versions(kept...)).To(Equal(before))
	})

	It("is finished at the next start if the operator was down", func() {
		useOperator(clusterScoped)
		rm := install(ns, "{}")
		awaitPresent(clusterObjects()...)
		whileDown(func() { remove(rm) })
		awaitAbsent(clusterObjects()...)
	})

	It("and making it again while the operator is down gives the install to the new one", func() {
		useOperator(clusterScoped)
		rm := install(ns, "{}")
		whileDown(func() {
			remove(rm)
			collectGarbage(rm)
			rm = submit(ns, rm.Name, "{}")
		})
		awaitReconciled(rm)
		settle()
		Expect(get(deployment(ns))).To(beControlledBy(rm))
		for _, key := range clusterRBAC() {
			Expect(get(key)).To(haveAnnotation(annotationOwnerUID, string(rm.UID)), describe(key))
		}
	})

	It("in the foreground does not bring back what the garbage collector removes", func() {
		useOperator(clusterScoped)
		rm := install(ns, "{}")
		Expect(admin.Delete(ctx, rm, client.PropagationPolicy(metav1.DeletePropagationForeground))).To(Succeed())
		DeferCleanup(patch, rolloutManager(ns, rm.Name), "metadata: {finalizers: null}")
		settle()
		collectGarbage(rm)
		settle()
		awaitAbsent(workloadObjects(ns)...)
	})

	It("leaves objects whose home is another cluster", func() {
		useOperator(clusterScoped)
		rm := install(ns, "{}")
		awaitPresent(clusterObjects()...)
		roles := append(clusterRBAC(), aggregateRoles()...)
		var before map[string]string
		whileDown(func() {
			remove(rm)
			for _, key := range roles {
				patch(key, "metadata: {annotations: {"+annotationHomeCluster+": another-cluster}}")
			}
			before = versions(roles...)
		})
		settle()
		Expect(versions(roles...)).To(Equal(before))
	})

	It("leaves the aggregate roles until the last one goes", func() {
		useOperator(namespaceScoped)
		first, last := install(ns, tenant), install(newNamespace(), tenant)
		awaitPresent(aggregateRoles()...)
		before := versions(aggregateRoles()...)

		remove(first)
		settle()
		Expect(versions(aggregateRoles()...)).To(Equal(before))
		remove(last)
		awaitAbsent(aggregateRoles()...)
	})
})
