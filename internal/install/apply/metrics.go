package apply

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

var objectWrites = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "rolloutmanager_object_writes_total",
	Help: "Writes to installed objects. A rate that never falls to zero means that another writer is undoing them.",
}, []string{"kind", "verb"})

func countWrite(ctx context.Context, ref plan.Ref, done verb) {
	log.FromContext(ctx).Info("Wrote an object", "verb", done, "object", ref.String())
	objectWrites.WithLabelValues(string(ref.Kind), string(done)).Inc()
}
