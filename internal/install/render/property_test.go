package render_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

var (
	awkwardText = []string{
		"", "yes", "1e3", "~", "a: b", "- x", `"`, "'", " #c", "{{x}}", "$(A)", "%20", "é", "*a", "&b", "|",
	}
	awkwardKeys = []string{
		"team", plan.LabelName, plan.LabelPartOf, plan.LabelManaged, plan.AnnotationOwnerUID, plan.AnnotationHomeCluster,
		"rbac.authorization.k8s.io/aggregate-to-admin", "deployment.kubernetes.io/revision",
	}
)

func pick(random *rand.Rand, from []string) string {
	return from[random.IntN(len(from))]
}

// randomSpec returns a valid spec that is full of text which means something to YAML or to us.
func randomSpec(random *rand.Rand) v1alpha1.RolloutManagerSpec {
	text := func() string { return pick(random, awkwardText) + pick(random, awkwardText) }
	spec := v1alpha1.RolloutManagerSpec{
		NamespaceScoped:                  random.IntN(2) == 0,
		SkipNotificationSecretDeployment: random.IntN(2) == 0,
		HA:                               &v1alpha1.RolloutManagerHASpec{Enabled: random.IntN(2) == 0},
		AdditionalMetadata: &v1alpha1.ResourceMetadata{
			Labels: map[string]string{}, Annotations: map[string]string{},
		},
	}
	for i := range random.IntN(5) {
		spec.AdditionalMetadata.Labels[pick(random, awkwardKeys)] = "forged"
		spec.AdditionalMetadata.Annotations[pick(random, awkwardKeys)] = text() + "\n" + text()
		spec.Env = append(spec.Env, corev1.EnvVar{Name: pick(random, []string{"A", "B"}), Value: text()})
		spec.ExtraCommandArgs = append(spec.ExtraCommandArgs, "--x="+text())
		spec.Plugins.Metric = append(spec.Plugins.Metric, v1alpha1.Plugin{
			Name: "a/" + strings.Repeat("b", i+1), Location: "https://example.com/p?" + text(), Args: []string{text() + "\n"},
		})
	}
	configureFully(&spec, random, text)
	return spec
}

func configureFully(spec *v1alpha1.RolloutManagerSpec, random *rand.Rand, text func() string) {
	coin := func() bool { return random.IntN(2) == 0 }
	patch, _ := json.Marshal(corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels:      map[string]string{plan.LabelManaged: "forged"},
			Annotations: map[string]string{"note": text() + "\n" + text(), plan.AnnotationTemplate: "forged"},
		},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "sidecar", Image: "sidecar", Args: []string{text()}}}},
	})
	spec.PodTemplate = &runtime.RawExtension{Raw: patch}
	spec.Adopt = coin()
	spec.ServiceAccount = &v1alpha1.ServiceAccountSpec{Annotations: spec.AdditionalMetadata.Annotations}
	spec.RBAC = &v1alpha1.RBACSpec{ListSecrets: new(coin())}
	spec.RBAC.Providers = []v1alpha1.Provider{"istio", "alb"}[:random.IntN(3)]
	spec.Plugins.Step = []v1alpha1.Plugin{{
		Name:  pick(random, []string{"argoproj-labs/gatewayAPI", "argoproj-labs/contour", "a/step"}),
		Image: &v1alpha1.PluginImage{Reference: "plugin", Path: "/p" + text()},
	}}
	spec.Monitoring = &v1alpha1.MonitoringSpec{
		ServiceMonitor: &v1alpha1.ServiceMonitorSpec{Labels: spec.AdditionalMetadata.Labels},
		Alerts:         &v1alpha1.AlertsSpec{Enabled: coin(), Labels: spec.AdditionalMetadata.Labels},
	}
	spec.Dashboard = &v1alpha1.DashboardSpec{
		Enabled: coin(), ReadOnly: new(coin()), PodTemplate: spec.PodTemplate,
		Ingress: &v1alpha1.DashboardIngress{ResourceMetadata: *spec.AdditionalMetadata, Hosts: []string{"example.com"}},
		HTTPRoute: &v1alpha1.DashboardHTTPRoute{
			ParentRefs: []v1alpha1.GatewayReference{{Name: "gateway", Namespace: "other"}},
		},
		Route: &v1alpha1.DashboardRoute{ResourceMetadata: *spec.AdditionalMetadata},
	}
}

var richCluster = render.Facts{
	HomeCluster: "home", ServiceMonitors: true, PrometheusRules: true, HTTPRoutes: true, Routes: true,
}

func forRandomSpecs(t *testing.T, check func(*WithT, *v1alpha1.RolloutManager, plan.Plan)) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		manager := managerWith(randomSpec(random))
		check(NewWithT(t), manager, renderAll(t, manager, nil, richCluster))
	}
}

func TestATenantWritesNothingOfItsOwnOutsideItsNamespace(t *testing.T) {
	plain := renderAll(t, managerFrom(t, "namespaceScoped: true"), nil, render.Facts{HomeCluster: "home"})
	forRandomSpecs(t, func(g *WithT, manager *v1alpha1.RolloutManager, rendered plan.Plan) {
		for _, step := range rendered.Steps {
			for _, object := range step.Objects {
				if manager.Spec.NamespaceScoped && object.Namespace != namespace {
					g.Expect(plain.Find(object.Ref)).To(HaveValue(Equal(object)))
				}
			}
		}
	})
}

