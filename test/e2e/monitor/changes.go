package monitor

import (
	"fmt"
	"slices"
	"time"
)

// Change is an edit of a RolloutManager that has had its time to take effect.
type Change struct {
	Generation int64
	// Template is the digest of the pod template that it led to.
	Template string
	Bad      bool
}

// RightVerdicts fails if a good change was undone, or if a bad one was not or was ever taken for good.
func RightVerdicts(statuses []Status, changes ...Change) error {
	for _, change := range changes {
		undone := slices.IndexFunc(statuses, func(status Status) bool { return status.Undone == change.Generation })
		trusted := slices.ContainsFunc(statuses, func(status Status) bool { return status.LastGood == change.Template })
		switch {
		case !change.Bad && undone >= 0:
			return fmt.Errorf("the good change of generation %d was undone at %s",
				change.Generation, statuses[undone].At.Format(time.TimeOnly))
		case change.Bad && undone < 0:
			return fmt.Errorf("the bad change of generation %d was not undone", change.Generation)
		case change.Bad && trusted:
			return fmt.Errorf("status.lastGood named the bad change of generation %d", change.Generation)
		}
	}
	return nil
}
