package settings_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// asEnvironment writes settings as the variables that give them.
func asEnvironment(s settings.Settings) map[string]string {
	return map[string]string{
		settings.EnvNamespaceScoped:         strconv.FormatBool(s.NamespaceScoped),
		settings.EnvClusterScopedNamespaces: strings.Join(s.ClusterScopedNamespaces, ",") + ",",
		settings.EnvRemoteNamespaces:        strings.Join(s.RemoteNamespaces, ","),
		settings.EnvImage:                   s.Image.String(),
		settings.EnvDashboardImage:          s.DashboardImage.String(),
		settings.EnvOperatorImage:           s.OperatorImage,
		settings.EnvImagePullPolicy:         string(s.ImagePullPolicy),
		settings.EnvRoutePluginLocation:     s.RoutePluginLocation,
		settings.EnvPodNamespace:            s.PodNamespace,
	}
}

func FuzzFromEnvironment(f *testing.F) {
	for _, value := range []string{
		"tRuE", " a , b,,", "*", "localhost:5000/argo:v1\n", "Never", "NONE", "file:///a", "https://[::1]:1/a?b", "0\nA",
	} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		g := NewWithT(t)
		for name := range asEnvironment(settings.Settings{}) {
			parsed, err := from(map[string]string{name: value})
			if err != nil {
				g.Expect(err.Error()).To(And(HavePrefix(name+"="), Not(ContainSubstring("\n"))))
				continue
			}
			g.Expect(from(asEnvironment(parsed))).To(Equal(parsed))
			g.Expect(parsed.ImagePullPolicy).To(BeElementOf(settings.PullPolicies))
			namespaces := slices.Concat(parsed.ClusterScopedNamespaces, parsed.RemoteNamespaces, []string{parsed.PodNamespace})
			for _, namespace := range namespaces {
				g.Expect(validation.IsDNS1123Label(namespace)).To(BeEmpty())
			}
		}
	})
}
