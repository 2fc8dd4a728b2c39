package render_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

func renderDashboard(t *testing.T, format string, args ...any) plan.Plan {
	t.Helper()
	manager := managerFrom(t, "dashboard: {enabled: true, "+fmt.Sprintf(format, args...)+"}")
	return renderAll(t, manager, nil, render.Facts{OperatorImage: "manager:1", HTTPRoutes: true, Routes: true})
}

func dashboardObjectIn(p plan.Plan, kind plan.Kind) plan.Manifest {
	return p.Find(plan.Ref{Kind: kind, Namespace: namespace, Name: render.DashboardName}).Body
}

func dashboardPodIn(p plan.Plan) corev1.PodSpec {
	return dashboardObjectIn(p, plan.Deployment).(*appsv1.Deployment).Spec.Template.Spec
}

func TestEachReleaseOfTheDashboardIsClosedUnlessExposedWithoutALogin(t *testing.T) {
	const loopback, everywhere = "--address=127.0.0.1", "--address=0.0.0.0"
	for _, c := range []struct{ tags, whenClosed, whenOpen []string }{
		{[]string{"v1.8.5", "v1.8.6", "v1.9.2", "v1.10.1", "v1.11.0-rc1"}, []string{loopback}, []string{everywhere}},
		{[]string{"v1.7.2", "v1.8.4", "v1.9.0-rc1", "v1.9.1", "v1.10.0"}, nil, nil},
		{[]string{"latest", "v1.10"}, nil, []string{everywhere}},
	} {
		for _, tag := range c.tags {
			g := NewWithT(t)
			for exposure, openPorts := range map[string]int{"login: {mode: None}": 0, "service: {}": 1} {
				closed := renderDashboard(t, "image: 'ui:%s', %s", tag, exposure)
				g.Expect(dashboardPodIn(closed).Containers[0].Args[1:]).To(ConsistOf(c.whenClosed), tag)
				policy, hasPolicy := dashboardObjectIn(closed, plan.NetworkPolicy).(*networkingv1.NetworkPolicy)
				g.Expect(hasPolicy).To(Equal(c.whenClosed == nil), tag)
				if hasPolicy {
					g.Expect(policy.Spec.Ingress).To(HaveLen(openPorts), tag)
				}
			}
			open := renderDashboard(t, "image: 'ui:%s', service: {}, login: {mode: None}", tag)
			g.Expect(dashboardPodIn(open).Containers).To(HaveExactElements(HaveField("ReadinessProbe", Not(BeNil()))))
			g.Expect(dashboardPodIn(open).Containers[0].Args[1:]).To(ConsistOf(c.whenOpen), tag)
			g.Expect(dashboardObjectIn(open, plan.NetworkPolicy)).To(BeNil())
		}
	}
}

func TestEveryExposureLeadsToTheLogin(t *testing.T) {
	for _, exposure := range []string{
		"service: {}", "ingress: {hosts: [a.test]}", "httpRoute: {parentRefs: [{name: edge}]}", "route: {}",
	} {
		g, rendered := NewWithT(t), renderDashboard(t, "%s", exposure)
		g.Expect(dashboardObjectIn(rendered, plan.Service).(*corev1.Service).Spec.Ports).
			To(HaveExactElements(HaveField("TargetPort.StrVal", "login")))
		g.Expect(dashboardPodIn(rendered).Containers[1]).To(And(HaveField("Image", "manager:1"),
			HaveField("Ports", HaveExactElements(HaveField("Name", "login"))),
			HaveField("Args", ContainElement("--read-only=true"))))
	}
}

// The last release's manager convert wrote such patches.
func TestAPatchDoesNotOpenTheDashboardOrLeaveItUnready(t *testing.T) {
	g := NewWithT(t)
	const patch = `podTemplate: {spec: {containers: [{name: argo-rollouts-dashboard, readinessProbe: {periodSeconds: 9},
		livenessProbe: {httpGet: {port: 3100}}, args: [dashboard, --address=0.0.0.0, --root-path, ui, --address, "::"]}]}}`
	rendered := renderDashboard(t, patch)
	g.Expect(dashboardPodIn(rendered).Containers).To(HaveExactElements(And(
		HaveField("Args", Equal([]string{"dashboard", "--root-path", "ui", "--address=127.0.0.1"})),
		HaveField("ReadinessProbe", BeNil()), HaveField("LivenessProbe", BeNil()))))
	g.Expect(dashboardObjectIn(rendered, plan.Deployment)).To(HaveField("Spec.MinReadySeconds", BeNumerically(">", 0)))
	g.Expect(dashboardPodIn(renderDashboard(t, patch+", route: {}")).Containers[1].Args).
		To(ContainElement("--root-path=ui"))

	older := renderDashboard(t, "podTemplate: {spec: {containers: [{name: argo-rollouts-dashboard, image: 'ui:v1.9.1'}]}}")
	g.Expect(dashboardPodIn(older).Containers[0].Args).To(Equal([]string{"dashboard"}))
	g.Expect(dashboardObjectIn(older, plan.NetworkPolicy)).NotTo(BeNil())
}

func TestAPatchOfTheLoginDoesNotKeepItFromBeingTurnedOff(t *testing.T) {
	const patch = "podTemplate: {spec: {containers: [{name: login, resources: {limits: {memory: 1Gi}}}]}}"
	g := NewWithT(t)
	login := dashboardPodIn(renderDashboard(t, "service: {}, "+patch)).Containers[1]
	g.Expect(login.Resources.Limits.Memory().String()).To(Equal("1Gi"))
	for _, off := range []string{"", "service: {}, login: {mode: None}, "} {
		g.Expect(dashboardPodIn(renderDashboard(t, "%s%s", off, patch)).Containers).To(HaveLen(1))
	}
}

func TestTheLoginFollowsTheInstallsScopeAndAuthorities(t *testing.T) {
	manager := managerFrom(t, `{namespaceScoped: true, trustedCA: {name: roots}, dashboard: {enabled: true, service: {},
		login: {mode: OIDC, image: 'manager:1', oidc: {issuer: 'https://id.test', clientID: a}}}}`)
	rendered := renderAll(t, manager, nil, render.Facts{TrustedCA: "digest"})
	g, template := NewWithT(t), dashboardObjectIn(rendered, plan.Deployment).(*appsv1.Deployment).Spec.Template
	g.Expect(template.Spec.Containers[1]).To(And(
		HaveField("Args", ContainElements("--namespace="+namespace,
			"--oidc-ca-file=/etc/argo-rollouts/trusted-ca/ca-bundle.crt")),
		HaveField("VolumeMounts", ContainElement(HaveField("MountPath", "/etc/argo-rollouts/trusted-ca")))))
	g.Expect(template.Annotations).To(HaveKeyWithValue(plan.AnnotationTrustedCA, "digest"))
}

func TestTheLoginsImage(t *testing.T) {
	for _, c := range []struct{ ofSpec, ofEnvironment, want string }{
		{"", "", "pod:1"}, {"", "environment:1", "environment:1"}, {"spec:1", "environment:1", "spec:1"},
	} {
		manager := managerFrom(t, fmt.Sprintf("dashboard: {enabled: true, service: {}, login: {image: %q}}", c.ofSpec))
		rendered := renderAll(t, manager, map[string]string{settings.EnvOperatorImage: c.ofEnvironment},
			render.Facts{OperatorImage: "pod:1"})
		NewWithT(t).Expect(dashboardPodIn(rendered).Containers[1].Image).To(Equal(c.want))
	}
}
