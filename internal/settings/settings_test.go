package settings_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

func from(environment map[string]string) (settings.Settings, error) {
	return settings.FromEnvironment(func(name string) string { return environment[name] })
}

func TestDefaults(t *testing.T) {
	NewWithT(t).Expect(from(nil)).To(Equal(settings.Settings{
		Image:           image.Reference{Repository: "quay.io/argoproj/argo-rollouts", Tag: "v1.10.2"},
		DashboardImage:  image.Reference{Repository: "quay.io/argoproj/kubectl-argo-rollouts"},
		ImagePullPolicy: corev1.PullIfNotPresent,
		PodNamespace:    "argo-rollouts-manager-system",

		ClusterScopedNamespaces: []string{"argo-rollouts-manager-system"},
	}))
}

func TestEveryVariable(t *testing.T) {
	NewWithT(t).Expect(from(map[string]string{
		"NAMESPACE_SCOPED_ARGO_ROLLOUTS":          "tRuE",
		"CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES": " a , b,,",
		"ARGO_ROLLOUTS_IMAGE":                     "localhost:5000/argo:v1\n",
		"ARGO_ROLLOUTS_DASHBOARD_IMAGE":           "dashboard:v2",
		"OPERATOR_IMAGE":                          "manager:v3",
		"IMAGE_PULL_POLICY":                       "Never",
		"OPENSHIFT_ROUTE_PLUGIN_LOCATION":         "file:/plugin",
		"REMOTE_CLUSTER_NAMESPACES":               "fleet",
		"TENANT_NAMESPACES":                       " * ",
		"POD_NAME":                                "operator-1",
		"POD_NAMESPACE":                           "operators",
		"https_proxy":                             "http://proxy.example.com",
	})).To(Equal(settings.Settings{
		NamespaceScoped:         true,
		ClusterScopedNamespaces: []string{"a", "b"},
		Image:                   image.Reference{Repository: "localhost:5000/argo", Tag: "v1"},
		DashboardImage:          image.Reference{Repository: "dashboard", Tag: "v2"},
		OperatorImage:           "manager:v3",
		ImagePullPolicy:         corev1.PullNever,
		RoutePluginLocation:     "file:/plugin",
		TenantNamespaces:        []string{"*"},
		RemoteNamespaces:        []string{"fleet"},
		PodNamespace:            "operators",
		PodName:                 "operator-1",
		Proxy:                   []corev1.EnvVar{{Name: "https_proxy", Value: "http://proxy.example.com"}},
	}))
}

func TestOnlyTrueMeansNamespaceScoped(t *testing.T) {
	for _, value := range []string{"false", "1", "yes"} {
		NewWithT(t).Expect(from(map[string]string{settings.EnvNamespaceScoped: value})).
			To(HaveField("NamespaceScoped", false))
	}
}

func TestABadValueNamesItsVariable(t *testing.T) {
	for name, value := range map[string]string{
		settings.EnvClusterScopedNamespaces: "a;b",
		settings.EnvImage:                   "Not An Image",
		settings.EnvDashboardImage:          "a:b:c",
		settings.EnvOperatorImage:           "a b",
		settings.EnvImagePullPolicy:         "Sometimes",
		settings.EnvRoutePluginLocation:     "example.com/plugin",
		settings.EnvPodNamespace:            "UPPER",
	} {
		_, err := from(map[string]string{name: value})
		NewWithT(t).Expect(err).To(MatchError(HavePrefix(name + `="` + value + `": `)))
	}
}

func TestOnlyAnUnsetListMeansTheOperatorsNamespace(t *testing.T) {
	for list, wanted := range map[string][]string{"": {"operators"}, " ": {"operators"}, "a": {"a"}, ",": nil} {
		NewWithT(t).Expect(from(map[string]string{
			settings.EnvPodNamespace: "operators", settings.EnvClusterScopedNamespaces: list,
		})).To(HaveField("ClusterScopedNamespaces", Equal(wanted)), "%q", list)
	}
}

func TestTheConfigMapWinsOverTheDeploymentButCannotMoveThePod(t *testing.T) {
	g := NewWithT(t)
	g.Expect(from(map[string]string{
		"CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES": "a", "OVERRIDE_CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES": "b,c\r\n",
		"TENANT_NAMESPACES": "d", "OVERRIDE_TENANT_NAMESPACES": "",
		"OVERRIDE_NO_PROXY": ".svc",
		"POD_NAMESPACE":     "operators", "OVERRIDE_POD_NAMESPACE": "elsewhere",
	})).To(And(
		HaveField("ClusterScopedNamespaces", ConsistOf("b", "c")),
		HaveField("TenantNamespaces", ConsistOf("d")),
		HaveField("Proxy", ConsistOf(corev1.EnvVar{Name: "NO_PROXY", Value: ".svc"})),
		HaveField("PodNamespace", "operators"),
	))
	g.Expect(from(map[string]string{"OVERRIDE_TENANT_NAMESPACES": "a b"})).Error().
		To(MatchError(HavePrefix(`TENANT_NAMESPACES="a b" in the ConfigMap argo-rollouts-manager-settings: `)))
}

func TestWhereToSetFollowsTheInstaller(t *testing.T) {
	const (
		configMap    = "put the whole value into the ConfigMap ops/argo-rollouts-manager-settings and restart the operator"
		subscription = "edit spec.config.env of the operator's Subscription in the namespace ops"
		values       = "change tenantNamespaces in the values of the operator's Helm release in the namespace ops"
	)
	for _, test := range []struct {
		environment map[string]string
		wanted      string
	}{
		{map[string]string{}, "edit the environment of the operator's process"},
		{map[string]string{"INSTALLED_BY": "manifests"}, configMap},
		{map[string]string{"INSTALLED_BY": "chart"}, values},
		{map[string]string{"INSTALLED_BY": "chart", "OVERRIDE_NO_PROXY": "a"}, values},
		{map[string]string{"INSTALLED_BY": "chart", "OVERRIDE_TENANT_NAMESPACES": "a"}, configMap},
		{map[string]string{"INSTALLED_BY": "bundle", "OPERATOR_CONDITION_NAME": "csv"}, subscription},
		{map[string]string{"OPERATOR_CONDITION_NAME": "csv"}, subscription},
		{map[string]string{"INSTALLED_BY": "bundle"}, subscription + ", or if it has none, " + configMap},
	} {
		g := NewWithT(t)
		test.environment["POD_NAMESPACE"] = "ops"
		operator, err := from(test.environment)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(operator.WhereToSet(settings.EnvTenantNamespaces)).
			To(Equal("to set a variable, "+test.wanted), "%v", test.environment)
	}
}
