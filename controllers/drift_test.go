package controllers_test

import (
	"encoding/json"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// content is an object without the parts that change with every write.
func content(key client.Object) map[string]any {
	GinkgoHelper()
	encoded, err := json.Marshal(get(key))
	Expect(err).NotTo(HaveOccurred())
	object := parse[map[string]any](string(encoded))
	for _, field := range []string{"resourceVersion", "generation", "managedFields"} {
		unstructured.RemoveNestedField(object, "metadata", field)
	}
	return object
}

// expectUndone makes a change and waits for the very same object, UID included, to be as before.
func expectUndone(key client.Object, change func()) {
	GinkgoHelper()
	before, version := content(key), versions(key)
	change()
	Expect(versions(key)).NotTo(Equal(version), "the change changed nothing")
	Eventually(content).WithArguments(key).Should(BeComparableTo(before))
}

var _ = Describe("Drift", func() {
	var (
		ns string
		rm *v1alpha1.RolloutManager
	)

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
		rm = install(ns,
			"{env: [{name: A, value: a}, {name: B, value: b}], plugins: {metric: [{name: acme/m, location: 'file:///m'}]}}")
	})

	DescribeTable("in the pod is undone in place",
		func(change func(*corev1.PodSpec)) {
			expectUndone(deployment(ns), func() {
				edit(deployment(ns), func(d *appsv1.Deployment) { change(&d.Spec.Template.Spec) })
			})
		},
		Entry("an added container", func(p *corev1.PodSpec) {
			p.Containers = append(p.Containers, corev1.Container{Name: "extra", Image: "extra"})
		}),
		Entry("an init container", func(p *corev1.PodSpec) {
			p.InitContainers = []corev1.Container{{Name: "init", Image: "init"}}
		}),
		Entry("a renamed container", func(p *corev1.PodSpec) { p.Containers[0].Name = "other" }),
		Entry("the image", func(p *corev1.PodSpec) { p.Containers[0].Image = "example.test/other:v9.9.9" }),
		Entry("a command", func(p *corev1.PodSpec) { p.Containers[0].Command = []string{"sleep"} }),
		Entry("arguments", func(p *corev1.PodSpec) { p.Containers[0].Args = []string{"--namespaced"} }),
		Entry("hostNetwork", func(p *corev1.PodSpec) { p.HostNetwork = true }),
		Entry("the account", func(p *corev1.PodSpec) { p.ServiceAccountName = "other" }),
		Entry("an added variable", func(p *corev1.PodSpec) {
			p.Containers[0].Env = append(p.Containers[0].Env, corev1.EnvVar{Name: "C"})
		}),
		Entry("reordered variables", func(p *corev1.PodSpec) { slices.Reverse(p.Containers[0].Env) }),
		Entry("a value turned into a reference", func(p *corev1.PodSpec) {
			p.Containers[0].Env[0] = parse[corev1.EnvVar]("{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}")
		}),
		Entry("an added volume and mount", func(p *corev1.PodSpec) {
			p.Volumes = append(p.Volumes, corev1.Volume{Name: "extra"})
			p.Containers[0].VolumeMounts = append(p.Containers[0].VolumeMounts,
				corev1.VolumeMount{Name: "extra", MountPath: "/extra"})
		}),
		Entry("another volume source", func(p *corev1.PodSpec) {
			p.Volumes[0].VolumeSource = parse[corev1.VolumeSource]("{configMap: {name: other}}")
		}),
		Entry("a removed probe", func(p *corev1.PodSpec) { p.Containers[0].LivenessProbe = nil }),
		Entry("a fixed user", func(p *corev1.PodSpec) { p.SecurityContext.RunAsUser = new(int64(1000)) }),
	)

	DescribeTable("elsewhere is undone in place",
		func(key func() client.Object, change string) {
			expectUndone(key(), func() { patch(key(), change) })
		},
		Entry("a paused Deployment", in(&ns, deployment), "spec: {paused: true}"),
		Entry("the strategy", in(&ns, deployment), "spec: {strategy: {type: Recreate, rollingUpdate: null}}"),
		Entry("a Service selector key", in(&ns, metricsService), "spec: {selector: {extra: key}}"),
		Entry("the Service type", in(&ns, metricsService), "spec: {type: NodePort}"),
		Entry("the Service port", in(&ns, metricsService), "spec: {ports: [{name: metrics, port: 9999}]}"),
		Entry("an egress rule", in(&ns, networkPolicy),
			"spec: {policyTypes: [Ingress, Egress], egress: [{ports: [{port: 53}]}]}"),
		Entry("the plugin list", in(&ns, pluginConfig), "data: {"+metricKey+": '[]'}"),
		Entry("a plugin list that the spec lacks", in(&ns, pluginConfig), "data: {"+trafficKey+": '[{name: a/b}]'}"),
		Entry("a standard label", in(&ns, account), "metadata: {labels: {"+labelPartOf+": other}}"),
	)

	It("through the scale subresource is undone", func() {
		expectUndone(deployment(ns), func() {
			scale := manifest("{apiVersion: autoscaling/v1, kind: Scale}")
			key := manifest("{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: %s}}", ns, appName)
			Expect(admin.SubResource("scale").Patch(ctx, key,
				client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":0}}`)),
				client.WithSubResourceBody(scale))).To(Succeed())
		})
	})

	It("by another server-side applier is undone", func() {
		expectUndone(deployment(ns), func() {
			sidecar := manifest(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: %s},
				spec: {template: {spec: {containers: [{name: extra, image: extra}]}}}}`, ns, appName)
			Expect(admin.Apply(ctx, client.ApplyConfigurationFromUnstructured(sidecar), user)).To(Succeed())
		})
	})

	It("in rules and subjects is undone in place", func() {
		for _, key := range []*rbacv1.ClusterRole{clusterRole(), extra(clusterRole()), aggregateRole("view")} {
			expectUndone(key, func() {
				edit(key, func(r *rbacv1.ClusterRole) { r.Rules = append(r.Rules, rule("", "nodes", "delete")) })
			})
		}
		expectUndone(clusterRoleBinding(), func() {
			edit(clusterRoleBinding(), func(b *rbacv1.ClusterRoleBinding) {
				b.Subjects = append(b.Subjects, rbacv1.Subject{Kind: "User", Name: "someone"})
			})
		})
	})

	It("in a roleRef, which is immutable, is undone by recreating the binding", func() {
		whileDown(func() {
			binding := get(clusterRoleBinding())
			remove(binding)
			binding.ResourceVersion, binding.RoleRef.Name = "", "view"
			create(binding)
		})
		Eventually(read(clusterRoleBinding())).Should(bind("ClusterRole", appName, ns))
	})

	It("to an aggregated ClusterRole is undone by recreating it", func() {
		for _, key := range []*rbacv1.ClusterRole{clusterRole(), aggregateRole("edit")} {
			rules := get(key).Rules
			patch(key, "aggregationRule: {clusterRoleSelectors: [{matchLabels: {any: role}}]}")
			Eventually(read(key)).Should(And(HaveField("AggregationRule", BeNil()), HaveField("Rules", rules)))
		}
	})

	DescribeTable("in the marks of ownership is undone on every object",
		func(keys func(string) []client.Object, change string) {
			for _, key := range keys(ns) {
				By(describe(key))
				expectUndone(key, func() { patch(key, change) })
			}
			awaitReconciled(rm)
		},
		Entry("our label", clusterInstall, "metadata: {labels: {"+labelManaged+": null}}"),
		Entry("the owner reference", workloadObjects, "metadata: {ownerReferences: null}"),
		Entry("the owner's UID", func(string) []client.Object { return clusterRBAC() },
			"metadata: {annotations: {"+annotationOwnerUID+": null}}"),
	)

	It("is undone after managedFields were wiped, and removed fields still go", func() {
		for _, key := range clusterInstall(ns) {
			expectUndone(key, func() { patch(key, "metadata: {managedFields: [{}]}") })
		}
		settle()
		expectUndone(deployment(ns), func() { patch(deployment(ns), "spec: {template: {spec: {hostPID: true}}}") })
		reconfigure(rm, "{}")
		Expect(container(ns).Env).To(BeEmpty())
		Expect(get(pluginConfig(ns)).Data).To(BeEmpty())
	})

	It("does not include others' labels and annotations, or kubectl rollout restart", func() {
		const restartedAt = "kubectl.kubernetes.io/restartedAt"
		settle()
		writes := recordInstallWrites()
		for _, key := range clusterInstall(ns) {
			patch(key, "metadata: {labels: {theirs: x}, annotations: {theirs: x}}")
		}
		patch(deployment(ns), "spec: {template: {metadata: {labels: {theirs: x}, annotations: {"+restartedAt+": now}}}}")
		settle()
		Expect(writes()).To(BeEmpty())

		By("outlasting a repair and a change of the spec")
		expectUndone(deployment(ns), func() { patch(deployment(ns), "spec: {template: {spec: {hostPID: true}}}") })
		reconfigure(rm, "{additionalMetadata: {labels: {team: a}}}")
		settle()
		for _, key := range clusterInstall(ns) {
			Expect(get(key)).To(And(haveLabel("theirs", "x"), haveAnnotation("theirs", "x")), describe(key))
		}
		Expect(&get(deployment(ns)).Spec.Template).To(And(haveLabel("theirs", "x"), haveAnnotation(restartedAt, "now")))
	})
})
