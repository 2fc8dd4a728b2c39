// Package rollout reads Argo Rollouts' objects, and makes the patches that act on them. It is pure. It
// declares only the fields that it needs, so that it works with every release of Argo Rollouts.
package rollout

import (
	"cmp"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

var groupVersion = schema.GroupVersion{Group: "argoproj.io", Version: "v1alpha1"}

// These are Argo Rollouts' resources.
var (
	Resource     = groupVersion.WithResource("rollouts")
	AnalysisRuns = groupVersion.WithResource("analysisruns")
	Experiments  = groupVersion.WithResource("experiments")
	Kind         = groupVersion.WithKind("Rollout")
)

// LabelInstanceID names the controller that serves a Rollout.
const LabelInstanceID = "argo-rollouts.argoproj.io/controller-instance-id"

// AnnotationRevision is on a Rollout, and on what it has made.
const AnnotationRevision = "rollout.argoproj.io/revision"

const annotationWorkloadGeneration = "rollout.argoproj.io/workload-generation"

// PauseInconclusive is the reason of a pause for an analysis that gave no verdict.
const PauseInconclusive = "InconclusiveAnalysisRun"

// These are the phases of a Rollout.
const (
	PhaseHealthy     = "Healthy"
	PhaseProgressing = "Progressing"
	PhasePaused      = "Paused"
	PhaseDegraded    = "Degraded"
)

// Rollout is the state of a Rollout, apart from its pod template.
type Rollout struct {
	Namespace, Name string
	UID             types.UID
	ResourceVersion string
	Generation      int64
	// Workload is set if the pod template comes from another object.
	Workload *Workload
	// WorkloadGeneration is the last generation of that workload which Argo Rollouts has observed.
	WorkloadGeneration int64

	// Revision is 0 until the controller has made the first.
	Revision            int64
	PodHash, StableHash string
	// Collisions is part of each pod hash.
	Collisions int32
	// Observed says that the status is about the present spec.
	Observed bool
	// Phase and Message are those of the status, unless Argo Rollouts has yet to observe a change or a promotion.
	Phase, Message string
	// Step counts from 0. It equals Steps once all are done.
	Step, Steps int32

	// PausedAt is when the controller's open pause last gained a reason. It is nil if there is none.
	PausedAt *time.Time
	// PauseReason is that reason.
	PauseReason string
	// PausedByUser is spec.paused.
	PausedByUser bool
	// Inconclusive says that the present step's analysis needs a person's verdict.
	Inconclusive bool
	Aborted      bool
	// AbortedAt is set by the controller once it has seen the abort, and cleared once it has seen the retry.
	AbortedAt     *time.Time
	PromotingFull bool
	RestartAt     *time.Time
}

// Read never fails: a field of the wrong type counts as absent.
func Read(object *unstructured.Unstructured) Rollout {
	content := fieldsOf(object.Object)
	spec, status := content.object("spec"), content.object("status")
	r := Rollout{
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
		ResourceVersion: object.GetResourceVersion(),
		Generation:      object.GetGeneration(), Workload: workloadOf(spec), Revision: RevisionOf(object),
		PodHash: status.text("currentPodHash"), StableHash: status.text("stableRS"),
		Collisions: status.number("collisionCount"),
		Step:       max(status.number("currentStepIndex"), 0), Steps: int32(len(stepsOf(spec))),
		PausedByUser: spec.flag("paused"), RestartAt: spec.time("restartAt"),
		Inconclusive: status.object("canary").object("currentStepAnalysisRunStatus").text("status") == AnalysisInconclusive,
		Aborted:      status.flag("abort"), AbortedAt: status.time("abortedAt"), PromotingFull: status.flag("promoteFull"),
	}
	for _, condition := range status.objects("pauseConditions") {
		start := cmp.Or(condition.time("startTime"), &time.Time{})
		if r.PausedAt == nil || start.After(*r.PausedAt) {
			r.PausedAt, r.PauseReason = start, condition.text("reason")
		}
	}

	// The observed generation can be ahead, in a Rollout that was restored with its status.
	observed, err := strconv.ParseInt(status.text("observedGeneration"), 10, 64)
	r.WorkloadGeneration, _ = strconv.ParseInt(status.text("workloadObservedGeneration"), 10, 64)
	announced := object.GetAnnotations()[annotationWorkloadGeneration]
	// For a spec that has never been valid, the controller writes no workloadObservedGeneration.
	neverValid := r.WorkloadGeneration == 0 && status.text("phase") == PhaseDegraded
	r.Observed = err == nil && observed >= object.GetGeneration() &&
		(r.Workload == nil || announced == "" || announced == status.text("workloadObservedGeneration") || neverValid)

	r.Phase, r.Message = cmp.Or(status.text("phase"), PhaseProgressing), status.text("message")
	switch {
	case !r.Observed:
		r.Phase, r.Message = PhaseProgressing, "the controller has not seen the latest change yet"
	case status.flag("controllerPause") && r.PausedAt == nil && !r.Aborted:
		r.Phase, r.Message = PhaseProgressing, "the controller has not seen the promotion yet"
	}
	return r
}

// Released reports whether the present revision is the stable one. Unlike the phase, it does not flap with scaling.
func (r Rollout) Released() bool {
	return r.PodHash != "" && r.PodHash == r.StableHash
}

// StatusIsCurrent reports whether the controller has seen the latest spec, and the latest retry.
func (r Rollout) StatusIsCurrent() bool {
	return r.Observed && (r.Aborted || r.AbortedAt == nil)
}

// RevisionOf reads the revision of a Rollout, or of an object that it has made. It is 0 if there is none.
func RevisionOf(object metav1.Object) int64 {
	revision, _ := strconv.ParseInt(object.GetAnnotations()[AnnotationRevision], 10, 64)
	return revision
}

func stepsOf(spec fields) []fields {
	return spec.object("strategy").object("canary").objects("steps")
}

// TimedPauses returns the steps whose pause ends by itself. A blue-green release is one step.
func TimedPauses(object *unstructured.Unstructured) (steps []int32) {
	spec := fieldsOf(object.Object).object("spec")
	for i, step := range stepsOf(spec) {
		if step.object("pause")["duration"] != nil {
			steps = append(steps, int32(i))
		}
	}
	blueGreen := spec.object("strategy").object("blueGreen")
	if blueGreen.number("autoPromotionSeconds") > 0 && blueGreen["autoPromotionEnabled"] != false {
		steps = append(steps, 0)
	}
	return steps
}

// Progress is how far a Rollout's pods and traffic have moved.
type Progress struct {
	// Weight is the new revision's share of the traffic. It is nil unless the strategy is a canary.
	Weight *int32
	// Desired and Available count pods.
	Desired, Available int32
}

// ReadProgress prefers the weight that a traffic router was given to the one that the steps ask for.
func ReadProgress(object *unstructured.Unstructured, r Rollout) Progress {
	content := fieldsOf(object.Object)
	spec, status := content.object("spec"), content.object("status")
	progress := Progress{Desired: spec.numberOr("replicas", 1), Available: status.number("availableReplicas")}
	canary := spec.object("strategy").object("canary")
	if canary == nil {
		return progress
	}

	var weight int32
	routed := status.object("canary").object("weights").object("canary")
	switch {
	case r.Released():
		weight = canary.object("trafficRouting").numberOr("maxTrafficWeight", 100)
	case routed != nil:
		weight = routed.number("weight")
	case r.Aborted:
	case r.Step >= r.Steps:
		weight = 100
	default:
		for _, step := range stepsOf(spec)[:r.Step+1] {
			weight = step.numberOr("setWeight", weight)
		}
	}
	progress.Weight = &weight
	return progress
}

// fields is an unstructured object, in which whatever is absent or of another type reads as zero.
type fields map[string]any

func fieldsOf(value any) fields {
	object, _ := value.(map[string]any)
	return object
}

func (f fields) object(name string) fields { return fieldsOf(f[name]) }

func (f fields) objects(name string) []fields {
	items, _ := f[name].([]any)
	objects := make([]fields, len(items))
	for i, item := range items {
		objects[i] = fieldsOf(item)
	}
	return objects
}

func (f fields) text(name string) string {
	text, _ := f[name].(string)
	return text
}

func (f fields) flag(name string) bool {
	flag, _ := f[name].(bool)
	return flag
}

func (f fields) number(name string) int32 { return f.numberOr(name, 0) }

func (f fields) numberOr(name string, fallback int32) int32 {
	if number, ok := f[name].(int64); ok {
		return int32(number)
	}
	return fallback
}

func (f fields) time(name string) *time.Time {
	if at, err := time.Parse(time.RFC3339, f.text(name)); err == nil {
		return &at
	}
	return nil
}
