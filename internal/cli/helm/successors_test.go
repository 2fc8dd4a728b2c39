package helm

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

func chartObjects(name string, kinds ...plan.Kind) (manifest string) {
	for _, kind := range kinds {
		manifest += fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, %s}}\n", kind.GVK().GroupVersion(),
			kind, name, ofChart)
	}
	return manifest
}

// wholeChart is the manifest of a release with everything switched on.
func wholeChart(name string) string {
	return workload(name, chartName, name) + workload(name+"-dashboard", "dashboard", name+"-dashboard") +
		chartObjects(name, plan.ServiceAccount, plan.ClusterRole, plan.ClusterRoleBinding, plan.PodDisruptionBudget,
			plan.ServiceMonitor) +
		chartObjects(name+"-metrics", plan.Service) + chartObjects(name+"-aggregate-to-view", plan.ClusterRole) +
		chartObjects(name+"-dashboard", plan.ServiceAccount, plan.Service, plan.Ingress, plan.HTTPRoute,
			plan.PodDisruptionBudget)
}

func successors(t *testing.T, manifest, specText string) map[string]string {
	t.Helper()
	var spec v1alpha1.RolloutManagerSpec
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(specText), &spec)).To(Succeed())
	release, found := mustRead(t, record(t, manifest, "")), map[string]string{}
	for _, object := range release.Objects {
		if successor, ok := release.Successor(object, &spec); ok {
			found[object.Kind+" "+object.Name] = successor.String()
		}
	}
	return found
}

const wholeSpec = "{ha: {enabled: true}, dashboard: {enabled: true, ingress: {}, httpRoute: {}}}"

func TestOnlyWhatTheSpecAsksForIsReplaced(t *testing.T) {
	g := NewWithT(t)
	want := map[string]string{
		"Deployment cd": "Deployment ops/argo-rollouts", "ServiceAccount cd": "ServiceAccount ops/argo-rollouts",
		"ClusterRole cd": "ClusterRole argo-rollouts", "ClusterRoleBinding cd": "ClusterRoleBinding argo-rollouts",
		"ClusterRole cd-aggregate-to-view": "ClusterRole argo-rollouts-aggregate-to-view",
		"Service cd-metrics":               "Service ops/argo-rollouts-metrics",
	}
	g.Expect(successors(t, wholeChart("cd"), "{monitoring: {serviceMonitor: {enabled: false}}}")).To(Equal(want))

	maps.Copy(want, map[string]string{
		"ServiceMonitor cd":           "ServiceMonitor ops/argo-rollouts",
		"Deployment cd-dashboard":     "Deployment ops/argo-rollouts-dashboard",
		"ServiceAccount cd-dashboard": "ServiceAccount ops/argo-rollouts-dashboard",
		"Service cd-dashboard":        "Service ops/argo-rollouts-dashboard",
	})
	g.Expect(successors(t, wholeChart("cd"), "{dashboard: {enabled: true}}")).To(Equal(want))

	maps.Copy(want, map[string]string{
		"PodDisruptionBudget cd": "PodDisruptionBudget ops/argo-rollouts",
		"Ingress cd-dashboard":   "Ingress ops/argo-rollouts-dashboard",
		"HTTPRoute cd-dashboard": "HTTPRoute ops/argo-rollouts-dashboard",
	})
	g.Expect(successors(t, wholeChart("cd"), wholeSpec)).To(Equal(want))

	g.Expect(successors(t, wholeChart("cd"), "{namespaceScoped: true}")).To(And(
		HaveKeyWithValue("ClusterRoleBinding cd", "RoleBinding ops/argo-rollouts"),
		HaveKeyWithValue("ClusterRole cd-aggregate-to-view", "ClusterRole argo-rollouts-aggregate-to-view")))
}

func TestNothingWithTheOperatorsNamesIsReplaced(t *testing.T) {
	g := NewWithT(t)
	g.Expect(successors(t, wholeChart(chartName), wholeSpec)).To(BeEmpty())
	sharedAccount := workload(chartName+"-dashboard", "dashboard", chartName) + controllerOnly + chartObjects(chartName,
		plan.ServiceAccount)
	g.Expect(successors(t, sharedAccount, wholeSpec)).To(BeEmpty())
}

func TestAnAccountIsKnownByItsPods(t *testing.T) {
	manifest := workload(chartName, chartName, "deployer") + chartObjects("deployer",
		plan.ServiceAccount) + chartObjects("unused", plan.ServiceAccount)
	NewWithT(t).Expect(successors(t, manifest, "{}")).
		To(Equal(map[string]string{"ServiceAccount deployer": "ServiceAccount ops/argo-rollouts"}))
}

func TestDataAndTheUsersObjectsAreNeverReplaced(t *testing.T) {
	manifest := workload("cd", chartName, "cd") +
		chartObjects("cd-config", plan.ConfigMap) + chartObjects("cd-notification-secret", plan.Secret) + chartObjects("cd",
		plan.CRD) +
		chartObjects("cd-extra", plan.ClusterRole) +
		chartObjects("cd-metrics", plan.Service) + "# Source: argo-rollouts/templates/extra-manifests.yaml\n" +
		strings.ReplaceAll(chartObjects("cd", plan.Role), ofChart, "") +
		strings.ReplaceAll(chartObjects("cd-dashboard", plan.Service), "v1", "serving.knative.dev/v1")
	NewWithT(t).Expect(successors(t, manifest, wholeSpec)).To(And(HaveLen(1), HaveKey("Deployment cd")))
}
