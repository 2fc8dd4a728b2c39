package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MaxReloadDebounce is the longest debounce, of a RolloutManager or of one Rollout.
const MaxReloadDebounce = 24 * time.Hour

// ReloadSpec says how a change to a ConfigMap or Secret reaches the pods of a Rollout.
type ReloadSpec struct {
	// Strategy has no effect. A reload always annotates the pod template.
	// +optional
	Strategy ReloadStrategy `json:"strategy,omitempty"`

	// Pin gives each revision of a Rollout immutable copies of its ConfigMaps, so that a change reaches only the
	// canary's pods. The default is true.
	// +optional
	Pin *bool `json:"pin,omitempty"`

	// Debounce is how long config must rest before it is released. The default is 2s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$') && duration(self) <= duration('24h')",message="must be a duration of at most 24h, such as 30s or 5m"
	// +optional
	Debounce *metav1.Duration `json:"debounce,omitempty"`

	// AutoReloadAll treats every Rollout as if it had reloader.stakater.com/auto, unless it says "false".
	// +optional
	AutoReloadAll bool `json:"autoReloadAll,omitempty"`
}

// Pins reports whether config is pinned.
func (s ReloadSpec) Pins() bool { return s.Pin == nil || *s.Pin }

// ReloadStrategy is what stored RolloutManagers may have in spec.reload.strategy.
//
// +kubebuilder:validation:Enum=Annotations;EnvVars
type ReloadStrategy string

// The reload strategies.
const (
	ReloadAnnotations ReloadStrategy = "Annotations"
	ReloadEnvVars     ReloadStrategy = "EnvVars"
)

// ReloadStatus is the reload that is in force, as the last accepted spec had it.
type ReloadStatus struct {
	ReloadSpec `json:",inline"`

	// SinceGeneration is the generation that turned reload on. What was recorded before it does not count.
	SinceGeneration int64 `json:"sinceGeneration"`

	// Scope is Cluster or Namespace.
	Scope Scope `json:"scope"`

	// InstanceID is the label value of the Rollouts that are served, if they need one.
	// +optional
	InstanceID string `json:"instanceID,omitempty"`
}
