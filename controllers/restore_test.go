package controllers_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// fromAnotherCluster makes objects look as they do after a restore: they record a cluster and an owner that are
// not here, and have neither owner references nor a record of who wrote them.
func fromAnotherCluster(keys ...client.Object) {
	GinkgoHelper()
	for _, key := range keys {
		edit(key, func(object client.Object) {
			annotations := object.GetAnnotations()
			for name, value := range map[string]string{
				annotationHomeCluster: "another-cluster", annotationOwnerUID: "another-uid",
			} {
				if annotations[name] != "" {
					annotations[name] = value
				}
			}
			object.SetAnnotations(annotations)
			object.SetOwnerReferences(nil)
			object.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
		})
	}
}

func homeClusterID() string { return string(get(namespaceObject(metav1.NamespaceSystem)).UID) }

var _ = DescribeTable("A backup that is restored into another cluster becomes that operator's own",
	func(spec string) {
		useOperator(clusterScoped)
		ns := newNamespace()
		rm, shared := install(ns, spec), append(clusterObjects(), argoCRDs()...)
		before := uids(clusterInstall(ns)...)
		whileDown(func() {
			remove(rm)
			fromAnotherCluster(append(workloadObjects(ns), shared...)...)
			rm = submit(ns, rm.Name, spec)
		})
		awaitReconciled(rm)
		makeAvailable(rm)
		awaitStatus(rm, beProtected())
		Expect(uids(clusterInstall(ns)...)).To(Equal(before))
		for _, key := range shared {
			Expect(get(key)).To(haveAnnotation(annotationHomeCluster, homeClusterID()), describe(key))
		}

		reconfigure(rm, "{}")
		remove(rm)
		collectGarbage(rm)
		awaitAbsent(clusterInstall(ns)...)
	},
	Entry("with the default policy", "{}"),
	Entry("with an install that is to be orphaned", "{deletionPolicy: Orphan}"),
)

func remoteRestoreSpecs() {
	It("of the hub into another cluster takes its installs back, with the same pods", func() {
		rm := installOnHost()
		restored := get(rolloutManager(fleet, rm.Name))
		var before map[string]types.UID
		var template corev1.PodTemplateSpec
		whileDown(func() {
			onHost(func() {
				fromAnotherCluster(slices.Concat(clusterInstall(fleet), guardObjects(), argoCRDs())...)
				before, template = uids(clusterInstall(fleet)...), get(deployment(fleet)).Spec.Template
			})
			patch(rolloutManager(fleet, rm.Name), "metadata: {finalizers: null}")
			remove(rm)
			Expect(restored.GetAnnotations()).To(HaveKeyWithValue(annotationHomeCluster, homeClusterID()))
			restored.SetAnnotations(map[string]string{annotationHomeCluster: "another-cluster"})
			restored.SetResourceVersion("")
			fieldOf[map[string]any](restored, "spec")["suspend"] = true
			create(restored)
		})

		By("holding a drill")
		writes := recordWritesOf(host)
		awaitFailure(rm, "Conflict")
		Expect(writes()).To(BeEmpty())
		patch(restored, "spec: {suspend: false}")
		awaitStatus(rm, haveCondition("Reconciled", metav1.ConditionTrue, "Success"), beProtected())
		home := homeClusterID()
		onHost(func() {
			Expect(uids(clusterInstall(fleet)...)).To(Equal(before))
			Expect(get(deployment(fleet)).Spec.Template).To(BeComparableTo(template))
			for _, key := range slices.Concat(aggregateRoles(), guardObjects(), argoCRDs()) {
				Expect(get(key)).To(haveAnnotation(annotationHomeCluster, home), describe(key))
			}
		})

		remove(restored)
		awaitAbsent(restored)
		onHost(func() { awaitAbsent(clusterInstall(fleet)...) })
	})
}
