package v1alpha1

// MonitoringSpec configures the objects for the Prometheus operator.
type MonitoringSpec struct {
	// Service is put on the Service argo-rollouts-metrics, for scrapers that go by its annotations.
	// +optional
	Service *ResourceMetadata `json:"service,omitempty"`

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

	// Annotations go on the ServiceMonitor.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// Interval is the time between scrapes, such as 30s. The default is Prometheus' own.
	// +kubebuilder:validation:Pattern=`^([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?$`
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Interval string `json:"interval,omitempty"`

	// Relabelings change the target's labels before a scrape.
	// +kubebuilder:validation:MaxItems=128
	// +optional
	Relabelings []Relabeling `json:"relabelings,omitempty"`

	// MetricRelabelings change or drop series after a scrape.
	// +kubebuilder:validation:MaxItems=128
	// +optional
	MetricRelabelings []Relabeling `json:"metricRelabelings,omitempty"`
}

// Relabeling is one of Prometheus' relabeling rules, as a ServiceMonitor spells it.
type Relabeling struct {
	// Action is replace by default.
	// +kubebuilder:validation:Enum=replace;Replace;keep;Keep;drop;Drop;hashmod;HashMod;labelmap;LabelMap;labeldrop;LabelDrop;labelkeep;LabelKeep;lowercase;Lowercase;uppercase;Uppercase;keepequal;KeepEqual;dropequal;DropEqual
	// +optional
	Action string `json:"action,omitempty"`

	// SourceLabels name the labels whose values are joined, and matched against regex.
	// +optional
	SourceLabels []string `json:"sourceLabels,omitempty"`

	// Separator joins them. The default is a semicolon.
	// +optional
	Separator *string `json:"separator,omitempty"`

	// Regex must match the whole value. The default matches any.
	// +optional
	Regex string `json:"regex,omitempty"`

	// TargetLabel is the label that is written.
	// +optional
	TargetLabel string `json:"targetLabel,omitempty"`

	// Replacement is its value, which may refer to the groups of regex. The default is $1.
	// +optional
	Replacement *string `json:"replacement,omitempty"`

	// Modulus is for the action hashmod.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Modulus int64 `json:"modulus,omitempty"`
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
