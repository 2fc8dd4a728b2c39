package monitor

import (
	"fmt"
	"time"
)

// Pause is a span between two reconciles of a Rollout, with the steps of the handover that lie in it.
// A step that was not seen is zero.
type Pause struct {
	Start, Reported, Freed, Acquired, End time.Time
}

// Length is how long nothing was reconciled.
func (p Pause) Length() time.Duration { return p.End.Sub(p.Start) }

func (p Pause) String() string {
	after := func(step time.Time) string {
		if step.IsZero() {
			return "none"
		}
		return fmt.Sprintf("%.2f s", step.Sub(p.Start).Seconds())
	}
	return fmt.Sprintf("%s (exit reported: %s, Lease freed: %s, acquired: %s)",
		after(p.End), after(p.Reported), after(p.Freed), after(p.Acquired))
}

// LongestPause finds the longest pause that ended after a moment.
func LongestPause(since time.Time, beats []Beat, leases []Lease, exits []Exit) Pause {
	var longest Pause
	var reconciled Beat
	for _, beat := range beats {
		if beat.Observed == reconciled.Observed {
			continue
		}
		pause := Pause{Start: reconciled.At, End: beat.At}
		if reconciled.Observed > 0 && beat.At.After(since) && pause.Length() > longest.Length() {
			longest = pause
		}
		reconciled = beat
	}
	longest.addSteps(leases, exits)
	return longest
}

func (p *Pause) addSteps(leases []Lease, exits []Exit) {
	note := func(step *time.Time, at time.Time) {
		if step.IsZero() && at.After(p.Start) && at.Before(p.End) {
			*step = at
		}
	}
	for _, exit := range exits {
		note(&p.Reported, exit.At)
	}
	holder := ""
	for _, lease := range leases {
		if lease.Holder == "" {
			note(&p.Freed, lease.At)
		} else if lease.Holder != holder {
			note(&p.Acquired, lease.At)
		}
		holder = lease.Holder
	}
}
