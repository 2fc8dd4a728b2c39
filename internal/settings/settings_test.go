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
