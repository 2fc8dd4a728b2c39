package reload

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/reload/webhook"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

var replicaSets = appsv1.SchemeGroupVersion.WithResource("replicasets")

// reconcilePins keeps the pins that a Rollout uses, and brings its ReplicaSets' references to the policy.
func (r *Reconciler) reconcilePins(ctx context.Context, w *watches, state *rolloutState, seen *observation) error {
	errs := []error{r.keepPins(ctx, w, seen)}
	var unpinnable []reload.Ref
	for _, rs := range seen.ReplicaSets {
		change := seen.Repin(rs)
		if r.Webhook.State().Registration != webhook.Present {
			change.Pin = nil
		}
		unpinnable = append(unpinnable, change.Unpinnable...)
		errs = append(errs, r.repin(ctx, w, seen, rs, change))
	}
	r.warn(seen.Subject, state, reasonNotPinned, unpinnableMessage(unpinnable))
	r.warn(seen.Subject, state, reasonStillPinned, undoneMessage(seen.Situation))
	return errors.Join(errs...)
}

// keepPins makes the Rollout an owner of each pin that it uses, and makes one again that someone has deleted, if its
// source still has that content. Otherwise Repin puts the source in its place, so that pods can start.
func (r *Reconciler) keepPins(ctx context.Context, w *watches, seen *observation) error {
	var errs []error
	for ref, pin := range seen.Pins {
		config, content := seen.Configs[ref], seen.Contents[pin.Source]
		switch {
		case pin.Digest == "" && content != nil && ref == reload.PinOf(pin.Source, content.Digest):
			_, err := r.pinPresent(ctx, w, seen, pin.Source)
			if err == nil {
				seen.Pins[ref] = reload.Pin{Source: pin.Source, Digest: content.Digest}
			}
			errs = append(errs, err)
		case config == nil || config.Copy == nil:
		case !config.IsPinOwnedBy(&seen.Subject.Object):
			errs = append(errs, r.addOwner(ctx, w, ref, config, &seen.Subject.Object))
		case !config.IsPinOwnedBy(seen.Workload) && slices.Contains(seen.Undone(), ref):
			// A workload can outlive the Rollout, and start pods of its own.
			errs = append(errs, r.addOwner(ctx, w, ref, config, seen.Workload))
		}
	}
	return errors.Join(errs...)
}

func (r *Reconciler) addOwner(
	ctx context.Context, w *watches, ref reload.Ref, pin *reload.Config, owner *reload.Object,
) error {
	owned, err := r.configs.own(ctx, pin.NamespaceOfPin(), ref, owner)
	if err != nil {
		return capability.WriteError("owning "+ref.String(), err)
	}
	w.configs[ref.Kind].Record(owned)
	return nil
}

// pinPresent returns the pin of the content that was observed.
func (r *Reconciler) pinPresent(
	ctx context.Context, w *watches, seen *observation, source reload.Ref,
) (reload.Ref, error) {
	namespace, digest := seen.Subject.Namespace, seen.Contents[source].Digest
	ref := reload.PinOf(source, digest)
	object, err := r.configs.read(ctx, namespace, source)
	if client.IgnoreNotFound(err) != nil {
		return ref, err
	}
	if seen.key.Digest(namespace, source, dataOf(object)) != digest {
		return ref, capability.ErrConflict
	}
	pin, err := r.configs.pin(ctx, w, seen.Subject, source, digest, object)
	if err == nil {
		w.configs[ref.Kind].Record(pin)
	}
	return ref, err
}

// repin writes as much of the change as it has pins for.
func (r *Reconciler) repin(
	ctx context.Context, w *watches, seen *observation, rs *reload.ReplicaSet, change reload.Repin,
) error {
	renames := maps.Clone(change.Unpin)
	var pinned []reload.Ref
	var errs []error
	for _, source := range change.Pin {
		pin, err := r.pinPresent(ctx, w, seen, source)
		if err == nil {
			renames[source], pinned = pin.Name, append(pinned, source)
		}
		errs = append(errs, err)
	}
	if len(renames) == 0 {
		return errors.Join(errs...)
	}

	key := types.NamespacedName{Namespace: seen.Subject.Namespace, Name: rs.Name}
	template, err := r.readTemplate(ctx, replicaSets, key)
	if err == nil {
		err = r.patch(ctx, replicaSets, key, rs.RepinPatch(template, renames, len(pinned) > 0), w.replicaSets.Record)
	}
	if err != nil {
		return errors.Join(append(errs, err)...)
	}
	if len(pinned) > 0 {
		r.Webhook.RequestCheck(rs.Created)
	}
	r.reportRepin(seen.Situation, rs, pinned, change.Unpin)
	return errors.Join(errs...)
}

// exposedTo returns those of the changed configs that a pod of the stable ReplicaSet uses by its live name, although
// they are to be pinned.
func (r *Reconciler) exposedTo(ctx context.Context, s reload.Situation, changed []reload.Ref) ([]reload.Ref, error) {
	stable := s.Stable()
	if stable == nil || !stable.HasPods {
		return nil, nil
	}
	used := stable.References()
	if stable.PinnedLate {
		err := r.eachPod(ctx, s.Subject.Namespace, rollout.LabelPodHash+"="+stable.Hash, func(pod *corev1.Pod) {
			if owner := metav1.GetControllerOf(pod); owner != nil && owner.Name == stable.Name {
				used = reload.Distinct(append(used, reload.References(&pod.Spec)...))
			}
		})
		if err != nil {
			return nil, fmt.Errorf("listing the stable pods: %w", err)
		}
	}
	return slices.DeleteFunc(slices.Clone(changed), func(ref reload.Ref) bool {
		return !s.Pinnable(ref) || !slices.Contains(used, ref)
	}), nil
}

// HasPins reports whether a ReplicaSet in a namespace, or in any for "", may refer to a pin. It is true until that
// is known.
func (r *Reconciler) HasPins(namespace, instanceID string) bool {
	if r.Webhook.State().Registration == webhook.Absent {
		return false
	}
	w := r.watches.Get()
	return w == nil || !w.HasSynced() || slices.ContainsFunc(w.subjectsIn(namespace), func(s *reload.Subject) bool {
		return s.InstanceID == instanceID && w.hasOwnPins(s)
	})
}

// arePinsRemoved reports whether every ReplicaSet has its live names back, and every pin is gone or has owners that
// use it.
func (r *Reconciler) arePinsRemoved() bool {
	w := r.watches.Get()
	if w == nil || !w.HasSynced() || slices.ContainsFunc(w.rollouts.All(), w.hasOwnPins) {
		return false
	}
	hasUnused := func(namespace string) bool { return len(w.unused(namespace)) > 0 }
	return !slices.ContainsFunc(w.namespacesWithPins(), hasUnused)
}

// hasOwnPins reports whether a Rollout's ReplicaSets refer to a pin that its template does not name.
func (w *watches) hasOwnPins(subject *reload.Subject) bool {
	pins := w.pinsOf(subject)
	if len(pins) == 0 {
		return false
	}
	workload := w.workloadOf(subject)
	return workload == nil || slices.ContainsFunc(pins, func(ref reload.Ref) bool {
		_, isPin := w.asPin(subject.Namespace, ref, w.config(subject.Namespace, ref))
		return isPin && !slices.Contains(workload.Template.References(), ref)
	})
}
