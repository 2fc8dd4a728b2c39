package rollout

import (
	"encoding/json"
	"time"
)

// Patch is a JSON merge patch that applies only to the version of the Rollout that it was made from.
type Patch struct {
	Body []byte
	// Subresources is "status", or empty.
	Subresources []string
}

func (r Rollout) patch(part string, values fields) Patch {
	// Maps of plain values always encode.
	body, _ := json.Marshal(fields{"metadata": fields{"resourceVersion": r.ResourceVersion}, part: values})
	if part == "status" {
		return Patch{Body: body, Subresources: []string{part}}
	}
	return Patch{Body: body}
}

// Promote ends the open pause. Unlike Argo Rollouts' own command, it skips no step when there is none.
func (r Rollout) Promote() Patch {
	if r.Inconclusive && r.PausedAt != nil && r.Step < r.Steps {
		// The controller would pause again for the same analysis.
		return r.patch("status", fields{"pauseConditions": nil, "controllerPause": false, "currentStepIndex": r.Step + 1})
	}
	return r.patch("status", fields{"pauseConditions": nil})
}

// PromoteFull skips the remaining steps. It also revives an aborted Rollout.
func (r Rollout) PromoteFull() Patch { return r.patch("status", fields{"promoteFull": true}) }

// Abort also withdraws a pending full promotion, which would beat it.
func (r Rollout) Abort() Patch { return r.patch("status", fields{"abort": true, "promoteFull": nil}) }

// Retry clears an abort.
func (r Rollout) Retry() Patch { return r.patch("status", fields{"abort": false}) }

// SetPaused pauses or resumes the Rollout as a person does.
func (r Rollout) SetPaused(paused bool) Patch { return r.patch("spec", fields{"paused": paused}) }

// Restart replaces every pod that is older than now.
func (r Rollout) Restart(now time.Time) Patch {
	return r.patch("spec", fields{"restartAt": RestartTime(now).Format(time.RFC3339)})
}

// RestartTime rounds up: restartAt has whole seconds, and would spare a pod that began earlier in this one.
func RestartTime(now time.Time) time.Time {
	return now.Truncate(time.Second).Add(time.Second).UTC()
}
