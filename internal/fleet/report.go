// Package fleet turns Rollouts and Workflows into reports, and reports into a summary. It is pure.
package fleet

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unique"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

// These are the resources that the hub and the agents watch.
var (
	Fleets    = v1alpha1.GroupVersion.WithResource("rolloutfleets")
	Reports   = v1alpha1.GroupVersion.WithResource("workloadreports")
	Workflows = v1alpha1.GroupVersion.WithResource("workflows")
	Leases    = schema.GroupVersionResource{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"}
)

const annotationHubUID = "workflows.argoproj.io/ocm-hub-workflow-uid"

// These are within the CRD's limits, so that no source can make a report that the hub refuses.
const (
	maxLabels       = 64
	maxImages       = 32
	maxImageBytes   = 512
	maxMessageBytes = 512
	maxUIDBytes     = 128
	maxWordBytes    = 63
)

// Report is the content of a WorkloadReport.
type Report struct {
	Source v1alpha1.WorkloadSource `json:"source"`
	State  v1alpha1.WorkloadState  `json:"report"`
	// Workload is set for a Rollout with a workloadRef, whose images must be read from that workload.
	Workload *rollout.Workload `json:"-"`
}

// ReportRollout leaves the images of a workloadRef to the caller.
func ReportRollout(object *unstructured.Unstructured) *Report {
	r := rollout.Read(object)
	progress := rollout.ReadProgress(object, r)
	report := &Report{Source: sourceOf(object), Workload: r.Workload, State: v1alpha1.WorkloadState{
		Phase: printable.Cut(r.Phase, maxWordBytes), Message: printable.Cut(r.Message, maxMessageBytes),
		Revision: r.Revision, Steps: r.Steps, Weight: progress.Weight,
		Images: Images(object), Replicas: new(progress.Desired),
		Progress: fmt.Sprintf("%d/%d", progress.Available, progress.Desired),
	}}
	if r.Steps > 0 {
		report.State.Step = new(r.Step)
	}
	return report
}

// Images returns the images of a Rollout or a workload, cut to a report's limits.
func Images(object *unstructured.Unstructured) []string {
	images := rollout.Images(object)
	images = images[:min(len(images), maxImages)]
	for i := range images {
		images[i] = printable.Cut(images[i], maxImageBytes)
	}
	return images
}

// ReportWorkflow returns nil for a Workflow that is not annotated.
func ReportWorkflow(object *unstructured.Unstructured) *Report {
	hubUID, annotated := object.GetAnnotations()[annotationHubUID]
	if !annotated {
		return nil
	}
	status := func(field string, limit int) string {
		text, _, _ := unstructured.NestedString(object.Object, "status", field)
		return printable.Cut(text, limit)
	}
	report := &Report{Source: sourceOf(object), State: v1alpha1.WorkloadState{
		Phase: cmp.Or(status("phase", maxWordBytes), "Pending"), Message: status("message", maxMessageBytes),
		Progress: status("progress", maxWordBytes),
	}}
	report.Source.HubUID = printable.Cut(hubUID, maxUIDBytes)
	return report
}

func sourceOf(object *unstructured.Unstructured) v1alpha1.WorkloadSource {
	source := v1alpha1.WorkloadSource{
		Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
	}
	if labels := object.GetLabels(); len(labels) > 0 {
		source.Labels = map[string]v1alpha1.LabelValue{}
		for _, name := range slices.Sorted(maps.Keys(labels))[:min(len(labels), maxLabels)] {
			source.Labels[name] = v1alpha1.LabelValue(labels[name])
		}
	}
	return source
}

// ReportName returns kind.namespace.name, which is unique because only a name can have dots. A name that would be too
// long ends in a digest instead. Only such names have the maximum length, so the two forms cannot collide.
func ReportName(source v1alpha1.WorkloadSource) string {
	const readable = 200
	name := strings.ToLower(source.Kind) + "." + source.Namespace + "." + source.Name
	if len(name) < validation.DNS1123SubdomainMaxLength {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	name = strings.TrimSuffix(name[:readable], ".") + "-" + hex.EncodeToString(sum[:])
	return name[:validation.DNS1123SubdomainMaxLength]
}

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
