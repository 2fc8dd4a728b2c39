package token

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
)

var (
	expiration = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "rolloutmanager_token_expiration_timestamp_seconds",
		Help: "When the token in a Secret that manager join made expires, unless it is renewed.",
	}, []string{"namespace", "secret"})
	renewalFailing = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "rolloutmanager_token_renewal_failing",
		Help: "1 while that token is due for renewal, and cannot be renewed.",
	}, []string{"namespace", "secret"})
)

func setMetrics(secret types.NamespacedName, token remote.Token, failure error) {
	if token.ExpiresAt.IsZero() {
		expiration.DeleteLabelValues(secret.Namespace, secret.Name)
	} else {
		expiration.WithLabelValues(secret.Namespace, secret.Name).Set(float64(token.ExpiresAt.Unix()))
	}
	failing := 0.0
	if failure != nil {
		failing = 1
	}
	renewalFailing.WithLabelValues(secret.Namespace, secret.Name).Set(failing)
}

func forgetMetrics(secret types.NamespacedName) {
	expiration.DeleteLabelValues(secret.Namespace, secret.Name)
	renewalFailing.DeleteLabelValues(secret.Namespace, secret.Name)
}
