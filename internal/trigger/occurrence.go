package trigger

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// View is what triggers need to know of a Rollout.
type View struct {
	rollout.Rollout
	Labels labels.Set
	// Images are empty with a workloadRef.
	Images        []string
	Created, Seen time.Time
	// Restored says that the revision is one that the Rollout was created with.
	Restored    bool
	TimedPauses []int32
	// Analyses are its AnalysisRuns that have ended.
	Analyses []rollout.Analysis
}

// ReadView summarizes a Rollout that arrived at the given time.
func ReadView(object *unstructured.Unstructured, now time.Time) *View {
	return &View{
		Rollout: readRollout(object), Labels: object.GetLabels(), Images: rollout.Images(object),
		Created: object.GetCreationTimestamp().Time, Seen: now,
		Restored: cameWith(object, rollout.AnnotationRevision), TimedPauses: rollout.TimedPauses(object),
	}
}

func readRollout(object *unstructured.Unstructured) rollout.Rollout {
	r := rollout.Read(object)
	r.PodHash, r.StableHash = clip(r.PodHash, maxHashBytes), clip(r.StableHash, maxHashBytes)
	r.PauseReason = clip(r.PauseReason, maxReasonBytes)
	return r
}

// pause identifies the pause that the Rollout is in.
func (v *View) pause() v1alpha1.SeenPause {
	if v.PausedAt == nil {
		return v1alpha1.SeenPause{Step: v.Step, Reason: "spec.paused"}
	}
	return v1alpha1.SeenPause{Step: v.Step, Reason: v.PauseReason, At: v.PausedAt.Unix()}
}

func countAnalyses(views []*View) (count int) {
	for _, view := range views {
		for _, run := range view.Analyses {
			if run.Revision == view.Revision {
				count++
			}
		}
	}
	return count
}

// occurrence is a state that a Rollout is in.
type occurrence struct {
	// key is unique among the occurrences of one revision and attempt.
	key string
	// source names the AnalysisRun, which stays after its step and its attempt are over.
	source  string
	kind    v1alpha1.TriggerEventType
	step    int32
	message string
	// silent says that the occurrence is marked as seen, but starts no run.
	silent bool
}

func keyAtStep(kind v1alpha1.TriggerEventType, step int32) string {
	return fmt.Sprintf("%s/%d", kind, step)
}

const analysisKey = "Analysis/"

var analysisEvents = map[string]v1alpha1.TriggerEventType{
	rollout.AnalysisSuccessful:   v1alpha1.EventAnalysisSucceeded,
	rollout.AnalysisFailed:       v1alpha1.EventAnalysisFailed,
	rollout.AnalysisError:        v1alpha1.EventAnalysisFailed,
	rollout.AnalysisInconclusive: v1alpha1.EventAnalysisInconclusive,
}

// occurrences returns every state that holds, in the order in which a release reaches them.
func (v *View) occurrences() []occurrence {
	var found []occurrence
	add := func(holds bool, kind v1alpha1.TriggerEventType, key string) {
		if holds {
			key = cmp.Or(key, string(kind))
			found = append(found, occurrence{key: key, kind: kind, step: v.Step, message: v.Message})
		}
	}
	add(!v.Released() && !v.Aborted, v1alpha1.EventProgressing, "")
	for _, run := range v.Analyses {
		kind := analysisEvents[run.Phase]
		// An analysis that is told to stop ends as Successful. That proves something only if it ran beside the steps, and
		// was stopped by the release, and not by an abort or an edit of the steps.
		wasStopped := kind == v1alpha1.EventAnalysisSucceeded && run.Terminated
		if run.Revision != v.Revision || (wasStopped && run.Background && !v.Released() && !v.Aborted) {
			continue
		}
		step := *cmp.Or(run.Step, &v.Step)
		found = append(found, occurrence{
			key: keyAtStep(kind, step), source: analysisKey + digest(run.UID), kind: kind, step: step, message: run.Message,
			silent: wasStopped && (!run.Background || v.Aborted),
		})
	}
	add((v.PausedAt != nil || v.PausedByUser) && !v.Aborted, v1alpha1.EventPaused, keyAtStep(v1alpha1.EventPaused, v.Step))
	add(v.Aborted, v1alpha1.EventAborted, "")
	add(v.Phase == rollout.PhaseDegraded, v1alpha1.EventDegraded, "")
	add(v.Released(), v1alpha1.EventCompleted, "")
	return found
}
