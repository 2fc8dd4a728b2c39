package webhook

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

const (
	probeName   = "argo-rollouts-manager-probe"
	probeAnswer = "the probe has reached the webhook"
)

// probe finds out whether the API server reaches the webhook, which failurePolicy: Ignore hides. It is a dry run of a
// ReplicaSet with no spec. Either the webhook or validation refuses it, so no policy or quota of the cluster sees it.
func (r *Reconciler) probe(ctx context.Context, namespace string) error {
	owner := &metav1.ObjectMeta{Name: probeName, UID: probeName}
	rs := &unstructured.Unstructured{}
	rs.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))
	rs.SetName(probeName)
	rs.SetLabels(map[string]string{rollout.LabelPodHash: "probe"})
	rs.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, rollout.Kind)})
	_, err := r.client.Objects.Resource(replicaSets).Namespace(namespace).
		Create(ctx, rs, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})

	listenErr := r.server.failure.Load()
	switch {
	case err != nil && strings.Contains(err.Error(), probeAnswer):
		return nil
	case err != nil && !apierrors.IsInvalid(err):
		return fmt.Errorf("trying it with a dry run of a ReplicaSet: %w", err)
	case listenErr != nil:
		return fmt.Errorf("%w; choose another port with --webhook-bind-address", *listenErr)
	case r.server.address.url != nil:
		return fmt.Errorf("the API server does not reach it at %s; correct --webhook-url", r.server.address.url)
	default:
		return fmt.Errorf("the API server does not reach it through the Service %s/%s; "+
			"open port %d of the operator's pods to the API server, in firewalls and NetworkPolicies",
			r.Namespace, objectName, r.server.address.bindPort)
	}
}
