package v1alpha1

// MonitoringSpec configures the objects for the Prometheus operator.
type MonitoringSpec struct {
	// ServiceMonitor has Prometheus scrape the controller.
	// +optional
	ServiceMonitor *ServiceMonitorSpec `json:"serviceMonitor,omitempty"`

	// Alerts is a PrometheusRule with alerts on the controller and its Rollouts.
	// +optional
	Alerts *AlertsSpec `json:"alerts,omitempty"`
}

// ServiceMonitorSpec configures the ServiceMonitor.
type ServiceMonitorSpec struct {
	// Enabled defaults to true, on clusters that serve ServiceMonitors.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// Labels go on the ServiceMonitor, for a Prometheus to select it by.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Interval is the time between scrapes, such as 30s. The default is Prometheus' own.
	// +kubebuilder:validation:Pattern=`^([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?$`
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Interval string `json:"interval,omitempty"`
}

// AlertsSpec configures the PrometheusRule.
type AlertsSpec struct {
	// Enabled makes the PrometheusRule, on clusters that serve that kind.
	// +optional
	Enabled bool `json:"enabled,omitempty"`

	// Labels go on the PrometheusRule, for a Prometheus to select it by.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
}
