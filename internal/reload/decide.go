package reload

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// longestWait is the number of debounce periods after which config that keeps changing is released anyway.
	longestWait = 10
	// observationWait is how long Argo Rollouts gets to report whether a new template brings new pods.
	observationWait = 5 * time.Second
)

// Situation is everything that a decision depends on.
type Situation struct {
	Now     time.Time
	Epoch   string
	Subject *Subject
	// Workload has the pod template. Without a workloadRef it is the Subject's own Object.
	Workload *Object
	Policy   *Policy
	// Contents has the selected configs. A nil entry is one that exists but is not selected.
	Contents map[Ref]*Content
	// Record is nil when the Rollout is reconciled for the first time.
	Record *Record
	// WaitingSince is copied from the previous Decision.
	WaitingSince time.Time
}

// Decision says what to do about one Rollout.
type Decision struct {
	// Record is what must be stored. It is the Situation's own if nothing is new, and nil if nothing is selected.
	Record *Record
	// Changed lists the configs that the pods lack. If there are any, one of Reload, Held and RequeueAt is set.
	Changed                 []Ref
	Reload, Held            bool
	WaitingSince, RequeueAt time.Time
}

// Decide compares what the Rollout uses with what was recorded for it.
func Decide(s Situation) Decision {
	s.Record = s.latestRecord()
	digests, changed := s.compare()
	var d Decision
	var newest time.Time
	for _, ref := range changed {
		content := s.Contents[ref]
		switch delivered, known := s.delivered(content); {
		case !known:
			d.Changed = append(d.Changed, ref)
			d.RequeueAt = s.Workload.Template.Changed.At.Add(observationWait)
		case delivered:
			digests[ref.String()] = content.Digest
		default:
			d.Changed = append(d.Changed, ref)
			if content.Since.At.After(newest) {
				newest = content.Since.At
			}
		}
	}
	if len(d.Changed) > 0 && d.RequeueAt.IsZero() {
		s.schedule(&d, newest)
	}
	if d.Reload {
		for _, ref := range d.Changed {
			digests[ref.String()] = s.Contents[ref].Digest
		}
	}
	d.Record = s.nextRecord(digests, d.Reload)
	return d
}

// latestRecord finishes a reload that reached the workload, but was not yet copied to the Rollout.
func (s Situation) latestRecord() *Record {
	if s.Record != nil && s.Subject.Workload != nil {
		if newer := s.Workload.Record(s.Epoch); newer != nil && newer.After == s.Record.Serial {
			return newer
		}
	}
	return s.Record
}

// compare returns the recorded digests, with a baseline for what is seen for the first time.
func (s Situation) compare() (digests map[string]string, changed []Ref) {
	var recorded map[string]string
	if s.Record != nil {
		recorded = s.Record.Digests
	}
	digests = map[string]string{}
	for _, ref := range slices.SortedFunc(maps.Keys(s.Contents), compareRefs) {
		content := s.Contents[ref]
		if content == nil {
			continue
		}
		digest, known := recorded[ref.String()]
		if !known {
			digest = content.Digest
		}
		digests[ref.String()] = digest
		if digest != content.Digest {
			changed = append(changed, ref)
		}
	}
	// A deletion reloads nothing, but a config that comes back with other data does.
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		kind, config, _ := strings.Cut(name, "/")
		ref := Ref{Kind(kind), config}
		_, exists := s.Contents[ref]
		if !exists && len(digests) < MaxConfigs && s.Policy.Selects(ref.Kind, &Config{Name: ref.Name, Matched: true}) {
			digests[name] = recorded[name]
		}
	}
	return digests, changed
}

// delivered reports whether the pod template changed after the config did, so that every pod is being replaced
// anyway. A return to the stable revision does not count, because it keeps the stable pods.
func (s Situation) delivered(content *Content) (delivered, known bool) {
	changed := s.Workload.Template.Changed
	switch {
	case !changed.after(content.Since):
		return false, true
	case s.Now.Before(changed.At.Add(observationWait)) && !s.Subject.observes(s.Workload):
		return false, false
	default:
		return !s.Subject.observes(s.Workload) || !s.Subject.Released() || s.Subject.promoted.after(changed), true
	}
}

func (s Situation) schedule(d *Decision, newest time.Time) {
	d.WaitingSince = cmp.Or(s.WaitingSince, s.Now)
	due := newest.Add(s.Policy.Debounce)
	if latest := d.WaitingSince.Add(longestWait * s.Policy.Debounce); latest.Before(due) {
		due = latest
	}
	switch {
	case s.Now.Before(due):
		d.RequeueAt = due
	case s.Subject.Aborted && !s.isReloaded():
		d.Held = true
		d.WaitingSince = time.Time{}
	default:
		d.Reload = true
	}
}

// isReloaded reports whether the present template is the one that the last reload made.
func (s Situation) isReloaded() bool {
	template := &s.Workload.Template
	return s.Record.Mark != "" && s.Record.Template == template.digest && strings.Contains(template.marks, s.Record.Mark)
}

func (s Situation) nextRecord(digests map[string]string, reload bool) *Record {
	if len(digests) == 0 {
		return nil
	}
	next := &Record{Epoch: s.Epoch, Serial: strconv.FormatInt(s.Now.UnixNano(), 36), Digests: digests}
	if old := s.Record; old != nil {
		if maps.Equal(digests, old.Digests) {
			return old
		}
		next.After, next.Template, next.Mark = old.Serial, old.Template, old.Mark
	}
	if stored := s.Subject.Record(s.Epoch); stored != nil {
		next.After = stored.Serial
	}
	if reload && s.Policy.Effect != EffectRestart {
		// The mark is new each time, even for data that was released before: the template may still carry the old mark.
		next.Template = s.Workload.Template.digest
		next.Mark = Key(s.Epoch).sum([]byte(next.Serial))
	}
	return next
}
