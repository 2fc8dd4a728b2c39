package reload

import (
	"cmp"
	"slices"
	"time"
)

const (
	// longestWait is the number of debounce periods after which config that keeps changing is released anyway.
	longestWait = 10
	// observationWait is how long Argo Rollouts gets to make the ReplicaSet of a new template, which may have the change.
	observationWait = 5 * time.Second
	// RepeatInterval prevents a write loop with a tool that removes what reload writes as soon as it is there.
	RepeatInterval = time.Hour
)

// Memory is what one decision passes to the next. Losing it costs at most one more debounce, or one more repeat.
type Memory struct {
	waitingSince time.Time
	// repeated has the digests that were last released a second time, at repeatedAt.
	repeated   string
	repeatedAt time.Time
}

// Decision says what to do about one Rollout.
type Decision struct {
	// Record is what must be stored. It is the Situation's own if nothing is new, and nil if nothing is selected.
	Record *Record
	// Changed lists the configs that the pods lack. If there are any, one of Reload, Held and RequeueAt is set.
	Changed      []Ref
	Reload, Held bool
	RequeueAt    time.Time
	// Stable is set if the reload returns to the stable ReplicaSet, which has the config already.
	Stable *ReplicaSet
	// Contested says that RequeueAt is far off, because the same change keeps being taken back.
	Contested bool
	// Memory holds once the decision has been carried out.
	Memory Memory
}

// Decide compares the config with what the Rollout's present revision runs.
func Decide(s Situation) Decision {
	d := Decision{Memory: s.Memory}
	d.Memory.waitingSince = time.Time{}
	d.Changed = slices.DeleteFunc(sortedRefs(s.Contents), func(ref Ref) bool { return !s.isUnreleased(ref) })
	switch {
	case len(d.Changed) == 0:
	case s.Aborted != "" && !s.isReloaded():
		d.Held = true
	default:
		s.schedule(&d)
	}
	if d.Reload {
		d.Stable = s.stableThatSuffices(d.Changed)
	}
	d.Record = s.nextRecord(d)
	return d
}

// isReloaded reports whether the present template is one that a reload made, so that the new change is its fix. The
// record on a shared workload may be that of another Rollout.
func (s Situation) isReloaded() bool {
	return s.Record.made(&s.Workload.Template) || s.Workload.Record.parse().made(&s.Workload.Template)
}

func (s Situation) schedule(d *Decision) {
	since := cmp.Or(s.Memory.waitingSince, s.Now)
	newest, digests := since, ""
	for _, ref := range d.Changed {
		newest = latest(newest, s.Contents[ref].Since.At)
		digests += s.Contents[ref].Digest
	}
	due := newest.Add(s.Policy.Debounce)
	if limit := since.Add(longestWait * s.Policy.Debounce); limit.Before(due) {
		due = limit
	}
	if s.current() == nil && len(s.ReplicaSets) > 0 {
		due = due.Add(observationWait)
	}
	isRepeat := !slices.ContainsFunc(d.Changed, s.hasMoved)
	if allowed := s.Memory.repeatedAt.Add(RepeatInterval); isRepeat && digests == s.Memory.repeated {
		d.Contested = s.Now.Before(allowed)
		due = latest(due, allowed)
	}

	if s.Now.Before(due) {
		d.RequeueAt, d.Memory.waitingSince = due, since
		return
	}
	d.Reload, d.Memory = true, Memory{}
	if isRepeat {
		d.Memory = Memory{repeated: digests, repeatedAt: s.Now}
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// stableThatSuffices returns the stable ReplicaSet if it has all of the present config. Giving the template that
// ReplicaSet's mark then ends the canary, with no steps. If the image differs too, it makes a revision like any mark.
func (s Situation) stableThatSuffices(changed []Ref) *ReplicaSet {
	stable := s.Stable()
	if stable == nil || s.Policy.Effect == EffectRestart || stable.annotation == s.Workload.Template.annotation {
		return nil
	}
	for ref := range s.Contents {
		_, isUndone := s.undone(ref)
		if (!isUndone || slices.Contains(changed, ref)) && s.lacks(stable, ref) {
			return nil
		}
	}
	return stable
}
