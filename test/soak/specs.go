package main

import (
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// annotationFlaw tells the checks what is wrong with a spec, so that they need not trust the operator's validation.
const annotationFlaw = "soak.example.test/flaw"

const (
	noFlaw = "none"
	// plainFlaw is found before the operator looks at rivals.
	plainFlaw = "plain"
	// hiddenFlaw is found only by the API server, and so only in the spec whose turn it is.
	hiddenFlaw = "hidden"
)

type spec = v1alpha1.RolloutManagerSpec

// words are the values of the features. Each is also a PriorityClass.
var words = []string{"red", "green", "blue"}

// features each take a word, and set a field in a valid way.
var features = []func(*spec, string){
	func(s *spec, word string) { s.Image = "example.test/" + word },
	func(s *spec, _ string) { s.Version = "v1.10.0" },
	func(s *spec, word string) {
		s.Env = []corev1.EnvVar{{Name: word, Value: word}, {Name: "LAST", Value: word}}
	},
	func(s *spec, _ string) { s.ExtraCommandArgs = []string{"--loglevel=warn"} },
	func(s *spec, word string) {
		s.NodePlacement = &v1alpha1.RolloutsNodePlacementSpec{NodeSelector: map[string]string{word: word}}
	},
	func(s *spec, word string) {
		s.AdditionalMetadata = &v1alpha1.ResourceMetadata{
			Labels: map[string]string{word: word}, Annotations: map[string]string{"note": word},
		}
	},
	func(s *spec, word string) {
		s.Plugins.Metric = []v1alpha1.Plugin{{Name: "example/" + word, Location: "file:///" + word}}
	},
	func(s *spec, _ string) { s.SkipNotificationSecretDeployment = true },
	func(s *spec, _ string) { s.HA = &v1alpha1.RolloutManagerHASpec{Enabled: true} },
	func(s *spec, _ string) {
		s.NetworkPolicy = &v1alpha1.RolloutManagerNetworkPolicySpec{Enabled: new(false)}
	},
	func(s *spec, _ string) { s.Notifications = &v1alpha1.NotificationsSpec{Defaults: true} },
	func(s *spec, _ string) { s.Dashboard = &v1alpha1.DashboardSpec{Enabled: true} },
	func(s *spec, word string) {
		s.Dashboard = &v1alpha1.DashboardSpec{
			Enabled: true, Service: &v1alpha1.DashboardService{}, Login: &v1alpha1.DashboardLogin{Image: "manager:" + word},
		}
	},
	func(s *spec, _ string) { s.RBAC = &v1alpha1.RBACSpec{ListSecrets: new(false)} },
	func(s *spec, word string) {
		s.PodTemplate = &runtime.RawExtension{Raw: []byte(`{"spec":{"priorityClassName":"` + word + `"}}`)}
	},
}

func validSpec(random *rand.Rand, namespaceScoped bool) spec {
	drawn := spec{NamespaceScoped: namespaceScoped}
	for _, set := range features {
		if chance(random, 30) {
			set(&drawn, pick(random, words...))
		}
	}
	return drawn
}

// spoil makes the operator refuse a spec, and returns the flaw. The other scope is none.
func spoil(random *rand.Rand, s *spec) string {
	switch random.IntN(5) {
	case 0:
		s.NamespaceScoped = !s.NamespaceScoped
		return noFlaw
	case 1:
		s.PodTemplate = &runtime.RawExtension{Raw: []byte(`{"spec":{"dnsPolicy":"Sometimes"}}`)}
		return hiddenFlaw
	case 2:
		s.Image = "Not An Image"
	case 3:
		s.Env = []corev1.EnvVar{{Name: "A=B"}}
	default:
		s.Plugins.Metric = []v1alpha1.Plugin{{Name: "noslash", Location: "file:///m"}}
	}
	return plainFlaw
}
