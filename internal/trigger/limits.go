package trigger

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// Limits, which docs/triggers.md states. Together they keep a status that the API server can store: a trigger
// whose status it refused could never act again. Bytes are counted as JSON.
const (
	// MaxRollouts is how many one trigger can follow, since its status has a line on each.
	MaxRollouts = 1000
	// maxAnalyses counts the ended AnalysisRuns of their present revisions, for the same reason.
	maxAnalyses = 5000
	// maxSeen is where the cursors forget the states that are over. Those that hold are fewer.
	maxSeen = 10_000
	// maxDeparted is how many Rollouts are remembered after they stop matching, in case they come back.
	maxDeparted = 50

	historyLength = 20
	maxWaiting    = 20
	// maxRunActions is more than a spec has, so only edits under a run reach it.
	maxRunActions = 32
	// maxExpired is all that one run can create: 24 actions, of 11 tries each.
	maxExpired = 264

	maxMessageBytes = 512
	maxHashBytes    = 63
	// maxKindBytes is for apiVersion and kind together.
	maxKindBytes   = 128
	maxImages      = 32
	maxImageBytes  = 512
	maxImagesBytes = 4 << 10
	// fullEventsBytes is where no more runs are taken on, until some have ended.
	fullEventsBytes = 128 << 10
	// fullStatusBytes is where the history loses its details.
	fullStatusBytes = 1 << 20
)

func sizeOf(value any) int {
	// The API's types always encode.
	encoded, _ := json.Marshal(value)
	return len(encoded)
}

func textSize(text string) int { return sizeOf(text) - len(`""`) }

func shorten(message string) string { return clip(message, maxMessageBytes) }

// clip allows for JSON, which takes six bytes for a character such as <.
func clip(text string, limit int) string {
	if text = strings.ToValidUTF8(text, ""); len(text) <= limit && textSize(text) <= limit {
		return text
	}
	room := limit - len("...")
	for at, character := range text {
		if room -= textSize(string(character)); room < 0 {
			return text[:at] + "..."
		}
	}
	return text
}

// boundImages leaves an image empty if there is no room for it, as a part of its name would be another image.
func boundImages(images []string) []string {
	bounded, room := slices.Clone(images[:min(len(images), maxImages)]), maxImagesBytes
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

// trimStatus drops what runs can do without, oldest first. The objects of earlier tries then stay until the trigger goes.
func (m *Machine) trimStatus() {
	excess := sizeOf(m.status) - fullStatusBytes
	for i := len(m.status.Runs) - 1; i >= 0 && excess > 0; i-- {
		actions := m.status.Runs[i].Actions
		excess -= sizeOf(actions)
		for j := range actions {
			if actions[j].Earlier = nil; actions[j].Phase != v1alpha1.TriggerRunning || j < len(actions)-1 {
				actions[j].Message = ""
			}
		}
		excess += sizeOf(actions)
	}
}
