package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

func foreignDeployment(ns string) *appsv1.Deployment {
	d := deployment(ns)
	d.Spec = parse[appsv1.DeploymentSpec](`{selector: {matchLabels: {app: theirs}},
		template: {metadata: {labels: {app: theirs}}, spec: {containers: [{name: theirs, image: theirs}]}}}`)
	return d
}

func foreignService(ns string) *corev1.Service {
	service := metricsService(ns)
	service.Spec.Ports = []corev1.ServicePort{{Port: 80}}
	return service
}

var _ = Describe("Someone else's object under one of our names", func() {
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	expectToClear := func(rm *v1alpha1.RolloutManager, theirs client.Object) {
		GinkgoHelper()
		settle()
		Expect(get(theirs).GetResourceVersion()).To(Equal(theirs.GetResourceVersion()))
		remove(theirs)
		awaitReconciled(rm)
		Expect(get(theirs)).To(haveLabel(labelManaged, "true"))
	}

	DescribeTable("refuses the whole install until it goes",
		func(object func() client.Object, kind string) {
			theirs := create(object())
			settle()
			writes := recordInstallWrites()
			rm := submit(ns, "main", "{}")
			Expect(awaitFailure(rm, "Conflict", kind, theirs.GetName())).To(haveController(v1alpha1.PhaseFailure))
			settle()
			Expect(writes()).To(BeEmpty())
			expectToClear(rm, theirs)
		},
		Entry("a Deployment", in(&ns, foreignDeployment), "Deployment"),
		Entry("a ClusterRole", func() client.Object { return clusterRole() }, "ClusterRole"),
		Entry("a ClusterRoleBinding", func() client.Object {
			binding := clusterRoleBinding()
			binding.RoleRef = rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"}
			return binding
		}, "ClusterRoleBinding"),
	)

	DescribeTable("fails only its own step until it goes",
		func(object func() client.Object, step string) {
			theirs := create(object())
			rm := submit(ns, "main", "{}")
			Expect(awaitFailure(rm, "Conflict", theirs.GetName())).To(haveStep(step, v1alpha1.StepFailed))
			Eventually(read(deployment(ns))).Should(beControlledBy(rm))
			expectToClear(rm, theirs)
		},
		Entry("a Service", in(&ns, foreignService), "MetricsService"),
		Entry("a NetworkPolicy", in(&ns, networkPolicy), "NetworkPolicy"),
	)

	It("is no conflict, and is not deleted, when the spec has no use for the name", func() {
		before := versions(create(networkPolicy(ns)))
		install(ns, "{networkPolicy: {enabled: false}}")
		settle()
		Expect(versions(networkPolicy(ns))).To(Equal(before))
	})

	It("outlives the RolloutManager that it blocked", func() {
		before := versions(create(clusterRole()))
		rm := submit(ns, "main", "{}")
		awaitFailure(rm, "Conflict")
		remove(rm)
		settle()
		Expect(versions(clusterRole())).To(Equal(before))
	})

	It("serves in place of ours if it is an aggregate role", func() {
		before := versions(create(aggregateRole("view")))
		rm := install(ns, "{additionalMetadata: {labels: {team: a}}}")
		awaitPresent(aggregateRoles()...)
		remove(rm)
		awaitAbsent(aggregateRole("admin"), aggregateRole("edit"))
		settle()
		Expect(versions(aggregateRole("view"))).To(Equal(before))
	})

	It("is taken over if argo-rollouts-manager v0.0.x made it", func() {
		old := foreignService(ns)
		old.Labels = map[string]string{labelPartOf: appName}
		Expect(admin.Create(ctx, old, client.FieldOwner("manager"))).To(Succeed())

		rm := install(ns, "{}")
		Expect(get(old)).To(And(HaveField("UID", old.UID), beControlledBy(rm),
			HaveField("Spec.Ports", HaveExactElements(HaveField("Port", int32(8090))))))
	})

	// The operator relies on this to create an object without overwriting one that its cache has yet to see.
	It("makes an apply at resourceVersion 1 conflict, where a free name is created", func() {
		apply := func(name string) error {
			return admin.Apply(ctx, corev1ac.ConfigMap(name, ns).WithResourceVersion("1").WithData(map[string]string{"a": "b"}),
				user, client.ForceOwnership)
		}
		Expect(apply("free")).To(Succeed())
		Expect(get(&corev1.ConfigMap{ObjectMeta: named(ns, "free")}).Data).To(HaveKey("a"))

		taken := create(&corev1.ConfigMap{ObjectMeta: named(ns, "taken")})
		Expect(apply("taken")).To(MatchError(apierrors.IsConflict, "IsConflict"))
		Expect(get(taken).Data).To(BeEmpty())
	})
})
