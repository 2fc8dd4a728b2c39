package render

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

func (in install) monitoring() (v1alpha1.ServiceMonitorSpec, v1alpha1.AlertsSpec) {
	spec := cmp.Or(in.spec.Monitoring, &v1alpha1.MonitoringSpec{})
	return ptr.Deref(spec.ServiceMonitor, v1alpha1.ServiceMonitorSpec{}), ptr.Deref(spec.Alerts, v1alpha1.AlertsSpec{})
}

// unservedStep is for monitoring that the cluster has no means for. The install works without it.
func unservedStep(name string, kind plan.Kind, asked bool) plan.Step {
	return plan.Step{Name: name, Unused: !asked, Note: fmt.Sprintf("skipped until the cluster serves the kind %s", kind)}
}

func (in install) serviceMonitorStep() plan.Step {
	spec, _ := in.monitoring()
	switch {
	case !in.facts.ServiceMonitors:
		return unservedStep(StepServiceMonitor, plan.ServiceMonitor, ptr.Deref(spec.Enabled, false))
	case !ptr.Deref(spec.Enabled, true):
		return unusedStep(StepServiceMonitor, absent(plan.ServiceMonitor, in.namespace(), Name))
	}
	endpoint := map[string]any{"port": metricsPortName}
	if spec.Interval != "" {
		endpoint["interval"] = spec.Interval
	}
	if len(spec.Relabelings) > 0 {
		endpoint["relabelings"] = relabelings(spec.Relabelings)
	}
	if len(spec.MetricRelabelings) > 0 {
		endpoint["metricRelabelings"] = relabelings(spec.MetricRelabelings)
	}
	meta := in.metaWith(Name, v1alpha1.ResourceMetadata{Labels: spec.Labels, Annotations: spec.Annotations})
	monitor := foreignKind(plan.ServiceMonitor, meta, map[string]any{
		"selector":  map[string]any{"matchLabels": map[string]any{plan.LabelName: MetricsServiceName}},
		"endpoints": []any{endpoint},
	})
	return plan.Step{Name: StepServiceMonitor, Objects: objects(monitor)}
}

// relabelings spells out the default action, because the list of endpoints is owned whole.
func relabelings(given []v1alpha1.Relabeling) (rules []any) {
	for _, rule := range given {
		rule.Action = cmp.Or(rule.Action, "replace")
		// The API's types always convert.
		content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&rule)
		rules = append(rules, content)
	}
	return rules
}

func (in install) alertsStep() plan.Step {
	_, spec := in.monitoring()
	switch {
	case !in.facts.PrometheusRules:
		return unservedStep(StepAlerts, plan.PrometheusRule, spec.Enabled)
	case !spec.Enabled:
		return unusedStep(StepAlerts, absent(plan.PrometheusRule, in.namespace(), Name))
	}
	rule := foreignKind(plan.PrometheusRule, in.labelledMeta(Name, spec.Labels), map[string]any{
		"groups": []any{map[string]any{"name": Name, "rules": in.alerts()}},
	})
	return plan.Step{Name: StepAlerts, Objects: objects(rule)}
}

