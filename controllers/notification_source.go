package controllers

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
)

// maxNotificationSources bounds the memory, since a Secret may have 1 MiB. A fleet mostly has one.
const maxNotificationSources = 8

// notificationSourceRefs has the Secret that spec.notificationSecretRef names, or nothing.
func notificationSourceRefs(manager *v1alpha1.RolloutManager) []plan.Ref {
	if manager.Spec.NotificationSecretRef == nil {
		return nil
	}
	return []plan.Ref{{Kind: plan.Secret, Namespace: manager.Namespace, Name: manager.Spec.NotificationSecretRef.Name}}
}

// withNotificationTokens adds the data that is to be copied to a host cluster, or why it cannot be.
func (r *RolloutManagerReconciler) withNotificationTokens(
	ctx context.Context, manager *v1alpha1.RolloutManager, facts render.Facts,
) (render.Facts, error) {
	for _, ref := range notificationSourceRefs(manager) {
		source, err := r.readNotificationSource(ctx, ref)
		if err != nil {
			return facts, fmt.Errorf("reading %s: %w", ref, err)
		}
		if problem := checkNotificationSource(source); problem != "" {
			facts.NotificationTokensProblem = fmt.Sprintf("spec.notificationSecretRef.name: the Secret %q %s", ref.Name, problem)
		} else {
			facts.NotificationTokens = source.Data
		}
	}
	return facts, nil
}

// readNotificationSource returns nil if there is no such Secret. It sends one request for each version of it.
func (r *RolloutManagerReconciler) readNotificationSource(ctx context.Context, ref plan.Ref) (*corev1.Secret, error) {
	watched := r.clusters.Home.Cache.Get(ref)
	if watched == nil {
		return nil, nil
	}
	entry, _ := r.notificationSources.Get(watched.UID)
	if known, ok := entry.(*corev1.Secret); ok && known.ResourceVersion == watched.ResourceVersion {
		return known, nil
	}
	source := &corev1.Secret{}
	err := r.clusters.Home.Reader.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, source)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	r.notificationSources.Add(source.UID, source)
	return source, nil
}

// checkNotificationSource keeps a mistyped name from handing one cluster the credentials of another, or of the hub.
func checkNotificationSource(source *corev1.Secret) string {
	switch {
	case source == nil:
		return "does not exist; create it in this namespace"
	case source.Type != corev1.SecretTypeOpaque:
		return fmt.Sprintf("has the type %.64q, and is not copied; name one of the type Opaque", source.Type)
	case remote.HoldsCluster(source.Data):
		return "holds the credentials of a cluster, and is not copied; name one that has only notification tokens"
	default:
		return ""
	}
}
