package set

import (
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

var (
	haltedMetric = prometheus.NewDesc("rolloutmanager_set_halted",
		"1 while a RolloutManagerSet is halted, and otherwise 0.", []string{"namespace", "name"}, nil)
	clustersMetric = prometheus.NewDesc("rolloutmanager_set_clusters",
		"Clusters of a RolloutManagerSet, by their state.", []string{"namespace", "name", "state"}, nil)
)

// registerMetrics reads the statuses at each scrape, so that no series outlives its set.
func (r *Reconciler) registerMetrics() error {
	return metrics.Registry.Register(prometheus.CollectorFunc(func(samples chan<- prometheus.Metric) {
		for _, current := range r.sets.All() {
			gauge := func(description *prometheus.Desc, value float64, labels ...string) {
				labels = append([]string{current.Namespace, current.Name}, labels...)
				samples <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
			}
			if current.Status.Phase == v1alpha1.SetHalted {
				gauge(haltedMetric, 1)
			} else {
				gauge(haltedMetric, 0)
			}
			counts := map[v1alpha1.ClusterState]float64{}
			for _, cluster := range current.Status.Clusters {
				counts[cluster.State]++
			}
			for state, count := range counts {
				gauge(clustersMetric, count, string(state))
			}
		}
	}))
}
