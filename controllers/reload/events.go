package reload

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// These are the reasons of the Events on a Rollout.
const (
	reasonReloaded = "Reloaded"
	reasonHeld     = "ReloadHeld"
	reasonInvalid  = "ReloadInvalid"
	reasonFailed   = "ReloadFailed"
	reasonStripped = "ReloadRecordRemoved"

	reasonNotPinned   = "ConfigNotPinned"
	reasonStillPinned = "ConfigStillPinned"
)

var (
	reloads = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "rolloutmanager_reloads_total",
		Help: "Config changes that were released through a Rollout.",
	}, []string{"effect"})
	warnings = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "rolloutmanager_reload_warnings_total",
		Help: "Warning Events about reloads, by their reason.",
	}, []string{"reason"})
)

const strippedMessage = "the annotation " + reload.AnnotationRecord + " keeps being removed or overwritten, " +
	"so it is restored only once an hour, and a change made while the operator is down goes unnoticed; " +
	"tell your GitOps tool to ignore it"

func (r *Reconciler) reportReload(ctx context.Context, s reload.Situation, d reload.Decision) {
	reloads.WithLabelValues(string(s.Policy.Effect)).Inc()
	outcome := "Releasing a new revision"
	if s.Policy.Effect == reload.EffectRestart {
		outcome = "Restarting the pods"
	} else if d.Stable != nil {
		outcome = "Returning to the stable config"
	}
	r.event(s.Subject, corev1.EventTypeNormal, reasonReloaded, outcome+" for a change to "+list(d.Changed))
	if d.Stable != nil {
		return
	}
	exposed, err := r.exposedTo(ctx, s, d.Changed)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot tell whether the stable pods are pinned")
	} else if len(exposed) > 0 {
		r.warnNow(s.Subject, reasonNotPinned, "Stable pods of ReplicaSet "+s.Stable().Name+
			" are not pinned, so they can see this change to "+list(exposed))
	}
}

// reportRepin warns of the pods that keep the references which their ReplicaSet had.
func (r *Reconciler) reportRepin(
	s reload.Situation, rs *reload.ReplicaSet, pinned []reload.Ref, unpinned reload.Renames,
) {
	if !rs.HasPods {
		return
	}
	if len(pinned) > 0 {
		r.warnNow(s.Subject, reasonNotPinned, "The pods that ReplicaSet "+rs.Name+" has now are not pinned, and see "+
			"changes to "+list(pinned)+" until they are replaced. Its new pods are pinned")
	}
	var gone, released []reload.Ref
	for _, ref := range reload.Distinct(slices.Collect(maps.Keys(unpinned))) {
		if pin := s.Pins[ref]; pin.Digest == "" {
			gone = append(gone, pin.Source)
		} else {
			released = append(released, pin.Source)
		}
	}
	if len(gone) > 0 {
		r.warnNow(s.Subject, reasonNotPinned, "The pin of "+list(gone)+" was deleted, so new pods of ReplicaSet "+
			rs.Name+" get the live config")
	}
	if len(released) > 0 {
		r.warnNow(s.Subject, reasonStillPinned, "The pods that ReplicaSet "+rs.Name+" has now keep their copy of "+
			list(released)+" until they are replaced. Restart the Rollout to give them the live config")
	}
}

func heldMessage(s reload.Situation, d reload.Decision) string {
	switch {
	case d.Contested:
		return "The pod template keeps going back to pods that lack the change to " + list(d.Changed) + ", so that is " +
			"released only once an hour; tell your GitOps tool to leave the template's annotations, or change the config back"
	case !d.Held:
		return ""
	case s.Aborted != s.Subject.Name:
		return "The Rollout " + s.Aborted + " shares this workload and is aborted, and a reload would try that release " +
			"again. Retry it or change the template to release the change to " + list(d.Changed)
	default:
		return "The Rollout is aborted, and a reload would try that release again. " +
			"Retry it or change its template to release the change to " + list(d.Changed)
	}
}

func unpinnableMessage(refs []reload.Ref) string {
	if len(refs) == 0 {
		return ""
	}
	return "The pods are not pinned until the next revision, and see changes to " + list(refs) + ". Their ReplicaSet " +
		"has the hash of another template, as after an undo, so Argo Rollouts would answer a pin with a new revision"
}

// undoneMessage is for a pod template that names a pin whose source no longer causes a reload.
func undoneMessage(s reload.Situation) string {
	unfollowed := slices.DeleteFunc(s.Undone(), func(ref reload.Ref) bool { return s.Contents[s.Pins[ref].Source] != nil })
	if len(unfollowed) == 0 {
		return ""
	}
	return "An undo has left " + list(unfollowed) + " in the pod template, and the source of that copy is not followed. " +
		"Apply the manifest again to use the live config"
}

// warn records a warning Event unless it repeats the last one of that reason. An empty message clears the reason.
func (r *Reconciler) warn(subject *reload.Subject, state *rolloutState, reason, message string) {
	switch message {
	case state.warnings[reason]:
	case "":
		delete(state.warnings, reason)
	default:
		state.warnings[reason] = message
		r.warnNow(subject, reason, message)
	}
}

func (r *Reconciler) warnNow(subject *reload.Subject, reason, message string) {
	warnings.WithLabelValues(reason).Inc()
	r.event(subject, corev1.EventTypeWarning, reason, message)
}

func (r *Reconciler) event(subject *reload.Subject, eventType, reason, message string) {
	regarding := &corev1.ObjectReference{
		APIVersion: rollout.Kind.GroupVersion().String(), Kind: rollout.Kind.Kind,
		Namespace: subject.Namespace, Name: subject.Name, UID: subject.UID, ResourceVersion: subject.ResourceVersion,
	}
	r.recorder.Eventf(regarding, nil, eventType, reason, "Reload", "%s", status.Shorten(message))
}

func list(refs []reload.Ref) string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.String()
	}
	return strings.Join(names, ", ")
}
