package controllers

import (
	"cmp"
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
)

var failedChanges = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "rolloutmanager_failed_changes_total",
	Help: "Changes whose pods did not start, or did not serve. The retries of one change count once.",
}, []string{"namespace", "name"})

var (
	phaseMetric = prometheus.NewDesc("rolloutmanager_phase",
		"1 for the phase that a RolloutManager is in, with the reason of its Ready condition.",
		[]string{"namespace", "name", "phase", "reason"}, nil)
	servingMetric = prometheus.NewDesc("rolloutmanager_controller_available",
		"Whether the controller of a RolloutManager that has an install is serving.", []string{"namespace", "name"}, nil)
	heldMetric = prometheus.NewDesc("rolloutmanager_upgrade_held",
		"1 while a RolloutManager is held on a version other than the default.",
		[]string{"namespace", "name", "version", "available_version"}, nil)
	connectionsMetric = prometheus.NewDesc("rolloutmanager_remote_connections",
		"Connections to host clusters, one for each kubeconfig in use.", []string{"state"}, nil)
)

// installCollector reads the statuses at each scrape, so that no series outlives its RolloutManager.
type installCollector struct {
	managers *stored.Store
	clusters *cluster.Set
}

// Start registers the collector. As a runnable of the manager it does so only on the leader.
func (c installCollector) Start(ctx context.Context) error {
	if err := metrics.Registry.Register(c); err != nil {
		return err
	}
	defer metrics.Registry.Unregister(c)
	<-ctx.Done()
	return nil
}

func (c installCollector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{phaseMetric, servingMetric, heldMetric, connectionsMetric} {
		descriptions <- description
	}
}

func (c installCollector) Collect(samples chan<- prometheus.Metric) {
	up, down := c.clusters.Remotes.Count()
	samples <- prometheus.MustNewConstMetric(connectionsMetric, prometheus.GaugeValue, float64(up), "up")
	samples <- prometheus.MustNewConstMetric(connectionsMetric, prometheus.GaugeValue, float64(down), "down")

	managers, err := c.managers.List(context.Background(), "")
	if err != nil {
		samples <- prometheus.NewInvalidMetric(phaseMetric, err)
	}
	for _, manager := range managers {
		gauge := func(description *prometheus.Desc, value float64, labels ...string) {
			labels = append([]string{manager.Namespace, manager.Name}, labels...)
			samples <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
		}
		state := &manager.Status
		ready := cmp.Or(meta.FindStatusCondition(state.Conditions, v1alpha1.ConditionReady), &metav1.Condition{})
		gauge(phaseMetric, 1, string(cmp.Or(state.Phase, v1alpha1.PhaseUnknown)), ready.Reason)
		if state.RolloutController == v1alpha1.PhaseAvailable {
			gauge(servingMetric, 1)
		} else if state.RolloutController != v1alpha1.PhaseUnknown && (state.Image != "" || state.LastGood != nil) {
			gauge(servingMetric, 0)
		}
		if state.AvailableVersion != "" {
			gauge(heldMetric, 1, state.Version, state.AvailableVersion)
		}
	}
}
