package packaging_test

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const chart = "charts/argo-rollouts-manager"

// helm is a variable that names a Helm binary. make sets both.
type helm string

const helm3, helm4 helm = "HELM3", "HELM4"

func (h helm) try(ctx context.Context, args ...string) (string, error) {
	command := exec.CommandContext(ctx, cmp.Or(os.Getenv(string(h)), "helm"), args...)
	command.Dir = cluster.Root
	return testenv.Output(command)
}

func (h helm) tryTemplate(ctx context.Context, namespace, values string) (string, error) {
	GinkgoHelper()
	file := filepath.Join(GinkgoT().TempDir(), "values.yaml")
	Expect(os.WriteFile(file, []byte(values), 0o600)).To(Succeed())
	return h.try(ctx, "template", "any-name", chart, "--namespace", namespace, "--values", file)
}

func (h helm) template(ctx context.Context, namespace, values string) manifests {
	GinkgoHelper()
	text, err := h.tryTemplate(ctx, namespace, values)
	Expect(err).NotTo(HaveOccurred())
	return parse(text)
}

// asTheChartHasIt makes the few differences that the chart is meant to have from a kustomization.
func asTheChartHasIt(objects manifests) map[string]map[string]any {
	GinkgoHelper()
	for _, object := range objects {
		if object.GetKind() == "CustomResourceDefinition" {
			testenv.Merge(object, "metadata: {annotations: {helm.sh/resource-policy: keep}}")
		}
		if object.GetKind() != "Deployment" {
			continue
		}
		containers, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template", "spec", "containers")
		env := containers.([]any)[0].(map[string]any)["env"].([]any)
		name := func(variable any) string { return variable.(map[string]any)["name"].(string) }
		slices.SortFunc(env, func(a, b any) int { return strings.Compare(name(a), name(b)) })
		for _, variable := range env {
			switch fields := variable.(map[string]any); name(variable) {
			case settings.EnvInstalledBy:
				fields["value"] = string(settings.Chart)
			case settings.EnvClusterScopedNamespaces:
				fields["value"] = testenv.OperatorNamespace + "," + fields["value"].(string)
			}
		}
	}
	wanted := byName(objects)
	delete(wanted, "Namespace "+testenv.OperatorNamespace)
	return wanted
}

func byName(objects manifests) map[string]map[string]any {
	named := map[string]map[string]any{}
	for _, object := range objects {
		named[object.GetKind()+" "+object.GetName()] = object.Object
	}
	return named
}

