package trigger

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// statusLag is how long a Rollout is ignored when only one of its revision and its pod hash is new. Argo Rollouts
// writes them apart: the revision first for a new template, and the hash first for a rollback. The wait is bounded,
// because the cursor itself may have been made between those two writes.
const statusLag = 30 * time.Second

// firstCursor marks as seen the states that a Rollout was in before the trigger selected it, or before its backup. The
// first reconcile can come long after the trigger was created, so a state that timestamps show to be later still
// starts a run.
func (m *Machine) firstCursor(view *View, armed bool) v1alpha1.RolloutCursor {
	made := m.Trigger.CreationTimestamp.Time
	// Beside a restored status, a Rollout may look new only because the controller has numbered it anew.
	unedited := m.Trigger.Generation == 1 && m.status.ObservedGeneration < 1
	isNew := (armed && !view.Created.Before(made)) || (unedited && view.Created.After(made))
	switch {
	case view.Revision == 0, isNew && !view.Restored:
		return v1alpha1.RolloutCursor{UID: view.UID}
	case view.Restored && view.StableHash == "":
		return v1alpha1.RolloutCursor{UID: view.UID, Version: view.ResourceVersion, Revision: view.Revision, Restored: true}
	}
	// A pause that is older than its Rollout was restored, and the run that it had is lost with its Job.
	lacksRun := view.PausedAt != nil && (view.PausedAt.After(made) || view.PausedAt.Before(view.Created))
	cursor := cursorAt(view, isNew || m.restored || (m.isFirstLook() && lacksRun))
	cursor.Restored = view.Restored
	return cursor
}

// isFirstLook reports whether the operator has yet to store a status under this trigger's UID.
func (m *Machine) isFirstLook() bool { return m.status.ObservedGeneration < 1 || m.restored }

// newCursor is at the Rollout's present revision, and has seen nothing of it.
func newCursor(view *View) v1alpha1.RolloutCursor {
	return v1alpha1.RolloutCursor{
		UID: view.UID, Version: view.ResourceVersion, Revision: view.Revision, PodHash: view.PodHash,
	}
}

// cursorAt has seen the Rollout's present states, except perhaps the controller's pause.
func cursorAt(view *View, pauseIsNew bool) v1alpha1.RolloutCursor {
	cursor := newCursor(view)
	for _, o := range view.occurrences() {
		if o.kind != v1alpha1.EventPaused || view.PausedAt == nil || !pauseIsNew {
			markSeen(&cursor, view, o)
		}
	}
	if view.AbortedAt != nil && view.Aborted {
		// An aborted Rollout is Degraded, but its phase reads Progressing while Argo Rollouts has a change to observe.
		markSeen(&cursor, view, occurrence{key: string(v1alpha1.EventDegraded)})
	}
	return cursor
}

func markSeen(cursor *v1alpha1.RolloutCursor, view *View, o occurrence) {
	keys := []string{o.source, o.key}
	if o.silent {
		keys = []string{o.source}
	}
	for _, key := range keys {
		if key != "" && !slices.Contains(cursor.Seen, key) {
			cursor.Version = view.ResourceVersion
			cursor.Seen = append(cursor.Seen, key)
		}
	}
	switch {
	case o.kind == v1alpha1.EventPaused && cursor.Pause != view.pause():
		cursor.Version, cursor.Pause = view.ResourceVersion, view.pause()
	case o.kind == v1alpha1.EventAborted:
		markAbort(cursor, view.Rollout)
	}
}

// markAbort notes an abort, and then its time once the controller has given it one. That time is never replaced, since
// hasStartedOver compares a later abort with it.
func markAbort(cursor *v1alpha1.RolloutCursor, r rollout.Rollout) {
	if cursor.AbortedAt == nil {
		cursor.Version, cursor.AbortedAt = r.ResourceVersion, new(int64(0))
	}
	if *cursor.AbortedAt == 0 && r.AbortedAt != nil {
		cursor.Version, cursor.AbortedAt = r.ResourceVersion, new(r.AbortedAt.Unix())
	}
}

