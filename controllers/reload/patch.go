package reload

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// release writes a reload together with its record. If they go to the workload of a workloadRef, that event enqueues
// the Rollout, and the next reconcile copies the record to it.
func (r *Reconciler) release(
	ctx context.Context, w *watches, state *rolloutState, s reload.Situation, d reload.Decision,
) error {
	body, err := s.ReloadPatch(d)
	if err != nil {
		return err
	}
	ref := s.Subject.Workload
	if ref == nil || s.Policy.Effect == reload.EffectRestart {
		err = r.patch(ctx, rollout.Resource, keyOf(s.Subject), body, w.rollouts.Record)
	} else {
		resource, _ := ref.Resource()
		key := types.NamespacedName{Namespace: s.Subject.Namespace, Name: ref.Name}
		err = r.patch(ctx, resource, key, body, w.workloadsOf(ref.Kind, resource).Record)
	}
	if err != nil {
		return err
	}
	state.waitingSince = time.Time{}
	state.pendingRecord = d.Record
	r.reportReload(s.Subject, s.Policy.Effect, d.Changed)
	return nil
}

// updateRecord brings the Rollout's record annotation to what was decided, and returns when to requeue.
func (r *Reconciler) updateRecord(
	ctx context.Context, w *watches, state *rolloutState, s reload.Situation, d reload.Decision,
) (time.Time, error) {
	stored := s.Subject.Record(s.Epoch)
	isStored := d.Record != nil && stored != nil && d.Record.Serial == stored.Serial
	if isStored || (d.Record == nil && !s.Subject.HasRecord()) {
		state.pendingRecord = nil
		return d.RequeueAt, nil
	}
	if stored == nil {
		// If the patch fails or has to wait, later changes must still be compared with this baseline.
		state.pendingRecord = d.Record
	}
	if next := state.nextRestore(s.Subject); s.Now.Before(next) {
		r.warn(s.Subject, state, reasonStripped, strippedMessage)
		if d.RequeueAt.IsZero() || next.Before(d.RequeueAt) {
			return next, nil
		}
		return d.RequeueAt, nil
	}

	body := s.Subject.RecordPatch(d.Record)
	if err := r.patch(ctx, rollout.Resource, keyOf(s.Subject), body, w.rollouts.Record); err != nil {
		return time.Time{}, err
	}
	state.wrote(s.Subject, d.Record, s.Now)
	return d.RequeueAt, nil
}

// patch sends a JSON patch, and gives the response to cache, so that the next reconcile does not read a stale object.
func (r *Reconciler) patch(
	ctx context.Context, resource schema.GroupVersionResource, key types.NamespacedName, body []byte,
	cache func(metav1.Object),
) error {
	patched, err := r.dynamic.Objects.Resource(resource).Namespace(key.Namespace).
		Patch(ctx, key.Name, types.JSONPatchType, body, metav1.PatchOptions{FieldManager: reload.FieldManager})
	if err != nil {
		return capability.WriteError("patching "+resource.Resource+" "+key.Name, err)
	}
	cache(patched)
	return nil
}

// restoreInterval prevents a write loop with a GitOps tool that removes the record as soon as it is there.
const restoreInterval = time.Hour

// rolloutState is what is remembered of a Rollout between reconciles. A restart loses it, which costs at most one
// more debounce, a repeated Event, and a baseline that could not be written.
type rolloutState struct {
	uid          types.UID
	waitingSince time.Time
	// pendingRecord has not been seen on the Rollout yet: its write has to wait, or a tool removed it again.
	pendingRecord *reload.Record
	hadRecord     bool
	restoredAt    time.Time
	// warnings has the last message for each Event reason.
	warnings map[string]string
	// uses has the workload and the configs whose changes enqueue the Rollout. A Ref without a name stands for all
	// of its kind. It is the only field that event handlers read, and watches.mu guards it.
	uses []reload.Ref
}

func (s *rolloutState) recordOf(subject *reload.Subject, epoch string) *reload.Record {
	stored := subject.Record(epoch)
	s.hadRecord = s.hadRecord || stored != nil
	pending := s.pendingRecord
	if pending != nil && pending.Epoch == epoch && (stored == nil || pending.After == stored.Serial) {
		return pending
	}
	s.pendingRecord = nil
	return stored
}

// nextRestore returns the earliest time at which a record may be written.
func (s *rolloutState) nextRestore(subject *reload.Subject) time.Time {
	if !subject.LostRecord() || s.restoredAt.IsZero() {
		return time.Time{}
	}
	return s.restoredAt.Add(restoreInterval)
}

// wrote notes that the subject's record was replaced, or removed for nil.
func (s *rolloutState) wrote(subject *reload.Subject, record *reload.Record, now time.Time) {
	switch {
	case subject.LostRecord() && (s.hadRecord || record == nil):
		s.restoredAt = now
	case record == nil:
		s.restoredAt = time.Time{}
	}
	s.hadRecord = record != nil
	s.pendingRecord = record
}
