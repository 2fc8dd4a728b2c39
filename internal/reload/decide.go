package reload

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// longestWait, in debounces, releases config that never comes to rest.
	longestWait = 10
	// observationWait is how long the controller gets to say whether a new template brings new pods.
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
	// Record is nil at first sight.
	Record *Record
	// WaitingSince is the previous Decision's.
	WaitingSince time.Time
}

// Decision says what to do about one Rollout.
type Decision struct {
	// Record is what must be stored. It is the Situation's own if nothing is new, and nil if nothing is selected.
	Record *Record
	// Changed lists the configs that the pods lack. Then either Reload or Held is true, or there is a time to look again.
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
			d.Changed, d.RequeueAt = append(d.Changed, ref), s.Workload.Template.Changed.At.Add(observationWait)
		case delivered:
			digests[ref.String()] = content.Digest
		default:
			d.Changed, newest = append(d.Changed, ref), later(newest, content.Since.At)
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
		switch old, known := recorded[ref.String()]; {
		case content == nil:
		case !known:
			digests[ref.String()] = content.Digest
		default:
			if digests[ref.String()] = old; old != content.Digest {
				changed = append(changed, ref)
			}
		}
	}
	// A deletion reloads nothing, but a config that comes back with other data does.
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		ref := parseRef(name)
		if _, exists := s.Contents[ref]; !exists && len(digests) < MaxConfigs && s.Policy.Selects(ref.Kind, &Config{Name: ref.Name, Matched: true}) {
			digests[name] = recorded[name]
		}
	}
	return digests, changed
}

// delivered reports whether a later change of the template is already replacing every pod. A return
// to the stable revision is not: it keeps the pods that it has.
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
	if d.WaitingSince = s.WaitingSince; d.WaitingSince.IsZero() {
		d.WaitingSince = s.Now
	}
	due := slices.MinFunc([]time.Time{newest.Add(s.Policy.Debounce), d.WaitingSince.Add(longestWait * s.Policy.Debounce)}, time.Time.Compare)
	switch {
	case s.Now.Before(due):
		d.RequeueAt = due
	case s.Subject.Aborted && !s.isReloaded():
		d.Held, d.WaitingSince = true, time.Time{}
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
		// New each time, even for data that was there before: the template may still carry that mark.
		next.Template, next.Mark = s.Workload.Template.digest, Key(s.Epoch).sum([]byte(next.Serial))
	}
	return next
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
