package settings_test

import (
	"strings"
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

func TestTheConfigMapReplacesTheDeploymentsVariables(t *testing.T) {
	NewWithT(t).Expect(settings.WithOverrides([]string{
		"OVERRIDE_SERVICE_HOST=10.0.0.1", "REMOTE_CLUSTER_NAMESPACES=fleet",
		"_OVERRIDE_CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES=b,c\r\n", "CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES=a",
		"TENANT_NAMESPACES=d", "_OVERRIDE_TENANT_NAMESPACES=",
		"_OVERRIDE_HTTP_PROXY=http://a:b=c@proxy",
	})).To(And(
		HaveField("RemoteNamespaces", ConsistOf("fleet")),
		HaveField("ClusterScopedNamespaces", ConsistOf("b", "c")),
		HaveField("TenantNamespaces", BeEmpty()),
		HaveField("Proxy", ConsistOf(corev1.EnvVar{Name: "HTTP_PROXY", Value: "http://a:b=c@proxy"})),
	))
}

func TestAMistakeInTheConfigMapNamesIt(t *testing.T) {
	for key, wanted := range map[string]string{
		"TENANT_NAMESPACES=a b": `in the ConfigMap argo-rollouts-manager-settings: TENANT_NAMESPACES="a b": `,
		"TENANT_NAMESPACE=a":    `the ConfigMap argo-rollouts-manager-settings has the key "TENANT_NAMESPACE", which is no`,
		"POD_NAMESPACE=a":       `the ConfigMap argo-rollouts-manager-settings has the key "POD_NAMESPACE", which is no`,
	} {
		NewWithT(t).Expect(settings.WithOverrides([]string{"_OVERRIDE_" + key})).Error().To(MatchError(HavePrefix(wanted)))
	}
}

func TestWhereToSetFollowsTheInstaller(t *testing.T) {
	const (
		configMap    = "put the whole value into the ConfigMap ops/argo-rollouts-manager-settings and restart the operator"
		subscription = "edit spec.config.env of the operator's Subscription in the namespace ops"
		values       = "change tenantNamespaces in the values of the operator's Helm release in the namespace ops"
	)
	for environment, wanted := range map[string]string{
		"":                       "edit the environment of the operator's process",
		"INSTALLED_BY=manifests": configMap,
		"INSTALLED_BY=chart":     values,
		"INSTALLED_BY=chart _OVERRIDE_NO_PROXY=a":          values,
		"INSTALLED_BY=chart _OVERRIDE_TENANT_NAMESPACES=a": configMap,
		"INSTALLED_BY=bundle OPERATOR_CONDITION_NAME=csv":  subscription,
		"OPERATOR_CONDITION_NAME=csv":                      subscription,
		"INSTALLED_BY=bundle":                              subscription + ", or if it has none, " + configMap,
	} {
		g := NewWithT(t)
		operator, err := settings.WithOverrides(strings.Fields(environment + " POD_NAMESPACE=ops"))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(operator.WhereToSet(settings.EnvTenantNamespaces)).To(Equal("to set a variable, "+wanted), environment)
	}
}
