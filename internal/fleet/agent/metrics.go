package agent

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Both are vectors, which export nothing until they are used, so that the operator does not export them too.
var (
	reportWrites = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "rolloutmanager_agent_report_writes_total",
		Help: "Writes of WorkloadReports on the hub.",
	}, []string{"verb", "result"})
	lastHeartbeat = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "rolloutmanager_agent_last_heartbeat_timestamp_seconds",
		Help: "When the agent last told the hub that its reports are up to date.",
	}, nil)
)
