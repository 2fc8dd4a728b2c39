package trigger

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// docs/limits.md states these limits. Together they keep the status small enough for the API server to store: a
// trigger whose status it refused could never act again. Bytes are counted as JSON.
const (
	// MaxRollouts is how many Rollouts one trigger can select, since its status has a cursor for each.
	MaxRollouts = 1000
	// maxAnalyses counts the ended AnalysisRuns of their present revisions, for the same reason.
	maxAnalyses = 5000
	// maxSeen is the number of keys in all cursors above which they forget the states that are over.
	maxSeen = 10_000
	// maxDeparted is how many Rollouts are remembered after they stop matching, in case they come back.
	maxDeparted = 50

	historyLength = 20
	maxWaiting    = 20
	// maxRunActions is more than a spec can have, so only edits of the spec during a run reach it.
	maxRunActions = 32
	// maxExpired is all that one run can create: 24 actions, of 11 tries each.
	maxExpired = 264

	maxMessageBytes = 512
	maxHashBytes    = 63
	maxReasonBytes  = 24
	// maxKindBytes is for apiVersion and kind together.
	maxKindBytes   = 128
	maxImages      = 32
	maxImageBytes  = 512
	maxImagesBytes = 4 << 10
	// fullEventsBytes is the size of the runs' events above which no run is queued until some have ended.
	fullEventsBytes = 128 << 10
	// fullStatusBytes is the size of the status above which trimStatus drops details of the history.
	fullStatusBytes = 1 << 20
)

func sizeOf(value any) int {
	// The API's types always encode.
	encoded, _ := json.Marshal(value)
	return len(encoded)
}

func textSize(text string) int { return sizeOf(text) - len(`""`) }

func shorten(message string) string { return clip(message, maxMessageBytes) }

// clip cuts a text to limit bytes of JSON, which takes six bytes for a character such as <.
func clip(text string, limit int) string {
	text = strings.ToValidUTF8(text, "")
	if len(text) <= limit && textSize(text) <= limit {
		return text
	}
	room := limit - len("...")
	for at, character := range text {
		room -= textSize(string(character))
		if room < 0 {
			return text[:at] + "..."
		}
	}
	return text
}

// boundImages leaves an image empty if there is no room for it, as a part of its name would be another image.
func boundImages(images []string) []string {
	bounded := slices.Clone(images[:min(len(images), maxImages)])
	room := maxImagesBytes
	for i, image := range bounded {
		if size := textSize(image); size > min(room, maxImageBytes) {
			bounded[i] = ""
		} else {
			room -= size
		}
	}
	return bounded
}

// isFull reports whether another run would be too many. Only those that have not ended keep their events.
func (m *Machine) isFull() bool {
	size := 0
	for _, run := range slices.Concat(m.status.Waiting, m.status.Runs) {
		size += sizeOf(run.Event) + sizeOf(run.Events)
	}
	return len(m.status.Waiting) >= maxWaiting || size > fullEventsBytes
}

// trimStatus drops messages and the objects of earlier tries, oldest run first, until the status is small enough.
// Those objects are then deleted only with the trigger.
func (m *Machine) trimStatus() {
	excess := sizeOf(m.status) - fullStatusBytes
	for i := len(m.status.Runs) - 1; i >= 0 && excess > 0; i-- {
		actions := m.status.Runs[i].Actions
		excess -= sizeOf(actions)
		for j := range actions {
			actions[j].Earlier = nil
			if actions[j].Phase != v1alpha1.TriggerRunning || j < len(actions)-1 {
				actions[j].Message = ""
			}
		}
		excess += sizeOf(actions)
	}
}
