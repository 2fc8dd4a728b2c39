package packaging_test

import (
	"encoding/json"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// serviceMonitor is the part of the Prometheus Operator's type that decides whether a scrape works.
type serviceMonitor struct {
	Spec struct {
		Selector  metav1.LabelSelector `json:"selector"`
		Endpoints []struct {
			Port          string `json:"port"`
			Scheme        string `json:"scheme"`
			HonorLabels   bool   `json:"honorLabels"`
			Authorization struct {
				Credentials corev1.SecretKeySelector `json:"credentials"`
			} `json:"authorization"`
		} `json:"endpoints"`
	} `json:"spec"`
}

func expectSelects(selector *metav1.LabelSelector, set labels.Set) {
	GinkgoHelper()
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	Expect(err).NotTo(HaveOccurred())
	Expect(!parsed.Empty() && parsed.Matches(set)).To(BeTrue(), "%q should select %q", parsed, set)
}

var _ = Describe("The overlay", func() {
	It("cluster-scoped admits a cluster-wide install in argo-rollouts alone", func(ctx SpecContext) {
		Expect(kustomize(ctx, "config/overlays/cluster-scoped").settings()).To(And(
			HaveField("NamespaceScoped", false), HaveField("ClusterScopedNamespaces", ConsistOf("argo-rollouts")),
		))
	})

	It("namespace-scoped admits no cluster-wide install", func(ctx SpecContext) {
		operator := kustomize(ctx, "config/overlays/namespace-scoped").settings()
		Expect(operator.NamespaceScoped).To(BeTrue())
		Expect(operator.AdmitsClusterScoped("argo-rollouts")).To(BeFalse())
		Expect(operator.AdmitsClusterScoped(operator.PodNamespace)).To(BeFalse())
	})

	It("high-availability keeps two replicas apart, and one through a drain", func(ctx SpecContext) {
		objects := kustomize(ctx, "config/overlays/high-availability")
		deployment := objects.deployment()
		Expect(deployment.Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
		Expect(objects.container().Args).To(ContainElement("--leader-elect"))

		pod := deployment.Spec.Template
		terms := pod.Spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution
		Expect(terms).To(ContainElement(HaveField("PodAffinityTerm.TopologyKey", corev1.LabelHostname)))
		for _, term := range terms {
			expectSelects(term.PodAffinityTerm.LabelSelector, pod.Labels)
		}
		budget := only[policyv1.PodDisruptionBudget](objects, "PodDisruptionBudget")
		Expect(budget.Spec.MaxUnavailable.IntValue()).To(Equal(1))
		expectSelects(budget.Spec.Selector, pod.Labels)
	})

	It("air-gapped takes everything from a mirror, at the default version", func(ctx SpecContext) {
		objects := kustomize(ctx, "config/overlays/air-gapped")
		Expect(objects.container().Image).To(HavePrefix("registry.example.com/"))
		Expect(objects.settings()).To(And(
			HaveField("Image.Repository", HavePrefix("registry.example.com/")),
			HaveField("Image.Tag", settings.DefaultVersion),
			HaveField("DashboardImage.Repository", HavePrefix("registry.example.com/")),
			HaveField("RoutePluginLocation", settings.NoRoutePlugin),
		))
	})

	It("openshift serves metrics with the service CA's certificate, under any user ID", func(ctx SpecContext) {
		objects := kustomize(ctx, "config/overlays/openshift")
		pod, container := objects.deployment().Spec.Template.Spec, objects.container()
		secret := only[corev1.Service](objects, "Service").Annotations["service.beta.openshift.io/serving-cert-secret-name"]
		Expect(pod.Volumes).To(HaveExactElements(HaveField("Secret.SecretName", secret)))
		Expect(container.VolumeMounts).To(HaveExactElements(HaveField("Name", pod.Volumes[0].Name)))
		Expect(container.Args).
			To(ContainElements("--leader-elect", "--metrics-cert-path="+container.VolumeMounts[0].MountPath))
		Expect([]*int64{pod.SecurityContext.RunAsUser, pod.SecurityContext.FSGroup, container.SecurityContext.RunAsUser}).
			To(HaveEach(BeNil()))
	})

	It("monitoring offers Grafana the fleet's dashboard", func(ctx SpecContext) {
		offered := only[corev1.ConfigMap](kustomize(ctx, "config/overlays/monitoring"), "ConfigMap")
		Expect(offered.Labels).To(HaveKey("grafana_dashboard"))
		var dashboard map[string]any
		Expect(json.Unmarshal([]byte(offered.Data["fleet-dashboard.json"]), &dashboard)).To(Succeed())
		Expect(dashboard).To(HaveKeyWithValue("panels", HaveEach(HaveKeyWithValue("targets", HaveEach(HaveKey("expr"))))))
	})

	It("monitoring scrapes the metrics Service with a token that may read metrics", func(ctx SpecContext) {
		objects := kustomize(ctx, "config/overlays/monitoring")
		monitor := only[serviceMonitor](objects, "ServiceMonitor")
		service := only[corev1.Service](objects, "Service")
		token := only[corev1.Secret](objects, "Secret")
		expectSelects(&monitor.Spec.Selector, service.Labels)
		Expect(monitor.Spec.Endpoints).To(HaveExactElements(And(
			HaveField("Port", service.Spec.Ports[0].Name),
			HaveField("Scheme", "https"),
			HaveField("HonorLabels", true),
			HaveField("Authorization.Credentials.Name", token.Name),
			HaveField("Authorization.Credentials.Key", corev1.ServiceAccountTokenKey),
		)))

		account := rbacv1.Subject{
			Kind: "ServiceAccount", Namespace: token.Namespace, Name: token.Annotations[corev1.ServiceAccountNameKey],
		}
		Expect(all[corev1.ServiceAccount](objects, "ServiceAccount")).To(ContainElement(HaveField("Name", account.Name)))
		var binding rbacv1.ClusterRoleBinding
		Expect(all[rbacv1.ClusterRoleBinding](objects, "ClusterRoleBinding")).
			To(ContainElement(HaveField("Subjects", ConsistOf(account)), &binding))
		Expect(all[rbacv1.ClusterRole](objects, "ClusterRole")).To(ContainElement(And(
			HaveField("Name", binding.RoleRef.Name),
			HaveField("Rules", ConsistOf(rbacv1.PolicyRule{NonResourceURLs: []string{"/metrics"}, Verbs: []string{"get"}})),
		)))
	})
})

var _ = It("The API server accepts every overlay and the agent, and each pod as restricted", func(ctx SpecContext) {
	overlays, err := filepath.Glob(filepath.Join(cluster.Root, "config", "overlays", "*"))
	Expect(err).NotTo(HaveOccurred())
	Expect(overlays).NotTo(BeEmpty())
	strict := client.WithFieldOwner(client.WithFieldValidation(cluster.Client, metav1.FieldValidationStrict),
		"packaging-test")

	for _, dir := range append(overlays, "config/default", "config/agent") {
		By(dir)
		objects := kustomize(ctx, dir)
		for _, object := range objects {
			if object.GroupVersionKind().Group == "monitoring.coreos.com" {
				continue // Only the Prometheus Operator serves these kinds.
			}
			options := []client.ApplyOption{client.ForceOwnership}
			// The others need their namespace to exist, with its Pod Security level.
			if object.GetKind() != "Namespace" {
				options = append(options, client.DryRunAll)
			}
			Expect(strict.Apply(ctx, client.ApplyConfigurationFromUnstructured(object.DeepCopy()), options...)).
				To(Succeed(), "%s %s", object.GetKind(), object.GetName())
		}

		Expect(only[corev1.Namespace](objects, "Namespace").Labels).
			To(HaveKeyWithValue("pod-security.kubernetes.io/enforce", "restricted"))
		deployment := objects.deployment()
		pod := &corev1.Pod{ObjectMeta: deployment.ObjectMeta, Spec: deployment.Spec.Template.Spec}
		Expect(strict.Create(ctx, pod, client.DryRunAll)).To(Succeed())
	}
})
