package render_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

func TestEveryObjectFollowsThePortFlags(t *testing.T) {
	for spec, want := range map[string]struct{ health, metrics int32 }{
		`{}`:                                     {8080, 8090},
		`extraCommandArgs: [--metricsPort=9090]`: {8080, 9090},
		`extraCommandArgs: [--metricsPort=1, --metricsport, "2"]`:                                     {8080, 2},
		`extraCommandArgs: [--healthzPort=8090, --metricsPort=8080]`:                                  {8090, 8080},
		`podTemplate: {spec: {containers: [{name: argo-rollouts, args: [--healthzPort, "0x1f91"]}]}}`: {8081, 8090},
	} {
		g, p := NewWithT(t), renderAll(t, managerFrom(t, spec), nil, render.Facts{})
		find := func(kind plan.Kind, name string) any {
			return p.Find(plan.Ref{Kind: kind, Namespace: namespace, Name: name}).Body
		}
		controller := deploymentIn(p).Spec.Template.Spec.Containers[0]
		g.Expect(controller.Ports).To(ConsistOf(
			And(HaveField("Name", "healthz"), HaveField("ContainerPort", want.health)),
			And(HaveField("Name", "metrics"), HaveField("ContainerPort", want.metrics))), spec)
		g.Expect([]*corev1.Probe{controller.StartupProbe, controller.LivenessProbe}).
			To(HaveEach(HaveField("HTTPGet.Port.StrVal", "healthz")))
		g.Expect(find(plan.Service, render.MetricsServiceName).(*corev1.Service).Spec.Ports).
			To(ConsistOf(And(HaveField("Port", int32(8090)), HaveField("TargetPort.IntVal", want.metrics))), spec)
		g.Expect(find(plan.NetworkPolicy, render.NetworkPolicyName).(*networkingv1.NetworkPolicy).Spec.Ingress[0].Ports).
			To(ConsistOf(HaveField("Port.IntVal", want.health), HaveField("Port.IntVal", want.metrics)), spec)
	}
}

func TestAPortThatTheUserDeclaresIsNotDeclaredTwice(t *testing.T) {
	p := renderAll(t, managerFrom(t, `{extraCommandArgs: [--metricsPort=9090],
		podTemplate: {spec: {containers: [{name: argo-rollouts, ports: [{name: prom, containerPort: 9090}]}]}}}`),
		nil, render.Facts{})
	NewWithT(t).Expect(deploymentIn(p).Spec.Template.Spec.Containers[0].Ports).To(ConsistOf(
		HaveField("ContainerPort", int32(8080)), HaveField("ContainerPort", int32(8090)), HaveField("Name", "prom")))
}
