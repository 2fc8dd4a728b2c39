// Package settings parses the operator's environment, once, into a value.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

// The environment variables.
const (
	EnvNamespaceScoped         = "NAMESPACE_SCOPED_ARGO_ROLLOUTS"
	EnvClusterScopedNamespaces = "CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES"
	EnvTenantNamespaces        = "TENANT_NAMESPACES"
	EnvImage                   = "ARGO_ROLLOUTS_IMAGE"
	EnvDashboardImage          = "ARGO_ROLLOUTS_DASHBOARD_IMAGE"
	EnvOperatorImage           = "OPERATOR_IMAGE"
	EnvImagePullPolicy         = "IMAGE_PULL_POLICY"
	EnvRoutePluginLocation     = "OPENSHIFT_ROUTE_PLUGIN_LOCATION"
	EnvRemoteNamespaces        = "REMOTE_CLUSTER_NAMESPACES"
	EnvPodNamespace            = "POD_NAMESPACE"
	EnvPodName                 = "POD_NAME"
)

// The defaults of the settings.
const (
	DefaultRepository          = "quay.io/argoproj/argo-rollouts"
	DefaultDashboardRepository = "quay.io/argoproj/kubectl-argo-rollouts"
	DefaultVersion             = "v1.10.2"
	DefaultPodNamespace        = "argo-rollouts-manager-system"
)

// NoRoutePlugin is the RoutePluginLocation that turns the plugin off.
const NoRoutePlugin = "none"

// AllNamespaces is the value of TENANT_NAMESPACES that stands for every one.
const AllNamespaces = "*"

// PullPolicies are the valid image pull policies.
var PullPolicies = []corev1.PullPolicy{corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever}

// ProxyVariables are those that Go reads a proxy from.
var ProxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"}

// Variables are those that users set. The others describe the operator's pod.
var Variables = append([]string{
	EnvNamespaceScoped, EnvClusterScopedNamespaces, EnvTenantNamespaces, EnvRemoteNamespaces, EnvImage,
	EnvDashboardImage, EnvOperatorImage, EnvImagePullPolicy, EnvRoutePluginLocation,
}, ProxyVariables...)

// Settings apply to every RolloutManager.
type Settings struct {
	// NamespaceScoped admits only namespace-scoped RolloutManagers, in place of only cluster-scoped ones.
	NamespaceScoped bool
	// ClusterScopedNamespaces may hold a cluster-scoped RolloutManager.
	ClusterScopedNamespaces []string
	// TenantNamespaces may hold a namespace-scoped one beside those.
	TenantNamespaces []string
	// RemoteNamespaces may hold RolloutManagers that install on other clusters.
	RemoteNamespaces []string
	Image            image.Reference
	// DashboardImage has no version unless the environment gives one. It then follows the controller's.
	DashboardImage image.Reference
	// OperatorImage runs the dashboard's login. It is empty unless the environment gives it.
	OperatorImage   string
	ImagePullPolicy corev1.PullPolicy
	// RoutePluginLocation is a URL, NoRoutePlugin, or empty to decide by the cluster.
	RoutePluginLocation string
	// Proxy holds the operator's own proxy variables.
	Proxy        []corev1.EnvVar
	PodNamespace string
	// PodName is the environment's, which the reconciler replaces with the host's name if it is empty.
	PodName string
	// ResourceLabels come from a program that embeds the reconciler, and have no environment variable.
	ResourceLabels map[string]string
	Origin         Origin
}

// FromEnvironment reads the settings through getenv. An empty variable counts as unset.
func FromEnvironment(getenv func(string) string) (Settings, error) {
	s := Settings{
		Image:           image.Reference{Repository: DefaultRepository, Tag: DefaultVersion},
		DashboardImage:  image.Reference{Repository: DefaultDashboardRepository},
		ImagePullPolicy: corev1.PullIfNotPresent,
		PodNamespace:    cmp.Or(strings.TrimSpace(getenv(EnvPodNamespace)), DefaultPodNamespace),
		PodName:         strings.TrimSpace(getenv(EnvPodName)),
		Origin:          Origin{Installer: Installer(getenv(EnvInstalledBy)), Subscribed: getenv(envOperatorCondition) != ""},
	}
	if err := CheckNamespace(s.PodNamespace); err != nil {
		return Settings{}, fmt.Errorf("%s=%q: %w", EnvPodNamespace, s.PodNamespace, err)
	}
	// Whoever may edit the operator's own namespace controls the operator anyway.
	s.ClusterScopedNamespaces = []string{s.PodNamespace}

	for _, name := range Variables {
		if err := s.set(name, getenv(name)); err != nil {
			return Settings{}, err
		}
	}
	return s, nil
}

