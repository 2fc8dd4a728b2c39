package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

const (
	defaultRepository = "quay.io/argoproj/argo-rollouts"
	defaultVersion    = "v1.10.2"
	defaultImage      = defaultRepository + ":" + defaultVersion

	checksum = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	digest   = "sha256:" + checksum

	trafficKey = "trafficRouterPlugins"
	metricKey  = "metricProviderPlugins"
	onePlugin  = "{plugins: {metric: [{name: acme/probe, location: 'file:///probe'}]}}"
)

var _ = Describe("A field of the spec", func() {
	var (
		ns string
		rm *v1alpha1.RolloutManager
	)

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
		rm = install(ns, "{}")
	})

	DescribeTable("chooses the image",
		func(spec, image string) {
			reconfigure(rm, spec)
			Expect(container(ns).Image).To(Equal(image))
		},
		Entry("version", "{version: v1.9.1}", defaultRepository+":v1.9.1"),
		Entry("version as a digest", "{version: '"+digest+"'}", defaultRepository+"@"+digest),
		Entry("image with a registry port", "{image: 'example.test:5000/ro'}", "example.test:5000/ro:"+defaultVersion),
		Entry("image with a tag", "{image: 'example.test/ro:v1.9.0'}", "example.test/ro:v1.9.0"),
		Entry("image with a digest", "{image: 'example.test/ro@"+digest+"'}", "example.test/ro@"+digest),
		Entry("version over the image's tag", "{image: 'example.test/ro:v1.9.0', version: v1.9.1}", "example.test/ro:v1.9.1"),
	)

	DescribeTable("shapes the pod, and leaves no trace when it is removed",
		func(spec string, check func()) {
			original := get(deployment(ns))
			reconfigure(rm, spec)
			check()
			reconfigure(rm, "{}")
			Expect(get(deployment(ns))).To(And(HaveField("UID", original.UID), HaveField("Spec", BeComparableTo(original.Spec))))
		},
		Entry("imagePullPolicy", "{imagePullPolicy: Always}", func() {
			Expect(container(ns).ImagePullPolicy).To(Equal(corev1.PullAlways))
		}),
		Entry("env", "{env: [{name: B, value: one}, {name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]}", func() {
			Expect(container(ns).Env).To(Equal(parse[[]corev1.EnvVar](
				"[{name: B, value: one}, {name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]")))
		}),
		Entry("env with a repeated name", "{env: [{name: A, value: first}, {name: A, value: last}]}", func() {
			Expect(container(ns).Env).To(Equal([]corev1.EnvVar{{Name: "A", Value: "last"}}))
		}),
		Entry("extraCommandArgs", "{extraCommandArgs: [--loglevel, debug, --loglevel, warn]}", func() {
			Expect(container(ns).Args).To(Equal([]string{"--loglevel", "debug", "--loglevel", "warn"}))
		}),
		Entry("controllerResources", "{controllerResources: {requests: {cpu: '0.5'}, limits: {memory: 1Gi}}}", func() {
			Expect(container(ns).Resources).To(BeComparableTo(parse[corev1.ResourceRequirements](
				"{requests: {cpu: 500m}, limits: {memory: 1Gi}}")))
		}),
		Entry("nodePlacement",
			"{nodePlacement: {nodeSelector: {pool: infra}, tolerations: [{key: infra, operator: Exists}]}}", func() {
				Expect(podSpec(ns).NodeSelector).To(Equal(map[string]string{"kubernetes.io/os": "linux", "pool": "infra"}))
				Expect(podSpec(ns).Tolerations).To(Equal([]corev1.Toleration{{Key: "infra", Operator: "Exists"}}))
			}),
		Entry("nodePlacement with another system", "{nodePlacement: {nodeSelector: {kubernetes.io/os: windows}}}", func() {
			Expect(podSpec(ns).NodeSelector).To(Equal(map[string]string{"kubernetes.io/os": "windows"}))
		}),
		Entry("ha", "{ha: {enabled: true}, extraCommandArgs: [--loglevel=warn]}", func() {
			spec := get(deployment(ns)).Spec
			Expect(spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
			Expect(spec.Strategy.RollingUpdate).
				To(Equal(parse[*appsv1.RollingUpdateDeployment]("{maxSurge: 0, maxUnavailable: 1}")))
			Expect(container(ns).Args).To(Equal([]string{"--leader-elect", "true", "--loglevel=warn"}))

			apart := func(topology string) corev1.PodAffinityTerm {
				return corev1.PodAffinityTerm{LabelSelector: spec.Selector, TopologyKey: topology}
			}
			rules := spec.Template.Spec.Affinity.PodAntiAffinity
			Expect(rules.RequiredDuringSchedulingIgnoredDuringExecution).To(ConsistOf(apart(corev1.LabelHostname)))
			Expect(rules.PreferredDuringSchedulingIgnoredDuringExecution).To(ConsistOf(
				corev1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: apart(corev1.LabelTopologyZone)}))
		}),
		Entry("ha that fits on one node", "{ha: {enabled: true, antiAffinity: Preferred}}", func() {
			spec := get(deployment(ns)).Spec
			Expect(spec.Strategy.RollingUpdate).
				To(Equal(parse[*appsv1.RollingUpdateDeployment]("{maxSurge: 1, maxUnavailable: 0}")))

			rules := spec.Template.Spec.Affinity.PodAntiAffinity
			Expect(rules.RequiredDuringSchedulingIgnoredDuringExecution).To(BeEmpty())
			Expect(rules.PreferredDuringSchedulingIgnoredDuringExecution).To(ConsistOf(
				HaveField("PodAffinityTerm.TopologyKey", corev1.LabelTopologyZone),
				HaveField("PodAffinityTerm.TopologyKey", corev1.LabelHostname)))
		}),
	)

	It("reorders env, on which $(NAME) references depend", func() {
		reconfigure(rm, "{env: [{name: A, value: a}, {name: B, value: b}]}")
		reconfigure(rm, "{env: [{name: B, value: b}, {name: A, value: a}]}")
		Expect(container(ns).Env).To(HaveExactElements(HaveField("Name", "B"), HaveField("Name", "A")))
	})

	DescribeTable("turns an object off and on again",
		func(spec string, key func() client.Object) {
			template := get(deployment(ns)).Spec.Template
			reconfigure(rm, spec)
			awaitAbsent(key())
			reconfigure(rm, "{networkPolicy: {}}")
			awaitPresent(key())
			Expect(get(deployment(ns)).Spec.Template).To(BeComparableTo(template))
		},
		Entry("networkPolicy.enabled", "{networkPolicy: {enabled: false}}", in(&ns, networkPolicy)),
		Entry("skipNotificationSecretDeployment", "{skipNotificationSecretDeployment: true}",
			in(&ns, notificationSecret)),
	)

	It("lists plugins in the ConfigMap, of repeated names the first", func() {
		reconfigure(rm, `{plugins: {
			trafficManagement: [{name: acme/z, location: 'file:///z'}, {name: acme/a, location: 'file:///a'},
			{name: acme/z, location: 'file:///again'}],
			metric: [{name: acme/m, location: 'https://example.test/m', sha256: `+checksum+`}]}}`)
		Expect(plugins(ns, trafficKey)).To(ConsistOf(
			map[string]string{
				"name": "acme/z", "location": "file:///z",
			}, map[string]string{"name": "acme/a", "location": "file:///a"}))
		Expect(plugins(ns, metricKey)).To(ConsistOf(
			map[string]string{"name": "acme/m", "location": "https://example.test/m", "sha256": checksum}))

		reconfigure(rm, "{}")
		Expect(get(pluginConfig(ns)).Data).To(BeEmpty())
	})

	It("restarts the controller whenever the plugins change", func() {
		for _, spec := range []string{onePlugin, strings.Replace(onePlugin, "///probe", "///probe-2", 1), "{}"} {
			before := get(deployment(ns)).Spec.Template
			reconfigure(rm, spec)
			Expect(get(deployment(ns)).Spec.Template).NotTo(BeComparableTo(before), spec)
		}
	})
})
