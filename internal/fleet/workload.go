package fleet

import (
	"slices"
	"strings"
	"unique"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

// PhaseUnknown is the phase of a workload whose cluster is stale, or whose report has a phase that is not known.
const PhaseUnknown = "Unknown"

// worstFirst has the phases that a fleet counts.
var worstFirst = []string{
	rollout.PhaseDegraded, PhaseUnknown, rollout.PhasePaused, rollout.PhaseProgressing, rollout.PhaseHealthy,
}

// Severity orders phases, with the worst lowest.
func Severity(phase string) int { return slices.Index(worstFirst, Classify(phase)) }

// Classify maps the phase of a Rollout or a Workflow to one that a fleet counts.
func Classify(phase string) string {
	switch phase {
	case rollout.PhaseHealthy, "Succeeded":
		return rollout.PhaseHealthy
	case rollout.PhaseProgressing, "Pending", "Running":
		return rollout.PhaseProgressing
	case rollout.PhasePaused:
		return rollout.PhasePaused
	case rollout.PhaseDegraded, "Failed", "Error":
		return rollout.PhaseDegraded
	default:
		return PhaseUnknown
	}
}

// Workload is what the hub keeps of a report.
type Workload struct {
	Kind, Namespace, Name string
	// Phase is one that a fleet counts.
	Phase, Message string
	// labels are shared, since a fleet mostly runs the same workloads everywhere.
	labels unique.Handle[string]
}

// ReadWorkload summarizes a WorkloadReport. Its cluster is given by its namespace alone, so no agent can report for
// another.
func ReadWorkload(object *unstructured.Unstructured) *Workload {
	text := func(path ...string) string {
		value, _, _ := unstructured.NestedString(object.Object, path...)
		return value
	}
	w := &Workload{
		Kind: text("source", "kind"), Namespace: text("source", "namespace"), Name: text("source", "name"),
		Phase: Classify(text("report", "phase")),
	}
	if w.Phase != rollout.PhaseHealthy {
		w.Message = printable.Cut(text("report", "message"), maxMessageBytes)
	}
	all, _, _ := unstructured.NestedStringMap(object.Object, "source", "labels")
	valid := labels.Set{}
	for name, value := range all {
		// The CRD cannot validate a map's keys. Dropping what is no valid label is safe, as no selector can match it.
		if len(name) <= maxLabelName && !strings.ContainsAny(name+value, ",=") {
			valid[name] = value
		}
	}
	w.labels = unique.Make(valid.String())
	return w
}

// maxLabelName is the length of the longest prefix, a slash and the longest name.
const maxLabelName = 253 + 1 + 63

// Labels returns the labels of the Rollout or Workflow.
func (w *Workload) Labels() labels.Set {
	set := labels.Set{}
	for pair := range strings.SplitSeq(w.labels.Value(), ",") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			set[name] = value
		}
	}
	return set
}
