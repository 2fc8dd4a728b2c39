package helm

import (
	"reflect"

	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

const serviceMonitor = "controller.metrics.serviceMonitor."

func (c *converter) monitoring() {
	var spec v1alpha1.MonitoringSpec
	monitor := v1alpha1.ServiceMonitorSpec{
		Enabled:           read[*bool](c, serviceMonitor+"enabled"),
		Labels:            c.stringMap(serviceMonitor + "additionalLabels"),
		Annotations:       c.stringMap(serviceMonitor + "additionalAnnotations"),
		Relabelings:       read[[]v1alpha1.Relabeling](c, serviceMonitor+"relabelings"),
		MetricRelabelings: read[[]v1alpha1.Relabeling](c, serviceMonitor+"metricRelabelings"),
	}
	if !reflect.ValueOf(monitor).IsZero() {
		spec.ServiceMonitor = &monitor
	}
	// Without this switch the chart has no such Service, so its annotations have never made anything scrape.
	isServed := read[bool](c, "controller.metrics.enabled")
	annotations := c.stringMap("serviceAnnotations", "controller.metrics.service.annotations")
	if isServed && annotations != nil {
		spec.Service = &v1alpha1.ResourceMetadata{Annotations: annotations}
	}
	if spec != (v1alpha1.MonitoringSpec{}) {
		c.spec.Monitoring = &spec
	}

	isScraped := isServed && ptr.Deref(monitor.Enabled, false)
	const ownMonitor = "set spec.monitoring.serviceMonitor.enabled to false, and keep a ServiceMonitor of your own"
	c.omitIf(isScraped, serviceMonitor, "tlsConfig", "the controller serves no TLS; to scrape a sidecar, "+ownMonitor)
	c.omitIf(isScraped && read[string](c, serviceMonitor+"namespace") != c.namespace, serviceMonitor, "namespace",
		"the ServiceMonitor is beside the controller; if Prometheus does not look there, "+ownMonitor)
	c.omitIf(isServed, "controller.metrics.service.", "port portName",
		"the Service's port is metrics, 8090; update whatever scrapes the old one without the ServiceMonitor")
}
