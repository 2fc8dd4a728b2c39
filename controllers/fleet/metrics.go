package fleet

import (
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

var (
	clustersMetric = prometheus.NewDesc("rolloutmanager_fleet_clusters",
		"Clusters of a RolloutFleet, by whether they are reporting or stale.", []string{"fleet", "state"}, nil)
	workloadsMetric = prometheus.NewDesc("rolloutmanager_fleet_workloads",
		"Workloads of a RolloutFleet, by phase.", []string{"fleet", "phase"}, nil)
	// The label is not "cluster", because Prometheus set-ups use that for where a metric was scraped.
	staleMetric = prometheus.NewDesc("rolloutmanager_fleet_cluster_stale",
		"1 for each cluster in a RolloutFleet's status.staleClusters.", []string{"fleet", "member"}, nil)
)

// registerMetrics reads the statuses at each scrape, so that no series outlives its fleet.
func (r *Reconciler) registerMetrics() error {
	return metrics.Registry.Register(prometheus.CollectorFunc(func(samples chan<- prometheus.Metric) {
		for _, current := range r.fleets.All() {
			summary := current.Status.Summary
			if summary == nil {
				continue
			}
			gauge := func(description *prometheus.Desc, label string, value int32) {
				samples <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value), current.Name, label)
			}
			gauge(clustersMetric, "reporting", summary.Clusters-summary.StaleClusters)
			gauge(clustersMetric, "stale", summary.StaleClusters)
			gauge(workloadsMetric, rollout.PhaseHealthy, summary.Healthy)
			gauge(workloadsMetric, rollout.PhaseProgressing, summary.Progressing)
			gauge(workloadsMetric, rollout.PhasePaused, summary.Paused)
			gauge(workloadsMetric, rollout.PhaseDegraded, summary.Degraded)
			gauge(workloadsMetric, fleet.PhaseUnknown, summary.Unknown)
			for _, name := range current.Status.StaleClusters {
				gauge(staleMetric, name, 1)
			}
		}
	}))
}
