package overview

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// Install is a RolloutManager.
type Install struct {
	Row
	Version string `json:"version,omitempty"`
	Scope   string `json:"scope,omitempty"`
	// Host names the Secret that leads to another cluster.
	Host string `json:"host,omitempty"`
}

// ReadInstall shows an install as Pending while its status is about an earlier spec.
func ReadInstall(object *unstructured.Unstructured) *Install {
	status, err := statusOf[v1alpha1.RolloutManagerStatus](object)
	phase, message := status.Phase, installMessage(status.Conditions)
	switch {
	case err != nil:
		phase, message = v1alpha1.PhaseUnknown, err.Error()
	// v0.0.x writes a phase, and no generation.
	case phase == "", status.ObservedGeneration != 0 && status.ObservedGeneration < object.GetGeneration():
		phase, message = v1alpha1.PhasePending, notSeenYet
	}
	host, _, _ := unstructured.NestedString(object.Object, "spec", "hostCluster", "secretRef", "name")
	return &Install{
		Row:     newRow(object.GetNamespace(), object.GetName(), string(phase), message),
		Version: clean(status.Version), Scope: clean(string(status.Scope)), Host: clean(host),
	}
}

// installMessage says why an install is not ready, or else what its owner should know.
func installMessage(conditions []metav1.Condition) string {
	return cmp.Or(
		messageIf(conditions, v1alpha1.ConditionReady, metav1.ConditionFalse),
		messageIf(conditions, v1alpha1.ConditionReady, metav1.ConditionUnknown),
		messageIf(conditions, v1alpha1.RolloutManagerConditionType, metav1.ConditionFalse),
		messageIf(conditions, v1alpha1.ConditionSuspended, metav1.ConditionTrue),
		messageIf(conditions, v1alpha1.ConditionCRDsCurrent, metav1.ConditionFalse),
		messageIf(conditions, v1alpha1.ConditionUpgradeNotice, metav1.ConditionTrue))
}

// Rollout is a Rollout of this cluster. The fields mean what they do in a WorkloadReport.
type Rollout struct {
	Row
	Revision int64  `json:"revision,omitempty"`
	Step     *int32 `json:"step,omitempty"`
	Steps    int32  `json:"steps,omitempty"`
	Weight   *int32 `json:"weight,omitempty"`
	Progress string `json:"progress"`
}

// ReadRollout says of a Rollout what an agent would report.
func ReadRollout(object *unstructured.Unstructured) *Rollout {
	state := fleet.ReportRollout(object).State
	return &Rollout{
		Row:      newRow(object.GetNamespace(), object.GetName(), state.Phase, state.Message),
		Revision: state.Revision, Step: state.Step, Steps: state.Steps, Weight: state.Weight, Progress: state.Progress,
	}
}

// Fleet is a RolloutFleet. Its phase is that of its worst workload, and a silent cluster counts as Unknown.
type Fleet struct {
	Row
	Summary       *v1alpha1.FleetSummary `json:"summary,omitempty"`
	StaleClusters []string               `json:"staleClusters,omitempty"`
	Attention     []Workload             `json:"attention,omitempty"`
}

// Workload is a Rollout or a Workflow of a fleet.
type Workload struct {
	Cluster string `json:"cluster"`
	Kind    string `json:"kind"`
	Row
}

// ReadFleet takes the operator's summary, since staleness goes by the hub's clock.
func ReadFleet(object *unstructured.Unstructured) *Fleet {
	status, err := statusOf[v1alpha1.RolloutFleetStatus](object)
	f := &Fleet{Summary: status.Summary}
	for _, name := range status.StaleClusters {
		f.StaleClusters = append(f.StaleClusters, clean(name))
	}
	for _, w := range status.Attention {
		f.Attention = append(f.Attention, Workload{
			Cluster: clean(w.Cluster), Kind: clean(w.Kind), Row: newRow(w.Namespace, w.Name, w.Phase, w.Message),
		})
	}

	var phase, message string
	switch {
	case err != nil:
		phase, message = fleet.PhaseUnknown, err.Error()
	case status.ObservedGeneration < object.GetGeneration():
		phase, message = fleet.PhaseUnknown, notSeenYet
	case status.Summary == nil || meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionReady):
		phase = string(v1alpha1.PhaseFailure)
		message = messageIf(status.Conditions, v1alpha1.ConditionReady, metav1.ConditionFalse)
	default:
		phase, message = worstPhase(status.Summary), silence(f.StaleClusters, int(status.Summary.StaleClusters))
	}
	f.Row = newRow("", object.GetName(), phase, message)
	return f
}

func worstPhase(summary *v1alpha1.FleetSummary) string {
	switch {
	case summary.Degraded > 0:
		return rollout.PhaseDegraded
	case summary.Unknown > 0, summary.StaleClusters > 0:
		return fleet.PhaseUnknown
	case summary.Paused > 0:
		return rollout.PhasePaused
	case summary.Progressing > 0:
		return rollout.PhaseProgressing
	default:
		return rollout.PhaseHealthy
	}
}

func silence(names []string, count int) string {
	const maxNamed = 5
	if len(names) == 0 {
		return ""
	}
	names = names[:min(len(names), maxNamed)]
	message := "silent: " + strings.Join(names, ", ")
	if count > len(names) {
		message += fmt.Sprintf(" and %d more", count-len(names))
	}
	return message
}

// statusOf decodes only the status, because the CRD accepts some specs that do not decode into the Go type.
func statusOf[T any](object *unstructured.Unstructured) (T, error) {
	var status, none T
	content, _ := object.Object["status"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &status); err != nil {
		return none, fmt.Errorf("its status cannot be read: %w", err)
	}
	return status, nil
}

func messageIf(conditions []metav1.Condition, kind string, status metav1.ConditionStatus) string {
	if condition := meta.FindStatusCondition(conditions, kind); condition != nil && condition.Status == status {
		return cmp.Or(condition.Message, condition.Reason)
	}
	return ""
}
