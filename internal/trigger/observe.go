package trigger

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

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
		if m.runsNow {
			forgetPresentStates(view, &cursor)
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
	memory.ArmedGeneration, m.runsNow = m.Trigger.Generation, false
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
