package trigger

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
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

func gauge(description *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
}

// registerMetrics reads the statuses at each scrape, so that no series outlives its trigger.
func registerMetrics(triggers *informer.Informer[cachedTrigger]) error {
	return metrics.Registry.Register(prometheus.CollectorFunc(func(samples chan<- prometheus.Metric) {
		for _, t := range triggers.All() {
			if ready := meta.FindStatusCondition(t.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
				var value float64
				if ready.Status == metav1.ConditionTrue {
					value = 1
				}
				samples <- gauge(readyMetric, value, t.Namespace, t.Name, ready.Reason)
			}
			samples <- gauge(waitingMetric, float64(len(t.Status.Waiting)), t.Namespace, t.Name)
		}
	}))
}
