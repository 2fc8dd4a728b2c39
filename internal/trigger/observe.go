package trigger

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// statusLag is how long a Rollout is ignored when only one of its revision and its pod hash is new. Argo Rollouts
// writes them apart: the revision first for a new template, and the hash first for a rollback. The wait is bounded,
// because the cursor itself may have been made between those two writes.
const statusLag = 30 * time.Second

// observe moves each Rollout's cursor to the Rollout's present state, and handles the occurrences that are new to it.
func (m *Machine) observe(ctx context.Context) {
	memory := &m.status.Memory
	armed := memory.ArmedGeneration == m.Trigger.Generation
	if !armed {
		m.forgetOldSpec()
	}
	if len(m.Rollouts) > MaxRollouts || countAnalyses(m.Rollouts) > maxAnalyses {
		memory.ArmedGeneration = 0
		return
	}

	known := make(map[types.UID]v1alpha1.RolloutCursor, len(memory.Rollouts))
	for _, cursor := range memory.Rollouts {
		known[cursor.UID] = cursor
	}
	held := m.isHeld()
	var cursors []v1alpha1.RolloutCursor
	for _, view := range m.Rollouts {
		cursor, ok := known[view.UID]
		if !ok {
			cursor = m.firstCursor(view, armed)
		}
		if !held && m.isCurrent(view, &cursor) {
			m.advanceCursor(ctx, view, &cursor)
		}
		cursors = append(cursors, cursor)
		delete(known, view.UID)
	}
	for _, cursor := range memory.Rollouts {
		_, departed := known[cursor.UID]
		if departed && armed && len(cursors) < len(m.Rollouts)+maxDeparted {
			cursors = append(cursors, cursor)
		}
	}
	memory.Rollouts = m.forgetPastStates(cursors)
	memory.ArmedGeneration = m.Trigger.Generation
}

// forgetPastStates takes cursors that begin with those of m.Rollouts, and changes them only if they are too large.
func (m *Machine) forgetPastStates(cursors []v1alpha1.RolloutCursor) []v1alpha1.RolloutCursor {
	count := 0
	for _, cursor := range cursors {
		count += len(cursor.Seen)
	}
	if count <= maxSeen {
		return cursors
	}
	for i, view := range m.Rollouts {
		holding := map[string]bool{keyAtStep(v1alpha1.EventPaused, view.Step): true}
		for _, o := range view.occurrences() {
			holding[o.source] = true
		}
		// Only keys with a slash are dropped. The others have no step, are few, and their states may return.
		isOver := func(key string) bool { return strings.Contains(key, "/") && !holding[key] }
		cursors[i].Seen = slices.DeleteFunc(cursors[i].Seen, isOver)
	}
	return cursors[:len(m.Rollouts)]
}

// forgetOldSpec keeps a dependency met only if it still asks for that event.
func (m *Machine) forgetOldSpec() {
	m.status.LastError = ""
	maps.DeleteFunc(m.status.Met, func(name string, event v1alpha1.TriggerEvent) bool {
		at := slices.IndexFunc(m.Rollouts, func(view *View) bool { return view.UID == event.RolloutUID })
		return at < 0 || !slices.ContainsFunc(m.Program.dependencies, func(d dependency) bool {
			return d.Name == name && d.Event == event.Type && d.matches(m.Rollouts[at])
		})
	})
}

// firstCursor marks as seen the states that a Rollout was in before the trigger selected it. The first reconcile can
// come long after the trigger was created, so a state that timestamps show to be later still starts a run.
func (m *Machine) firstCursor(view *View, armed bool) v1alpha1.RolloutCursor {
	made := m.Trigger.CreationTimestamp.Time
	unedited := m.Trigger.Generation == 1 && m.status.ObservedGeneration < 1
	cursor := v1alpha1.RolloutCursor{UID: view.UID}
	if view.Revision == 0 || (armed && !view.Created.Before(made)) || (unedited && view.Created.After(made)) {
		return cursor
	}
	cursor.Version, cursor.Revision, cursor.PodHash = view.ResourceVersion, view.Revision, view.PodHash
	for _, o := range view.occurrences() {
		pausedLater := unedited && o.kind == v1alpha1.EventPaused && view.PausedAt != nil && view.PausedAt.After(made)
		if !pausedLater {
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
		// Revisions start again from 1 if the ReplicaSets are lost. With the same pod hash, a lower revision is only an old
		// annotation that a tool has applied again.
		return err == nil && !sameHash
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
	switch {
	case view.Revision != cursor.Revision || view.PodHash != cursor.PodHash:
		*cursor = v1alpha1.RolloutCursor{
			UID: view.UID, Version: view.ResourceVersion, Revision: view.Revision, PodHash: view.PodHash,
		}
	case !view.Aborted && hasSeenAbort(*cursor):
		// A retry goes through the states again. The old AnalysisRuns stay, and a revision is released only once.
		cursor.Version = view.ResourceVersion
		cursor.Attempt++
		cursor.Seen = slices.DeleteFunc(cursor.Seen, func(key string) bool {
			return key != string(v1alpha1.EventCompleted) && !strings.HasPrefix(key, analysisKey)
		})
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

func hasSeenAbort(cursor v1alpha1.RolloutCursor) bool {
	return slices.Contains(cursor.Seen, string(v1alpha1.EventAborted))
}