// isCurrent reports whether the Rollout's status describes its revision, and is no older than the cursor. A stale
// status would be taken for a retry, or for another revision.
func (m *Machine) isCurrent(view *View, cursor *v1alpha1.RolloutCursor) bool {
	order, err := resourceversion.CompareResourceVersion(view.ResourceVersion, cursor.Version)
	sameHash := view.PodHash == cursor.PodHash
	switch {
	case !view.StatusIsCurrent(), view.Revision == 0, err == nil && order < 0:
		return false
	case view.Revision < cursor.Revision:
		// Revisions start again from 1 if the ReplicaSets are lost, as a backup may have done. Otherwise a lower revision
		// with the same pod hash is only an old annotation that a tool has applied again.
		return err == nil && (!sameHash || cursor.Restored)
	case cursor.PodHash == "":
		return true
	}
	torn := (view.Revision == cursor.Revision+1 && sameHash) || (view.Revision == cursor.Revision && !sameHash)
	if until := view.Seen.Add(statusLag); torn && m.Now().Before(until) {
		m.requeueBy(until)
		return false
	}
	return true
}

func (m *Machine) advanceCursor(ctx context.Context, view *View, cursor *v1alpha1.RolloutCursor) {
	if cursor.Restored && view.Revision < cursor.Revision && view.PodHash == cursor.PodHash && view.StableHash != "" {
		// With no ReplicaSets, the controller gives the restored revision the number 1. What was seen of it still counts.
		cursor.Version, cursor.Revision, cursor.Restored = view.ResourceVersion, view.Revision, false
	}
	hadNoStatus := cursor.Restored && cursor.PodHash == ""
	switch {
	case hadNoStatus && view.StableHash == "":
		return
	case hadNoStatus && view.Revision <= cursor.Revision:
		// With no status, the controller takes the restored revision as stable at once. That is no release.
		*cursor = cursorAt(view, true)
	case view.Revision != cursor.Revision || view.PodHash != cursor.PodHash:
		*cursor = newCursor(view)
	case hasStartedOver(view, *cursor):
		// A retry goes through the states again. The old AnalysisRuns stay, and a revision is released only once.
		cursor.Version, cursor.Pause, cursor.AbortedAt = view.ResourceVersion, v1alpha1.SeenPause{}, nil
		cursor.Attempt++
		cursor.Seen = slices.DeleteFunc(cursor.Seen, func(key string) bool {
			return key != string(v1alpha1.EventCompleted) && !strings.HasPrefix(key, analysisKey)
		})
	case hasPausedAgain(view, cursor.Pause):
		key := keyAtStep(v1alpha1.EventPaused, view.Step)
		cursor.Seen = slices.DeleteFunc(cursor.Seen, func(seen string) bool { return seen == key })
	}
	for _, o := range view.occurrences() {
		if o.source != "" && slices.Contains(cursor.Seen, o.source) {
			continue
		}
		if !o.silent && !slices.Contains(cursor.Seen, o.key) && !m.handleOccurrence(ctx, view, cursor.Attempt, o) {
			return
		}
		markSeen(cursor, view, o)
	}
}

// hasStartedOver also finds a retry that nobody saw, and an edit of the steps. Neither leaves any other trace than that
// the Rollout is back before its last pause, or has paused or aborted there anew.
func hasStartedOver(view *View, cursor v1alpha1.RolloutCursor) bool {
	last, abortedAt := cursor.Pause, ptr.Deref(cursor.AbortedAt, 0)
	switch {
	case view.Aborted:
		return abortedAt != 0 && view.AbortedAt != nil && view.AbortedAt.Unix() != abortedAt
	case cursor.AbortedAt != nil, hasSeenAbort(cursor):
		return true
	case view.Released():
		return false
	}
	now := view.pause()
	pausedAnew := now.Step == last.Step && now.Reason == last.Reason && now.At != last.At && last.At != 0
	return now.Step < last.Step || pausedAnew
}

// hasPausedAgain finds another pause at the same step, which the run of the former one may not end. One for an
// inconclusive analysis is left to a person, since a gate's second run would promote past it.
func hasPausedAgain(view *View, last v1alpha1.SeenPause) bool {
	return view.PausedAt != nil && view.PauseReason != rollout.PauseInconclusive &&
		last != (v1alpha1.SeenPause{}) && last.Step == view.Step && last != view.pause()
}

func hasSeenAbort(cursor v1alpha1.RolloutCursor) bool {
	return slices.Contains(cursor.Seen, string(v1alpha1.EventAborted))
}