var _ = Describe("The chart", func() {
	for _, h := range []helm{helm3, helm4} {
		DescribeTable("gives the objects of config/ with "+string(h), func(ctx SpecContext, values, kustomization string) {
			Expect(byName(h.template(ctx, testenv.OperatorNamespace, values))).
				To(BeComparableTo(asTheChartHasIt(kustomize(ctx, kustomization))))
		},
			Entry("by default", "", "config/default"),
			Entry("for two replicas", "replicas: 2", "config/overlays/high-availability"),
			Entry("for monitoring", "monitoring: {enabled: true}", "config/overlays/monitoring"),
		)

		It("passes the lint of "+string(h), func(ctx SpecContext) {
			Expect(h.try(ctx, "lint", "--strict", chart)).Error().NotTo(HaveOccurred())
		})
	}

	It("has a value for each of the operator's variables", func(ctx SpecContext) {
		objects := helm4.template(ctx, "ops", `
namespaceScoped: true
clusterScopedNamespaces: [a, ops, b]
tenantNamespaces: [c, "*"]
remoteClusterNamespaces: [d, e]
defaults: {image: "r:v1", dashboardImage: "d:v2", loginImage: "l:v3", imagePullPolicy: Never,
  openShiftRoutePluginLocation: none}
proxy: {httpProxy: "http://a", httpsProxy: "http://b", noProxy: ".svc,10.0.0.1"}`)
		Expect(objects.settings()).To(And(
			HaveField("NamespaceScoped", true), HaveField("ClusterScopedNamespaces", HaveExactElements("ops", "a", "b")),
			HaveField("TenantNamespaces", ConsistOf("*")), HaveField("RemoteNamespaces", ConsistOf("d", "e")),
			HaveField("Image.String()", "r:v1"), HaveField("DashboardImage.String()", "d:v2"),
			HaveField("OperatorImage", "l:v3"), HaveField("ImagePullPolicy", corev1.PullNever),
			HaveField("RoutePluginLocation", settings.NoRoutePlugin),
			HaveField("Proxy", HaveExactElements(corev1.EnvVar{Name: "HTTP_PROXY", Value: "http://a"},
				corev1.EnvVar{Name: "HTTPS_PROXY", Value: "http://b"}, corev1.EnvVar{Name: "NO_PROXY", Value: ".svc,10.0.0.1"})),
		))
		for _, variable := range settings.Variables {
			Expect(objects.container().Env).To(ContainElement(HaveField("Name", strings.ToUpper(variable))))
		}
	})

	It("has the values that refusals name", func(ctx SpecContext) {
		for variable, value := range settings.ChartValues {
			given, wanted := "[team]", HaveSuffix("team")
			if variable == settings.EnvNamespaceScoped {
				given, wanted = "true", Equal("true")
			}
			Expect(helm4.template(ctx, "ops", value+": "+given).container().Env).
				To(ContainElement(And(HaveField("Name", variable), HaveField("Value", wanted))))
		}
	})

	It("puts everything into the release's namespace, also one whose name is a number", func(ctx SpecContext) {
		const values = "{replicas: 2, monitoring: {enabled: true}}"
		Expect(helm4.tryTemplate(ctx, "123", values)).NotTo(ContainSubstring(testenv.OperatorNamespace))
		objects := helm4.template(ctx, "123", values)
		Expect(objects.deployment().Namespace).To(Equal("123"))
		Expect(all[rbacv1.ClusterRoleBinding](objects, "ClusterRoleBinding")).
			To(HaveEach(HaveField("Subjects", ConsistOf(HaveField("Namespace", "123")))))
	})

	It("places and fills the pod as the values say, and keeps their text as text", func(ctx SpecContext) {
		objects := helm4.template(ctx, "ops", `
replicas: 3
image: {repository: "registry.test:5000/manager", tag: "1.10", pullPolicy: Always}
imagePullSecrets: [{name: pull}]
nodeSelector: {pool: infra}
tolerations: [{key: infra, operator: Exists}]
affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}]}}}
topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]
priorityClassName: critical
podLabels: {team: "on", control-plane: mine}
podAnnotations: {note: "{{ .Release.Name }}\nkind: x"}
extraArgs: [--zap-log-level=debug]
proxy: {httpProxy: "http://a", httpsProxy: "http://u:p$$(POD_NAME)\"#: @b"}
extraEnv: [{name: HTTP_PROXY, valueFrom: {secretKeyRef: {name: proxy, key: url}}}]`)
		Expect(objects.deployment().Spec).To(And(
			HaveField("Replicas", HaveValue(BeEquivalentTo(3))),
			HaveField("Template.Labels",
				And(HaveKeyWithValue("team", "on"), HaveKeyWithValue("control-plane", "controller-manager"))),
			HaveField("Template.Annotations", HaveKeyWithValue("note", "{{ .Release.Name }}\nkind: x")),
			HaveField("Template.Spec", And(
				HaveField("ImagePullSecrets", ConsistOf(HaveField("Name", "pull"))),
				HaveField("NodeSelector", map[string]string{"pool": "infra", corev1.LabelOSStable: "linux"}),
				HaveField("Tolerations", ConsistOf(HaveField("Key", "infra"))),
				HaveField("Affinity.NodeAffinity", Not(BeNil())), HaveField("Affinity.PodAntiAffinity", Not(BeNil())),
				HaveField("TopologySpreadConstraints", ConsistOf(HaveField("TopologyKey", "zone"))),
				HaveField("PriorityClassName", "critical"),
			)),
		))
		container := objects.container()
		Expect(container).To(And(
			HaveField("Image", "registry.test:5000/manager:1.10"), HaveField("ImagePullPolicy", corev1.PullAlways),
			HaveField("Args", ContainElements("--leader-elect", "--zap-log-level=debug")),
		))
		var proxies []corev1.EnvVar
		Expect(container.Env).To(ContainElement(HaveField("Name", HaveSuffix("_PROXY")), &proxies))
		Expect(proxies).To(HaveExactElements(
			corev1.EnvVar{Name: "HTTPS_PROXY", Value: `http://u:p$$$$(POD_NAME)"#: @b`},
			And(HaveField("Name", "HTTP_PROXY"), HaveField("ValueFrom.SecretKeyRef.Name", "proxy")),
		))
	})

	It("labels the monitors for a Prometheus, and lets that one find the pods", func(ctx SpecContext) {
		objects := helm4.template(ctx, "ops",
			"monitoring: {enabled: true, labels: {release: stack}, prometheus: {namespace: watch, serviceAccount: prom}}")
		var monitors manifests
		Expect(objects).To(ContainElement(HaveField("GetLabels()", HaveKeyWithValue("release", "stack")), &monitors))
		Expect(monitors).To(ConsistOf(HaveField("GetKind()", "ServiceMonitor"), HaveField("GetKind()", "PrometheusRule")))
		Expect(only[rbacv1.RoleBinding](objects, "RoleBinding").Subjects).
			To(ConsistOf(rbacv1.Subject{Kind: "ServiceAccount", Namespace: "watch", Name: "prom"}))
	})

	DescribeTable("has GOMEMLIMIT follow the memory limit", func(ctx SpecContext, limit string, wanted ...string) {
		var limits []string
		for _, variable := range helm4.template(ctx, "ops", "resources: {limits: {memory: "+limit+"}}").container().Env {
			if variable.Name == "GOMEMLIMIT" {
				limits = append(limits, variable.Value)
			}
		}
		Expect(limits).To(ConsistOf(wanted))
	},
		Entry("256Mi", "256Mi", "200MiB"), Entry("1.5Gi", "1.5Gi", "1200MiB"), Entry("500M", "500M", "372MiB"),
		Entry("1G", "1G", "745MiB"), Entry("none", "null"),
	)

	DescribeTable("refuses, and names the value", func(ctx SpecContext, values, name string) {
		for _, h := range []helm{helm3, helm4} {
			Expect(h.tryTemplate(ctx, "ops", values)).Error().
				To(MatchError(And(ContainSubstring("schema"), ContainSubstring(name))))
		}
	},
		Entry("a misspelt key", "replicaCount: 2", "replicaCount"),
		Entry("a tag that YAML has made a number", "image: {tag: 1.10}", "tag"),
		Entry("a tag in the repository", "image: {repository: 'manager:v1'}", "repository"),
		Entry("a list written as text", "tenantNamespaces: a,b", "tenantNamespaces"),
		Entry("what cannot name a namespace", "clusterScopedNamespaces: ['*']", "clusterScopedNamespaces"),
		Entry("a false in quotes, which a template takes as true", "namespaceScoped: 'false'", "namespaceScoped"),
		Entry("a memory limit in millibytes", "resources: {limits: {memory: 128m}}", "memory"),
	)
})
