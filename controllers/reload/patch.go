package reload

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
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
	var err error
	if s.Policy.Effect == reload.EffectRestart {
		err = r.patch(ctx, rollout.Resource, keyOf(s.Subject), s.RestartPatch(d), w.rollouts.Record)
	} else {
		err = r.mark(ctx, w, s, d)
	}
	if err != nil {
		return err
	}
	state.memory, state.pendingRecord = d.Memory, d.Record
	r.reportReload(ctx, s, d)
	return nil
}

// mark changes the pod template, wherever that is.
func (r *Reconciler) mark(ctx context.Context, w *watches, s reload.Situation, d reload.Decision) (err error) {
	resource, key, cache := rollout.Resource, keyOf(s.Subject), w.rollouts.Record
	if ref := s.Subject.Workload; ref != nil {
		resource, _ = ref.Resource()
		key.Name, cache = ref.Name, w.workloadsOf(ref.Kind, resource).Record
	}
	template := &corev1.PodTemplateSpec{}
	if len(s.TemplateRenames(d)) > 0 {
		if template, err = r.readTemplate(ctx, resource, key); err != nil {
			return err
		}
	}
	return r.patch(ctx, resource, key, s.ReloadPatch(d, template), cache)
}

// updateRecord brings the Rollout's record annotation to what was decided, and returns when to requeue.
func (r *Reconciler) updateRecord(
	ctx context.Context, w *watches, state *rolloutState, s reload.Situation, d reload.Decision,
) (time.Time, error) {
	stored := s.Subject.Record.In(s.Epoch)
	isStored := d.Record != nil && stored != nil && d.Record.Serial == stored.Serial
	if isStored || (d.Record == nil && !s.Subject.HasRecord) {
		state.pendingRecord, state.lastStored = nil, s.Subject.Record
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

// readTemplate returns the pod template of a workload or a ReplicaSet, of which the cache has only a summary.
func (r *Reconciler) readTemplate(
	ctx context.Context, resource schema.GroupVersionResource, key types.NamespacedName,
) (*corev1.PodTemplateSpec, error) {
	object, err := r.dynamic.Objects.Resource(resource).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, capability.WriteError("reading "+resource.Resource+" "+key.Name, err)
	}
	template, err := rollout.Template(object)
	return &template, err
}
