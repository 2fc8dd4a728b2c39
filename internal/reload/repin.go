package reload

import (
	"cmp"
	"slices"
)

// Repin says which references of one ReplicaSet are to change. Changing a ReplicaSet's template replaces no pod.
type Repin struct {
	// Pin has the configs that get the pin of their present content.
	Pin []Ref
	// Unpin has the pins that give way to their sources.
	Unpin Renames
	// Unpinnable has the configs that would be in Pin, if that did not make a revision.
	Unpinnable []Ref
}

// Repin compares a ReplicaSet's references with the policy. It pins what the webhook has missed, and unpins what is
// gone or no longer to be pinned.
func (s Situation) Repin(rs *ReplicaSet) Repin {
	r := Repin{Unpin: Renames{}}
	for _, ref := range rs.References() {
		pin, isPin := s.Pins[ref]
		switch {
		case isPin && (pin.Digest == "" || !s.keeps(ref)):
			r.Unpin[ref] = pin.Source.Name
		case !isPin && s.Pinnable(ref) && s.runsPresent(rs, ref):
			r.Pin = append(r.Pin, ref)
		}
	}
	if rs == s.current() && !s.Subject.findsByHash(rs, s.Workload, s.Hashing) {
		r.Pin, r.Unpinnable = nil, r.Pin
	}
	return r
}

// Pinnable reports whether a config is selected, and is to be pinned.
func (s Situation) Pinnable(ref Ref) bool {
	return s.Contents[ref] != nil && s.Policy.Pins(ref.Kind, cmp.Or(s.Configs[ref], &Config{Name: ref.Name}))
}

// keeps is true for a pin that the template names too, since Argo Rollouts finds that ReplicaSet by comparing the two.
// It is also true for one whose source was deleted, since no pod could start without it.
func (s Situation) keeps(pin Ref) bool {
	source := s.Pins[pin].Source
	switch config := s.Configs[source]; {
	case slices.Contains(s.Workload.Template.references, pin):
		return true
	case config == nil:
		return s.Policy.pins
	default:
		return s.Policy.Pins(source.Kind, config)
	}
}

// runsPresent reports whether a pin of the config's present content would tell the truth about a ReplicaSet. What the
// old ones ran with is not known, and neither is that of a stable one from before the last reload.
func (s Situation) runsPresent(rs *ReplicaSet, ref Ref) bool {
	current := s.current()
	if current == nil || (rs != current && (rs != s.Stable() || rs.marks != current.marks)) {
		return false
	}
	mayHaveHadIt := s.Contents[ref].Absent && s.isBehind(rs, ref)
	return !s.lacks(rs, ref) && !mayHaveHadIt
}

// Undone returns the pins that the pod template names.
func (s Situation) Undone() []Ref {
	return slices.DeleteFunc(slices.Clone(s.Workload.Template.references), func(ref Ref) bool {
		_, isPin := s.Pins[ref]
		return !isPin
	})
}

// PinsInUse returns the pins of selected configs that a decision compares with their sources.
func (s Situation) PinsInUse() []Ref {
	refs := s.Undone()
	for _, rs := range s.ReplicaSets {
		if rs.Hash == s.Subject.PodHash || rs.Hash == s.Subject.StableHash {
			refs = append(refs, rs.References()...)
		}
	}
	return slices.DeleteFunc(Distinct(refs), func(ref Ref) bool {
		pin, isPin := s.Pins[ref]
		return !isPin || s.Contents[pin.Source] == nil
	})
}

// Admit returns the renames for a ReplicaSet that is about to start its first pod, given the pin of each config that
// is to have one. A ReplicaSet that is used again may have an older pin.
func Admit(rs *ReplicaSet, pins map[Ref]Ref) Renames {
	renames := Renames{}
	for _, ref := range rs.References() {
		stem, _, _ := ParsePinName(ref.Name)
		for source, pin := range pins {
			if ref == source || ref.Kind == source.Kind && stem == Stem(source.Name) {
				renames[ref] = pin.Name
			}
		}
	}
	return renames
}
