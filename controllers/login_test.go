package controllers_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func sessionSecret(ns string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: named(ns, dashboardName+"-session")}
}

var _ = Describe("An exposed dashboard", func() {
	var ns string
	pods := func() *appsv1.Deployment { return &appsv1.Deployment{ObjectMeta: named(ns, dashboardName)} }
	service := func() *corev1.Service { return &corev1.Service{ObjectMeta: named(ns, dashboardName)} }
	policy := func() *networkingv1.NetworkPolicy {
		return &networkingv1.NetworkPolicy{ObjectMeta: named(ns, dashboardName)}
	}
	playDashboard := func() { Expect(testenv.PlayDeployment(ctx, admin, get(pods()))).To(Succeed()) }

	It("runs the image of the operator's own pod, keeps its session key, and closes again", func() {
		ns = newNamespace()
		own := create(&corev1.Pod{ObjectMeta: named(ns, "operator"), Spec: corev1.PodSpec{Containers: []corev1.Container{
			{Name: "sidecar", Image: "sidecar:1"}, {Name: "manager", Image: "mirror.test/manager:1"},
		}}})
		env := []string{clusterScoped, "POD_NAMESPACE=" + ns, "POD_NAME=" + own.Name}
		useOperator(env...)
		rm := install(ns, "{dashboard: {enabled: true, image: 'ui:v1.9.1', service: {type: NodePort, port: 80}}}")
		Expect(get(pods()).Spec.Template.Spec.Containers).
			To(ContainElement(And(HaveField("Name", "login"), HaveField("Image", "mirror.test/manager:1"))))
		Expect(get(policy()).Spec.Ingress).To(HaveLen(1))
		key := get(sessionSecret(ns)).Data["key"]
		Expect(len(key)).To(BeNumerically(">=", 16))

		By("restarting the operator, and editing what the Secret has in common with the other objects")
		before := versions(pods(), service(), policy(), sessionSecret(ns))
		stopOperator()
		useOperator(env...)
		awaitIdle()
		Expect(versions(pods(), service(), policy(), sessionSecret(ns))).To(Equal(before))
		reconfigure(rm, "{additionalMetadata: {labels: {team: a}}, dashboard: {enabled: true, service: {type: NodePort}}}")
		Expect(get(sessionSecret(ns))).
			To(And(haveLabel("team", "a"), beControlledBy(rm), HaveField("Data", HaveKeyWithValue("key", key))))
		playDashboard()
		awaitAbsent(policy())

		By("deleting the key, which logs everyone out")
		remove(sessionSecret(ns))
		Eventually(read(sessionSecret(ns))).Should(HaveField("Data", HaveKeyWithValue("key", Not(Equal(key)))))

		reconfigure(rm, "{dashboard: {enabled: true}}")
		awaitAbsent(sessionSecret(ns))
		Expect(get(pods()).Spec.Template.Spec.Containers).To(HaveLen(1))
		Expect(get(service()).Spec).To(And(HaveField("Type", corev1.ServiceTypeClusterIP),
			HaveField("Ports", HaveExactElements(And(HaveField("Port", int32(3100)), HaveField("NodePort", BeZero()))))))
	})

	DescribeTable("keeps open pods behind a policy, and read-only, until they are replaced", func(before string) {
		useOperator(clusterScoped)
		ns = newNamespace()
		rights := &rbacv1.ClusterRole{ObjectMeta: named("", dashboardName)}
		mayWrite := HaveField("Rules", ContainElement(HaveField("Verbs", ContainElement("patch"))))
		rm := install(ns, "{dashboard: {enabled: true, "+before+"}}")
		playDashboard()

		const closed = "{dashboard: {enabled: true, readOnly: false, service: {}, login: {image: 'manager:1'}%s}}"
		reconfigure(rm, fmt.Sprintf(closed, ""))
		restartOperator()
		settle()
		Expect(get(policy()).Spec.Ingress).To(HaveExactElements(HaveField("Ports", HaveLen(1))))
		Expect(get(rights)).NotTo(mayWrite)

		playDashboard()
		awaitAbsent(policy())
		Eventually(read(rights)).Should(mayWrite)

		By("changing pods that are already closed")
		reconfigure(rm, fmt.Sprintf(closed, ", image: 'ui:v1.11.0'"))
		awaitAbsent(policy())
		Expect(get(rights)).To(mayWrite)
	},
		Entry("after a release that cannot bind loopback", "image: 'ui:v1.9.1', readOnly: false"),
		Entry("after the mode None", "service: {}, login: {mode: None}"),
	)

	It("is cut off from its Ingress, and not left open, while the login has no image", func() {
		useOperator(clusterScoped)
		ns = newNamespace()
		const exposed = "enabled: true, ingress: {hosts: [a.test]}"
		rm := install(ns, "{dashboard: {"+exposed+", login: {mode: None}}}")
		Expect(get(service()).Spec.Ports[0].TargetPort.IntValue()).To(Equal(3100))

		setSpec(rm, "{dashboard: {"+exposed+"}}")
		awaitStatus(rm, And(testenv.HaveCondition("Ready", metav1.ConditionFalse, "InvalidSpec"),
			HaveField("Conditions", ContainElement(HaveField("Message", ContainSubstring("OPERATOR_IMAGE"))))))
		Expect(get(service()).Spec.Ports[0].TargetPort.StrVal).To(Equal("login"))
	})
})
