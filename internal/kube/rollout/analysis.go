package rollout

import (
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// These are the phases in which an AnalysisRun ends.
const (
	AnalysisSuccessful   = "Successful"
	AnalysisFailed       = "Failed"
	AnalysisError        = "Error"
	AnalysisInconclusive = "Inconclusive"
)

// Origin says what made an AnalysisRun or an Experiment.
type Origin struct {
	UID types.UID
	// The owner is a Rollout or, for an AnalysisRun, an Experiment.
	OwnerName string
	OwnerUID  types.UID
	Revision  int64
	// Step is nil unless it is the analysis of a canary's step.
	Step *int32
}

// OriginOf returns nil for an object that nothing owns.
func OriginOf(object metav1.Object) *Origin {
	for _, owner := range object.GetOwnerReferences() {
		if owner.Kind != Kind.Kind && owner.Kind != "Experiment" {
			continue
		}
		origin := &Origin{UID: object.GetUID(), OwnerName: owner.Name, OwnerUID: owner.UID, Revision: RevisionOf(object)}
		if step, err := strconv.ParseInt(object.GetLabels()["step-index"], 10, 32); err == nil {
			origin.Step = new(int32(step))
		}
		return origin
	}
	return nil
}

// Analysis is an AnalysisRun that has ended.
type Analysis struct {
	Origin
	Phase, Message string
	// Terminated says that it was told to stop. It then counts as successful unless it had already failed.
	Terminated bool
	// Background says that it ran beside the steps, and so has no other way to succeed.
	Background bool
}

// ReadAnalysis returns nil for an AnalysisRun that is still running, or that belongs to no release.
func ReadAnalysis(object *unstructured.Unstructured) *Analysis {
	content := fieldsOf(object.Object)
	origin := OriginOf(object)
	status := content.object("status")
	ended := []string{AnalysisSuccessful, AnalysisFailed, AnalysisError, AnalysisInconclusive}
	if origin == nil || !slices.Contains(ended, status.text("phase")) {
		return nil
	}
	return &Analysis{
		Origin: *origin, Phase: status.text("phase"), Message: status.text("message"),
		Terminated: content.object("spec").flag("terminate"), Background: object.GetLabels()["rollout-type"] == "Background",
	}
}
