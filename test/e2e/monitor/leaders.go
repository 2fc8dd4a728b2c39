package monitor

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Thief is the holder under which a test itself takes a Lease away.
const Thief = "thief"

// OneLeader fails if a Lease was freed or taken while its holder could still believe that it led.
func OneLeader(leases []Lease, exits []Exit) error {
	latest := map[string]Lease{}
	for _, next := range leases {
		held := latest[next.Name]
		latest[next.Name] = next
		if held.Holder == "" || next.Holder == held.Holder || next.Holder == Thief {
			continue
		}
		age := next.At.Sub(held.Renewed)
		if age < held.Duration && !endedBy(next.At, held, exits) {
			return fmt.Errorf("two pods could lead: at %s the Lease %s went from %q to %q, %s after its renewal, "+
				"and the holder had not ended", next.At.Format(time.TimeOnly), next.Name, held.Holder, next.Holder, age)
		}
	}
	return nil
}

// endedBy ignores an exit from before the renewal, because that was an earlier container of the pod.
func endedBy(moment time.Time, held Lease, exits []Exit) bool {
	// The kubelet reports whole seconds.
	renewed := held.Renewed.Truncate(time.Second)
	return slices.ContainsFunc(exits, func(exit Exit) bool {
		return strings.HasPrefix(held.Holder, exit.Pod+"_") && !exit.Finished.Before(renewed) && !exit.Finished.After(moment)
	})
}
