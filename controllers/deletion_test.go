package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ = Describe("A deleted object", func() {
	var ns string

	BeforeEach(func() { ns = newNamespace() })

	expectEachToReturn := func(keys []client.Object) {
		GinkgoHelper()
		for _, key := range keys {
			By(describe(key))
			deleted := get(key)
			remove(key)
			Eventually(read(key)).Should(And(
				HaveField("GetUID()", Not(Equal(deleted.GetUID()))), HaveField("GetLabels()", deleted.GetLabels()),
				HaveField("GetOwnerReferences()", BeComparableTo(deleted.GetOwnerReferences()))))
		}
	}

	It("comes back in a cluster-scoped install", func() {
		useOperator(clusterScoped)
		install(ns, "{}")
		expectEachToReturn(clusterInstall(ns))
	})

	It("comes back when it went while the operator was down", func() {
		useOperator(clusterScoped)
		install(ns, "{}")
		whileDown(func() {
			for _, key := range clusterInstall(ns) {
				remove(key)
			}
		})
		awaitPresent(clusterInstall(ns)...)
	})

	It("replaces the pods if it was their account, because their tokens died with it", func() {
		const accountUID = "rolloutmanager.argoproj.io/account-uid"
		useOperator(clusterScoped)
		install(ns, "{}")
		Expect(&get(deployment(ns)).Spec.Template).To(haveAnnotation(accountUID, string(get(account(ns)).UID)))

		expectEachToReturn([]client.Object{account(ns)})
		Eventually(read(deployment(ns))).Should(
			HaveField("Spec.Template.Annotations", HaveKeyWithValue(accountUID, string(get(account(ns)).UID))))
	})

	It("comes back in a namespace-scoped install", func() {
		useOperator(namespaceScoped)
		install(ns, tenant)
		expectEachToReturn(append(tenantInstall(ns), aggregateRoles()...))
	})
})
