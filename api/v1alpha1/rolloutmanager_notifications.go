package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// NotificationsSpec is rendered as Argo Rollouts' notification ConfigMap. In services, templates and
// triggers, a name is given without its prefix, and a value is YAML or a string that holds YAML.
type NotificationsSpec struct {
	// Services are where messages go, by type or type.name, such as slack or webhook.audit.
	// $key in a value refers to the notification Secret.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Services map[string]runtime.RawExtension `json:"services,omitempty"`

	// Templates are the messages.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Templates map[string]runtime.RawExtension `json:"templates,omitempty"`

	// Triggers say which templates are sent, and when.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Triggers map[string]runtime.RawExtension `json:"triggers,omitempty"`

	// Subscriptions apply to all Rollouts that they select, beside those in a Rollout's annotations.
	// +kubebuilder:validation:MaxItems=128
	// +optional
	Subscriptions []NotificationSubscription `json:"subscriptions,omitempty"`

	// DefaultTriggers are used by subscriptions that name none.
	// +kubebuilder:validation:MaxItems=128
	// +optional
	DefaultTriggers []string `json:"defaultTriggers,omitempty"`

	// Defaults adds a trigger and a message for each usual event. Entries of the same name replace them.
	// +optional
	Defaults bool `json:"defaults,omitempty"`

	// SelfService lets each namespace have a notification ConfigMap and Secret of its own.
	// +optional
	SelfService bool `json:"selfService,omitempty"`
}

// NotificationSubscription sends triggers to recipients.
type NotificationSubscription struct {
	// Recipients have the form service or service:recipient, such as slack:releases.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=128
	Recipients []string `json:"recipients"`

	// Triggers defaults to defaultTriggers.
	// +kubebuilder:validation:MaxItems=128
	// +optional
	Triggers []string `json:"triggers,omitempty"`

	// Selector is a label selector on Rollouts, such as team=shop.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Selector string `json:"selector,omitempty"`
}
