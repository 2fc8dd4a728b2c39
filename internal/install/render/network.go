package render

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

const (
	healthPortName  = "healthz"
	healthPort      = 8080
	metricsPortName = "metrics"
	metricsPort     = 8090
)

func (in install) metricsService() plan.Object {
	meta := in.meta(MetricsServiceName)
	meta.Labels[plan.LabelName] = MetricsServiceName
	meta.Labels[plan.LabelComponent] = "server"
	return present(plan.Service, plan.Exclusive, clusterIPService(meta, in.podSelector(), metricsPortName, metricsPort))
}

func clusterIPService(meta metav1.ObjectMeta, selector map[string]string, portName string, port int32) *corev1.Service {
	return &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{
		Type:     corev1.ServiceTypeClusterIP,
		Selector: selector,
		Ports:    []corev1.ServicePort{{Name: portName, Protocol: corev1.ProtocolTCP, Port: port, TargetPort: intstr.FromInt32(port)}},
	}}
}

func (in install) networkPolicy() plan.Object {
	if !in.spec.NetworkPolicy.IsEnabled() {
		return absent(plan.NetworkPolicy, in.namespace(), NetworkPolicyName)
	}
	tcp := func(port int32) networkingv1.NetworkPolicyPort {
		return networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(port))}
	}
	return present(plan.NetworkPolicy, plan.Exclusive, &networkingv1.NetworkPolicy{
		ObjectMeta: in.meta(NetworkPolicyName),
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchLabels: in.podSelector()},
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress: []networkingv1.NetworkPolicyIngressRule{{
				Ports: []networkingv1.NetworkPolicyPort{tcp(healthPort), tcp(metricsPort)},
			}},
		},
	})
}