func TestAdditionalMetadataNeverReplacesOursNorAggregates(t *testing.T) {
	forRandomSpecs(t, func(g *WithT, _ *v1alpha1.RolloutManager, rendered plan.Plan) {
		g.Expect(deploymentIn(rendered).Spec.Selector.MatchLabels).To(Equal(map[string]string{plan.LabelName: render.Name}))
		g.Expect(deploymentIn(rendered).Annotations).NotTo(HaveKey("deployment.kubernetes.io/revision"))
		for _, step := range rendered.Steps {
			for _, object := range step.Objects {
				if object.Body == nil {
					continue
				}
				for key, value := range object.Body.GetLabels() {
					reserved := strings.HasPrefix(key, "app.") || strings.HasPrefix(key, plan.MarkPrefix) ||
						(strings.HasPrefix(key, "rbac.") && object.Namespace == "")
					g.Expect(value != "forged" || !reserved).To(BeTrue(), "%s has the label %s", object.Ref, key)
				}
				g.Expect(object.Body.GetAnnotations()[plan.AnnotationOwnerUID]).To(BeElementOf("", "manager-uid"))
				g.Expect(object.Body.GetAnnotations()[plan.AnnotationHomeCluster]).To(BeElementOf("", "home"))
			}
		}
	})
}

func TestPluginsSurviveBeingWrittenAsYAML(t *testing.T) {
	forRandomSpecs(t, func(g *WithT, manager *v1alpha1.RolloutManager, rendered plan.Plan) {
		ref := plan.Ref{Kind: plan.ConfigMap, Namespace: namespace, Name: render.PluginConfigMapName}
		var read []v1alpha1.Plugin
		list := rendered.Find(ref).Body.(*corev1.ConfigMap).Data[plan.KeyMetricPlugins]
		g.Expect(yaml.Unmarshal([]byte(list), &read)).To(Succeed())
		g.Expect(read).To(Equal(manager.Spec.Plugins.Metric))
	})
}

func TestRenderingIsRepeatableAndLeavesItsInputAlone(t *testing.T) {
	forRandomSpecs(t, func(g *WithT, manager *v1alpha1.RolloutManager, rendered plan.Plan) {
		before := manager.DeepCopy()
		g.Expect(renderAll(t, manager, nil, richCluster)).To(Equal(rendered))
		g.Expect(manager).To(Equal(before))
	})
}

func TestUsersTextArrivesAsItWasWritten(t *testing.T) {
	forRandomSpecs(t, func(g *WithT, manager *v1alpha1.RolloutManager, rendered plan.Plan) {
		// The Deployment goes through YAML and back, as manager render prints it and as kubectl would read it.
		var deployment appsv1.Deployment
		printed := asYAML(t, plan.Object{Body: deploymentIn(rendered)})
		g.Expect(yaml.UnmarshalStrict([]byte(printed), &deployment)).To(Succeed())
		pod := deployment.Spec.Template
		var patch corev1.PodTemplateSpec
		g.Expect(json.Unmarshal(manager.Spec.PodTemplate.Raw, &patch)).To(Succeed())

		g.Expect(pod.Annotations).To(HaveKeyWithValue("note", patch.Annotations["note"]))
		g.Expect(pod.Spec.Containers[1].Args).To(Equal(patch.Spec.Containers[0].Args))
		for _, arg := range manager.Spec.ExtraCommandArgs {
			g.Expect(pod.Spec.Containers[0].Args).To(ContainElement(arg))
		}
		// The kubelet turns $$ back into $, and expands nothing else that is left.
		copied := pod.Spec.InitContainers[0].Command
		g.Expect(copied).To(HaveLen(3))
		g.Expect(strings.ReplaceAll(copied[1], "$$", "")).NotTo(ContainSubstring("$"))
		g.Expect(strings.ReplaceAll(copied[1], "$$", "$")).To(Equal(manager.Spec.Plugins.Step[0].Image.Path))
	})
}

func TestATenantsRightsAndAccountsStayInItsNamespace(t *testing.T) {
	forRandomSpecs(t, func(g *WithT, manager *v1alpha1.RolloutManager, rendered plan.Plan) {
		if !manager.Spec.NamespaceScoped {
			return
		}
		g.Expect(render.Shared(manager, render.Facts{})).To(HaveField("Owner.Adopt", false))
		for _, step := range rendered.Steps {
			for _, object := range step.Objects {
				switch body := object.Body.(type) {
				case *rbacv1.RoleBinding:
					g.Expect(body.RoleRef).To(And(HaveField("Kind", "Role"), HaveField("Name", body.Name)))
					g.Expect(body.Subjects).To(HaveEach(HaveField("Namespace", namespace)))
				case *appsv1.Deployment:
					g.Expect(body.Spec.Template.Spec.ServiceAccountName).To(Equal(body.Name))
				}
				// The applier adopts, or fights over, only what is Exclusive.
				g.Expect(object.Namespace == namespace || object.Policy != plan.Exclusive).To(BeTrue(), "%s", object.Ref)
			}
		}
	})
}
