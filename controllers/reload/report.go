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

// The reasons of the Events on a Rollout.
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

func (p *pass) announceReload(effect reload.Effect, changed []reload.Ref) {
	reloads.WithLabelValues(string(effect)).Inc()
	outcome := "Releasing a new revision"
	if effect == reload.EffectRestart {
		outcome = "Restarting the pods"
	}
	p.emit(corev1.EventTypeNormal, reasonReloaded, outcome+" for a change to "+list(changed))
}

func (p *pass) announceHold(d reload.Decision) {
	var message string
	if d.Held {
		message = "The Rollout is aborted, and a reload would try that release again. Retry it or change its template to release the change to " + list(d.Changed)
	}
	p.warn(reasonHeld, message)
}

// warn says each thing once. An empty message notes that the trouble is over.
func (p *pass) warn(reason, message string) {
	switch message {
	case p.memory.warnings[reason]:
	case "":
		delete(p.memory.warnings, reason)
	default:
		if p.memory.warnings == nil {
			p.memory.warnings = map[string]string{}
		}
		p.memory.warnings[reason] = message
		warnings.WithLabelValues(reason).Inc()
		p.emit(corev1.EventTypeWarning, reason, message)
	}
}

func (p *pass) emit(eventType, reason, message string) {
	regarding := &corev1.ObjectReference{
		APIVersion: rollout.Kind.GroupVersion().String(), Kind: rollout.Kind.Kind,
		Namespace: p.subject.Namespace, Name: p.subject.Name, UID: p.subject.UID, ResourceVersion: p.subject.ResourceVersion,
	}
	p.Recorder.Eventf(regarding, nil, eventType, reason, "Reload", "%s", status.Shorten(message))
}

func list(refs []reload.Ref) string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.String()
	}
	return strings.Join(names, ", ")
}