// alerts read only this install's series. Prometheus gives those the install's namespace, and
// renames the Rollout's own to exported_namespace.
func (in install) alerts() []any {
	target := fmt.Sprintf("job=%q, namespace=%q", MetricsServiceName, in.namespace())
	const rollout = "Rollout {{ $labels.exported_namespace }}/{{ $labels.name }}"
	const byRollout = "by (namespace, exported_namespace, name)"
	alert := func(name, severity, lasting, expression, summary string) any {
		return map[string]any{
			"alert": name, "expr": expression, "for": lasting,
			"labels": map[string]any{"severity": severity}, "annotations": map[string]any{"summary": summary},
		}
	}
	return []any{
		alert("ArgoRolloutsControllerDown", "critical", "5m",
			fmt.Sprintf("max by (namespace) (up{%s}) == 0 or absent(up{%[1]s})", target),
			"No Argo Rollouts controller in {{ $labels.namespace }} answers, so its releases stand still."),
		alert("ArgoRolloutsControllerNotServing", "critical", "5m",
			// Argo Rollouts exports nothing about its Lease. But a leader whose workers have started goes through
			// every Service, of which the scraped one is always there, and a pod that loses the Lease exits.
			fmt.Sprintf(`max by (namespace) (workqueue_work_duration_seconds_count{%s, name="Services"}) == 0`, target),
			"Argo Rollouts in {{ $labels.namespace }} answers, but no pod has begun to reconcile."),
		alert("ArgoRolloutsReconcileHanging", "warning", "1m",
			fmt.Sprintf("max by (namespace, name) (workqueue_longest_running_processor_seconds{%s}) > 300", target),
			"Argo Rollouts in {{ $labels.namespace }} has been stuck on one of its {{ $labels.name }} for 5 minutes."),
		alert("ArgoRolloutsReleaseFailed", "warning", "5m",
			fmt.Sprintf(`max by (namespace, exported_namespace, name, phase) `+
				`(rollout_info{%s, phase=~"Abort|Timeout|Error|InvalidSpec"}) == 1`, target),
			rollout+" is in the phase {{ $labels.phase }}."),
		alert("ArgoRolloutsReconcileErrors", "warning", "15m",
			fmt.Sprintf("sum %s (rate(rollout_reconcile_error{%s}[5m])) > 0", byRollout, target),
			"The controller keeps failing to reconcile "+rollout+"."),
		alert("ArgoRolloutsNotificationsFailing", "warning", "5m",
			// The counter is born at 1, so the first failure is a new series and not an increase. It also counts the events
			// of AnalysisRuns and Experiments that the default messages skip, and those have no rollout_info.
			fmt.Sprintf("sum %s (increase(%s[15m]) > 0 or (%[2]s unless %[2]s offset 15m)) "+
				"and on (exported_namespace, name) rollout_info{%s}", byRollout, "notification_send_error{"+target+"}", target),
			"Notifications about "+rollout+" are not being delivered."),
	}
}

// metricsService keeps its own port for those who scrape it, wherever the controller listens.
func (in install) metricsService(ports map[string]int32) plan.Object {
	given := cmp.Or(in.spec.Monitoring, &v1alpha1.MonitoringSpec{}).Service
	meta := in.metaWith(MetricsServiceName, ptr.Deref(given, v1alpha1.ResourceMetadata{}))
	meta.Labels[plan.LabelName] = MetricsServiceName
	meta.Labels[plan.LabelComponent] = "server"
	object := service(meta, in.podSelector(), metricsPortName, metricsPort)
	object.Body.(*corev1.Service).Spec.Ports[0].TargetPort = intstr.FromInt32(ports[metricsPortName])
	return object
}

func service(meta metav1.ObjectMeta, selector map[string]string, name string, port int32) plan.Object {
	tcp := corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: port, TargetPort: intstr.FromInt32(port)}
	spec := corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: selector, Ports: []corev1.ServicePort{tcp}}
	return present(plan.Service, plan.Exclusive, &corev1.Service{ObjectMeta: meta, Spec: spec})
}

func (in install) networkPolicy(ports map[string]int32) plan.Object {
	if !in.spec.NetworkPolicy.IsEnabled() {
		return absent(plan.NetworkPolicy, in.namespace(), NetworkPolicyName)
	}
	return ingressPolicy(in.meta(NetworkPolicyName), in.podSelector(), ports[healthPortName], ports[metricsPortName])
}

// ingressPolicy admits traffic only to the given TCP ports. With no ports it admits nothing.
func ingressPolicy(meta metav1.ObjectMeta, pods map[string]string, ports ...int32) plan.Object {
	policy := &networkingv1.NetworkPolicy{ObjectMeta: meta, Spec: networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchLabels: pods},
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
	}}
	var admitted []networkingv1.NetworkPolicyPort
	for _, port := range ports {
		admitted = append(admitted,
			networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(port))})
	}
	// A rule without ports would admit all.
	if len(admitted) > 0 {
		policy.Spec.Ingress = []networkingv1.NetworkPolicyIngressRule{{Ports: admitted}}
	}
	return present(plan.NetworkPolicy, plan.Exclusive, policy)
}
