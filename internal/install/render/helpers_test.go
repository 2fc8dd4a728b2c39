package render_test

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

const namespace = "rollouts"

func managerWith(spec v1alpha1.RolloutManagerSpec) *v1alpha1.RolloutManager {
	meta := metav1.ObjectMeta{Name: "main", Namespace: namespace, UID: "manager-uid"}
	return &v1alpha1.RolloutManager{ObjectMeta: meta, Spec: spec}
}

func managerFrom(t *testing.T, specYAML string) *v1alpha1.RolloutManager {
	t.Helper()
	var spec v1alpha1.RolloutManagerSpec
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(specYAML), &spec)).To(Succeed())
	return managerWith(spec)
}

func settingsFrom(t *testing.T, environment map[string]string) settings.Settings {
	t.Helper()
	operator, err := settings.FromEnvironment(func(name string) string { return environment[name] })
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return operator
}

// renderAll returns the shared steps and the RolloutManager's own as one plan.
func renderAll(t *testing.T, manager *v1alpha1.RolloutManager, env map[string]string, facts render.Facts) plan.Plan {
	t.Helper()
	g, operator := NewWithT(t), settingsFrom(t, env)
	g.Expect(render.Validate(manager, operator)).To(Succeed())
	shared, err := render.Shared(manager, facts)
	g.Expect(err).NotTo(HaveOccurred())
	own, err := render.Plan(manager, operator, facts)
	g.Expect(err).NotTo(HaveOccurred())
	own.Steps = append(shared.Steps, own.Steps...)
	return own
}

func deploymentIn(p plan.Plan) *appsv1.Deployment {
	return p.Find(plan.Ref{Kind: plan.Deployment, Namespace: namespace, Name: render.Name}).Body.(*appsv1.Deployment)
}

func asYAML(t *testing.T, object plan.Object) string {
	t.Helper()
	if object.Body == nil {
		return ""
	}
	g := NewWithT(t)
	content, err := plan.Content(object.Body)
	g.Expect(err).NotTo(HaveOccurred())
	data, err := yaml.Marshal(content)
	g.Expect(err).NotTo(HaveOccurred())
	return string(data)
}