// AdmitsClusterScoped reports whether a namespace may hold a cluster-scoped RolloutManager.
func (s Settings) AdmitsClusterScoped(namespace string) bool {
	return !s.NamespaceScoped && slices.Contains(s.ClusterScopedNamespaces, namespace)
}

// AdmitsTenant reports whether a namespace may hold a namespace-scoped RolloutManager.
func (s Settings) AdmitsTenant(namespace string) bool {
	return s.NamespaceScoped || slices.Contains(s.TenantNamespaces, AllNamespaces) ||
		slices.Contains(s.TenantNamespaces, namespace)
}

// AdmitsRemote reports whether a namespace may hold RolloutManagers that install on other clusters.
func (s Settings) AdmitsRemote(namespace string) bool {
	return slices.Contains(s.RemoteNamespaces, namespace)
}

// AdmitsBothScopes reports whether tenants may run beside cluster-wide controllers.
func (s Settings) AdmitsBothScopes() bool {
	return !s.NamespaceScoped && len(s.TenantNamespaces) > 0
}

func (s *Settings) set(name, value string) error {
	if value = strings.TrimSpace(value); value == "" {
		return nil
	}
	if err := s.parse(name, value); err != nil {
		return fmt.Errorf("%s=%q: %w", name, value, err)
	}
	return nil
}

func (s *Settings) parse(name, value string) (err error) {
	switch name {
	case EnvNamespaceScoped:
		s.NamespaceScoped = strings.EqualFold(value, "true")
	case EnvClusterScopedNamespaces:
		s.ClusterScopedNamespaces, err = parseNamespaces(value)
	case EnvTenantNamespaces:
		s.TenantNamespaces = []string{AllNamespaces}
		if value != AllNamespaces {
			s.TenantNamespaces, err = parseNamespaces(value)
		}
	case EnvRemoteNamespaces:
		s.RemoteNamespaces, err = parseNamespaces(value)
	case EnvImage:
		s.Image, err = parseImage(value, DefaultRepository)
	case EnvDashboardImage:
		s.DashboardImage, err = parseImage(value, DefaultDashboardRepository)
	case EnvOperatorImage:
		s.OperatorImage = value
		_, err = image.Parse(value)
	case EnvImagePullPolicy:
		s.ImagePullPolicy = corev1.PullPolicy(value)
		if !slices.Contains(PullPolicies, s.ImagePullPolicy) {
			return errors.New("use Always, IfNotPresent or Never")
		}
	case EnvRoutePluginLocation:
		s.RoutePluginLocation = value
		if strings.EqualFold(value, NoRoutePlugin) {
			s.RoutePluginLocation = NoRoutePlugin
		} else if _, err := ParsePluginLocation(value); err != nil {
			return fmt.Errorf("%w, or %s", err, NoRoutePlugin)
		}
	default: // The rest are the ProxyVariables.
		s.Proxy = append(s.Proxy, corev1.EnvVar{Name: name, Value: value})
	}
	return err
}

func parseNamespaces(value string) (names []string, err error) {
	for item := range strings.SplitSeq(value, ",") {
		name := strings.TrimSpace(item)
		if name == "" {
			continue
		}
		if err := CheckNamespace(name); err != nil {
			return nil, fmt.Errorf("%w; list whole names, separated by commas", err)
		}
		names = append(names, name)
	}
	return names, nil
}

func parseImage(value, example string) (image.Reference, error) {
	parsed, err := image.Parse(value)
	if err != nil {
		return parsed, fmt.Errorf("%w; use the form %s:%s", err, example, DefaultVersion)
	}
	return parsed, nil
}

// CheckNamespace refuses what cannot name a namespace.
func CheckNamespace(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%q is not a namespace's name", name)
	}
	return nil
}

// ParsePluginLocation accepts the URLs that Argo Rollouts can load a plugin from.
func ParsePluginLocation(location string) (*url.URL, error) {
	parsed, err := url.ParseRequestURI(location)
	if err == nil {
		download := (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != ""
		file := parsed.Scheme == "file" && parsed.Host+parsed.Path != ""
		if download || file {
			return parsed, nil
		}
	}
	return nil, errors.New("must be a URL that starts with http://, https:// or file://")
}
