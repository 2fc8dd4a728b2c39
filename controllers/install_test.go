package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

var _ = Describe("An empty spec", func() {
	var (
		ns       string
		rm       *v1alpha1.RolloutManager
		selector = map[string]string{labelName: appName}
	)

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
		rm = install(ns, "{}")
	})

	It("may be left out altogether", func() {
		remove(rm)
		other := newNamespace()
		awaitReconciled(submit(other, "bare", ""))
		awaitPresent(clusterInstall(other)...)
	})

	It("labels every object and records its owner", func() {
		home := string(get(namespaceObject("kube-system")).UID)
		for _, key := range clusterInstall(ns) {
			Expect(get(key)).To(And(haveLabel(labelManaged, "true"), haveLabel(labelPartOf, appName)), describe(key))
			Expect(get(key).GetManagedFields()).To(ContainElement(HaveField("Manager", HavePrefix("argo-rollouts-manager"))))
		}
		for _, key := range []client.Object{
			account(ns), pluginConfig(ns), notificationSecret(ns), deployment(ns), networkPolicy(ns), clusterRole(),
			clusterRoleBinding(),
		} {
			Expect(get(key)).To(And(haveLabel(labelName, appName), haveLabel(labelComponent, appName)), describe(key))
		}
		for _, key := range workloadObjects(ns) {
			Expect(get(key)).To(beControlledBy(rm), describe(key))
		}
		for _, key := range clusterRBAC() {
			Expect(get(key)).To(And(haveNoOwner(), haveAnnotation(annotationHomeCluster, home),
				haveAnnotation(annotationOwner, ns+"/main"), haveAnnotation(annotationOwnerUID, string(rm.UID))), describe(key))
		}
		for _, key := range aggregateRoles() {
			Expect(get(key).GetAnnotations()).To(Equal(map[string]string{annotationHomeCluster: home}), describe(key))
		}
		Expect(get(rm).Finalizers).To(BeEmpty())
	})

	It("runs one controller that is replaced without a gap", func() {
		spec := get(deployment(ns)).Spec
		Expect(spec.Replicas).To(HaveValue(BeEquivalentTo(1)))
		Expect(spec.Selector).To(Equal(&metav1.LabelSelector{MatchLabels: selector}))
		Expect(spec.Strategy).To(Equal(parse[appsv1.DeploymentStrategy](
			"{type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}")))
		Expect(spec.Template.Spec.ServiceAccountName).To(Equal(appName))
		Expect(spec.Template.Spec.NodeSelector).To(Equal(map[string]string{"kubernetes.io/os": "linux"}))
		Expect(spec.Template.Spec.Volumes).To(ConsistOf(parse[[]corev1.Volume](
			"[{name: plugin-bin, emptyDir: {}}, {name: tmp, emptyDir: {}}]")))
	})

	It("gives the container the defaults", func() {
		c := container(ns)
		Expect(c.Name).To(Equal(appName))
		Expect(c.Image).To(Equal(defaultImage))
		Expect(c.ImagePullPolicy).To(Equal(corev1.PullIfNotPresent))
		Expect(c.Command).To(BeEmpty())
		Expect(c.Args).To(BeEmpty())
		Expect(c.Env).To(BeEmpty())
		Expect(c.Resources).To(BeComparableTo(parse[corev1.ResourceRequirements]("{limits: {ephemeral-storage: 1Gi}}")))
		Expect(c.Ports).To(ConsistOf(parse[[]corev1.ContainerPort](
			"[{name: healthz, containerPort: 8080, protocol: TCP}, {name: metrics, containerPort: 8090, protocol: TCP}]")))
		Expect(c.VolumeMounts).To(ConsistOf(parse[[]corev1.VolumeMount](
			"[{name: plugin-bin, mountPath: /home/argo-rollouts/plugin-bin}, {name: tmp, mountPath: /tmp}]")))

		Expect(c.LivenessProbe).To(And(HaveField("HTTPGet.Path", "/healthz"),
			HaveField("InitialDelaySeconds", int32(30)), HaveField("PeriodSeconds", int32(20)),
			HaveField("TimeoutSeconds", int32(10)), HaveField("FailureThreshold", int32(3))))
		Expect(c.StartupProbe).To(HaveField("HTTPGet.Path", "/healthz"))
		Expect(c.ReadinessProbe).To(BeNil())
	})

	It("makes a pod that the restricted level admits, with no fixed user or group", func() {
		spec := podSpec(ns)
		Expect(spec.SecurityContext).To(And(HaveField("RunAsNonRoot", HaveValue(BeTrue())),
			HaveField("RunAsUser", BeNil()), HaveField("RunAsGroup", BeNil()), HaveField("FSGroup", BeNil())))
		Expect(container(ns).SecurityContext).To(And(HaveField("RunAsUser", BeNil()), HaveField("RunAsGroup", BeNil())))

		patch(namespaceObject(ns), "metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}")
		lax := spec.DeepCopy()
		lax.Containers[0].SecurityContext = nil
		Eventually(func() error {
			return admin.Create(ctx, &corev1.Pod{ObjectMeta: named(ns, "lax"), Spec: *lax}, client.DryRunAll)
		}).Should(MatchError(ContainSubstring("violates PodSecurity")))
		create(&corev1.Pod{ObjectMeta: named(ns, "controller"), Spec: spec})
	})

	It("exposes the metrics and admits only the two ports", func() {
		service := get(metricsService(ns))
		Expect(service).To(And(haveLabel(labelName, service.Name), haveLabel(labelComponent, "server")))
		Expect(service.Spec.Type).To(Equal(corev1.ServiceTypeClusterIP))
		Expect(service.Spec.Selector).To(Equal(selector))
		Expect(service.Spec.Ports).To(Equal(parse[[]corev1.ServicePort](
			"[{name: metrics, port: 8090, targetPort: 8090, protocol: TCP}]")))

		Expect(get(networkPolicy(ns)).Spec).To(Equal(parse[networkingv1.NetworkPolicySpec](`{
			podSelector: {matchLabels: {app.kubernetes.io/name: argo-rollouts}},
			policyTypes: [Ingress],
			ingress: [{ports: [{protocol: TCP, port: 8080}, {protocol: TCP, port: 8090}]}]}`)))
	})

	It("leaves the Secret and the ConfigMap empty", func() {
		Expect(get(notificationSecret(ns))).To(And(HaveField("Type", corev1.SecretTypeOpaque), HaveField("Data", BeEmpty())))
		Expect(get(pluginConfig(ns)).Data).To(BeEmpty())
	})
})
