package monitor

import (
	"fmt"
	"time"
)

const (
	// longestFalseReady is how long Ready may stay true for a controller that has stopped.
	longestFalseReady = time.Minute
	// outage is a gap between beats that only an absent API server explains. Nobody can read or write Ready then.
	outage = 5 * time.Second
)

// HonestReady fails if Ready was true for a minute in which a Rollout waited for the controller.
func HonestReady(statuses []Status, beats []Beat) error {
	var since, previous Beat
	ready := false
	for _, beat := range beats {
		stayedReady := ready
		for ; len(statuses) > 0 && !statuses[0].At.After(beat.At); statuses = statuses[1:] {
			ready = statuses[0].Ready
			stayedReady = stayedReady && ready
		}
		waited := previous.Observed < previous.Generation && beat.Observed == previous.Observed
		if !stayedReady || !waited || beat.At.Sub(previous.At) > outage {
			since = beat
		}
		if beat.At.Sub(since.At) >= longestFalseReady {
			return fmt.Errorf("the condition Ready was true from %s to %s, while a Rollout waited at generation %d",
				since.At.Format(time.TimeOnly), beat.At.Format(time.TimeOnly), beat.Observed)
		}
		previous = beat
	}
	return nil
}
