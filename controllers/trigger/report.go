package trigger

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger"
)

var (
	endedRuns = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "rolloutmanager_trigger_runs_total",
		Help: "Runs of a RolloutTrigger that have ended, by their phase.",
	}, []string{"namespace", "name", "phase"})
	readyMetric = prometheus.NewDesc("rolloutmanager_trigger_ready",
		"Whether a RolloutTrigger is Ready, with the reason of that condition.", []string{"namespace", "name", "reason"}, nil)
	waitingMetric = prometheus.NewDesc("rolloutmanager_trigger_waiting_runs",
		"Runs of a RolloutTrigger that may not start yet.", []string{"namespace", "name"}, nil)
)

func (c *cluster) announce(notices []trigger.Notice) {
	t := c.trigger
	for i, notice := range notices {
		eventType := corev1.EventTypeNormal
		if notice.Warning {
			eventType = corev1.EventTypeWarning
		}
		if notice.Ended != "" {
			endedRuns.WithLabelValues(t.Namespace, t.Name, string(notice.Ended)).Inc()
		}
		// The recorder would fold Events of one version, reason and action into the first, and drop their messages.
		action := "Run"
		if i > 0 {
			action += strconv.Itoa(i + 1)
		}
		c.Recorder.Eventf(&corev1.ObjectReference{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: trigger.Kind, Namespace: t.Namespace, Name: t.Name, UID: t.UID,
			ResourceVersion: c.resourceVersion,
		}, nil, eventType, notice.Reason, action, "%s", notice.Message)
	}
}

func forgetMetrics(key types.NamespacedName) {
	endedRuns.DeletePartialMatch(prometheus.Labels{"namespace": key.Namespace, "name": key.Name})
}

// registerMetrics reads the statuses at each scrape, so that no series outlives its trigger.
func registerMetrics(triggers *informer.Informer[stored]) error {
	return metrics.Registry.Register(prometheus.CollectorFunc(func(samples chan<- prometheus.Metric) {
		for _, t := range triggers.All() {
			if ready := meta.FindStatusCondition(t.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
				var value float64
				if ready.Status == metav1.ConditionTrue {
					value = 1
				}
				samples <- prometheus.MustNewConstMetric(readyMetric, prometheus.GaugeValue, value, t.Namespace, t.Name, ready.Reason)
			}
			samples <- prometheus.MustNewConstMetric(waitingMetric, prometheus.GaugeValue, float64(len(t.Status.Waiting)), t.Namespace, t.Name)
		}
	}))
}
