package reload

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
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

func (r *Reconciler) reportReload(subject *reload.Subject, effect reload.Effect, changed []reload.Ref) {
	reloads.WithLabelValues(string(effect)).Inc()
	outcome := "Releasing a new revision"
	if effect == reload.EffectRestart {
		outcome = "Restarting the pods"
	}
	r.event(subject, corev1.EventTypeNormal, reasonReloaded, outcome+" for a change to "+list(changed))
}

func heldMessage(d reload.Decision) string {
	if !d.Held {
		return ""
	}
	return "The Rollout is aborted, and a reload would try that release again. " +
		"Retry it or change its template to release the change to " + list(d.Changed)
}

// warn records a warning Event unless it repeats the last one of that reason. An empty message clears the reason.
func (r *Reconciler) warn(subject *reload.Subject, state *rolloutState, reason, message string) {
	switch message {
	case state.warnings[reason]:
	case "":
		delete(state.warnings, reason)
	default:
		state.warnings[reason] = message
		warnings.WithLabelValues(reason).Inc()
		r.event(subject, corev1.EventTypeWarning, reason, message)
	}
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
