package reload

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These names are stored in users' clusters: renaming one makes a new baseline.
const (
	// AnnotationRecord holds a Record.
	AnnotationRecord = "rolloutmanager.argoproj.io/reload-record"
	// FieldManager is the name under which reloads are written.
	FieldManager = "argo-rollouts-manager"
)

// Record says which config was last released, which is all that is known of the config that is not pinned. It is
// written in the same patch as the effect of a reload, so that no crash can separate the two. With a workloadRef that
// patch goes to the workload, and the Record is copied to the Rollout afterwards. Its maps are keyed by Kind/name.
type Record struct {
	Epoch string `json:"epoch"`
	// Serial is unique to this Record. After is the Serial of the one that the Rollout had at the time.
	Serial string `json:"serial"`
	After  string `json:"after,omitempty"`
	// Template and Mark identify the pod template that the last reload made.
	Template string `json:"template,omitempty"`
	Mark     string `json:"mark,omitempty"`

	Digests map[string]string `json:"digests"`
	// Behind has the hashes of the ReplicaSets that had pods when a config's change went to another.
	Behind map[string][]string `json:"behind,omitempty"`
	// Undone has the hash of the stable ReplicaSet, for each config whose pin a reload took out of the pod template.
	Undone map[string]string `json:"undone,omitempty"`
}

// StoredRecord is the text of a Record.
type StoredRecord string

// In returns the Record, or nil unless it is one of that epoch.
func (r StoredRecord) In(epoch string) *Record {
	if record := r.parse(); record != nil && record.Epoch == epoch {
		return record
	}
	return nil
}

func (r StoredRecord) parse() *Record {
	var record Record
	if json.Unmarshal([]byte(r), &record) != nil {
		return nil
	}
	return &record
}

// wroteRecord reports whether our field manager owns the record. A GitOps tool may apply an old copy again, whose
// digests would be taken for a change of config.
func wroteRecord(object metav1.Object) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == FieldManager && entry.FieldsV1 != nil &&
			bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+AnnotationRecord+`"`))
	})
}

// made reports whether the template is the one that the record's last reload made.
func (r *Record) made(template *Template) bool {
	return r != nil && r.Template == template.digest && strings.Contains(template.annotation+template.variables, r.Mark)
}

// nextRecord returns the record that follows a decision, which is the present one if nothing is new.
func (s Situation) nextRecord(d Decision) *Record {
	old := s.recorded()
	next := &Record{
		Epoch: s.Epoch, Serial: strconv.FormatInt(s.Now.UnixNano(), 36), After: old.Serial,
		Template: old.Template, Mark: old.Mark,
		Digests: map[string]string{}, Behind: map[string][]string{}, Undone: map[string]string{},
	}
	for _, ref := range s.followed() {
		s.recordConfig(next, ref, d)
	}
	if len(next.Digests) == 0 {
		return nil
	}
	if !d.Reload && maps.Equal(next.Digests, old.Digests) && !s.hasNewsOfPods(next) {
		return s.Record
	}
	if stored := s.Subject.Record.In(s.Epoch); stored != nil {
		next.After = stored.Serial
	}
	if d.Reload && s.Policy.Effect != EffectRestart {
		// The mark is new each time, even for data that was released before: the template may still carry the old mark.
		next.Template, next.Mark = s.Workload.Template.digest, Key(s.Epoch).sum([]byte(next.Serial))
		if d.Stable != nil {
			next.Mark = ""
		}
	}
	return next
}

// hasNewsOfPods reports whether a ReplicaSet has fallen behind, or the present one has caught up. That another has
// lost its pods is not worth a write.
func (s Situation) hasNewsOfPods(next *Record) bool {
	for name := range next.Digests {
		for _, rs := range s.ReplicaSets {
			was, is := slices.Contains(s.recorded().Behind[name], rs.Hash), slices.Contains(next.Behind[name], rs.Hash)
			if was != is && (is || rs == s.current()) {
				return true
			}
		}
	}
	return false
}

// followed adds to the configs that exist those on record that were deleted, since one that comes back with other
// data is a change.
func (s Situation) followed() []Ref {
	refs := sortedRefs(s.Contents)
	for _, name := range slices.Sorted(maps.Keys(s.recorded().Digests)) {
		kind, config, _ := strings.Cut(name, "/")
		ref := Ref{Kind(kind), config}
		if s.Contents[ref] == nil && s.Configs[ref] == nil && len(refs) < MaxConfigs && s.Policy.WouldSelect(ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}

func (s Situation) recordConfig(next *Record, ref Ref, d Decision) {
	name, old, content := ref.String(), s.recorded(), s.Contents[ref]
	isChanged := slices.Contains(d.Changed, ref)
	isReleased := isChanged && d.Reload
	digest, isKnown := old.Digests[name]
	if content != nil && (isReleased || !isKnown || (!isChanged && !content.Absent)) {
		digest = content.Digest
	}
	next.Digests[name] = digest

	for _, rs := range s.ReplicaSets {
		isBehind := slices.Contains(old.Behind[name], rs.Hash) || (isKnown && digest != old.Digests[name])
		// One that the webhook has missed may have started with a change that is then taken back.
		isDoubtful := isChanged && s.Pinnable(ref) && slices.Contains(rs.References(), ref)
		switch {
		case !rs.HasPods, rs == d.Stable, d.Reload && s.Policy.Effect == EffectRestart:
		case rs == s.current() && !isChanged:
		case isBehind, isDoubtful:
			next.Behind[name] = append(next.Behind[name], rs.Hash)
		}
	}

	_, isUndone := s.undone(ref)
	wasUndone := old.Undone[name] != "" && old.Undone[name] == s.Subject.StableHash && d.Stable == nil
	if wasUndone || (isUndone && isReleased && s.Subject.Released()) {
		next.Undone[name] = s.Subject.StableHash
	}
}
