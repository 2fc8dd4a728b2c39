package controllers

import (
	"context"
	"fmt"
	"strings"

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
		facts.NotificationTokens = source.data
		if source.problem != "" {
			facts.NotificationTokensProblem = fmt.Sprintf("spec.notificationSecretRef.name: the Secret %q %s",
				ref.Name, source.problem)
		}
	}
	return facts, nil
}

// A notificationSource is one version of a Secret. It has either data that may be copied, or a problem.
type notificationSource struct {
	resourceVersion, problem string
	data                     map[string][]byte
}

// readNotificationSource reads and checks each version of a Secret once, however many installs copy it.
func (r *RolloutManagerReconciler) readNotificationSource(
	ctx context.Context, ref plan.Ref,
) (notificationSource, error) {
	missing := notificationSource{problem: "does not exist; create it in this namespace"}
	watched := r.clusters.Home.Cache.Get(ref)
	if watched == nil {
		return missing, nil
	}
	entry, _ := r.notificationSources.Get(watched.UID)
	if known, ok := entry.(notificationSource); ok && known.resourceVersion == watched.ResourceVersion {
		return known, nil
	}
	secret := &corev1.Secret{}
	err := r.clusters.Home.Reader.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, secret)
	if err != nil {
		return missing, client.IgnoreNotFound(err)
	}
	source := notificationSource{resourceVersion: secret.ResourceVersion, problem: checkNotificationSource(secret)}
	if source.problem == "" {
		source.data = secret.Data
	}
	r.notificationSources.Add(secret.UID, source)
	return source, nil
}

// checkNotificationSource keeps a mistyped name from handing one cluster the credentials of another, or of the hub.
func checkNotificationSource(source *corev1.Secret) string {
	switch {
	case source.Type != corev1.SecretTypeOpaque:
		return fmt.Sprintf("has the type %.64q, and is not copied; name one of the type Opaque", source.Type)
	case remote.HoldsCluster(source.Data):
		return "holds the credentials of a cluster, and is not copied; name one that has only notification tokens"
	case isArgoCDs(source):
		return "is one of Argo CD's own, and is not copied; name one that has only notification tokens"
	default:
		return ""
	}
}

// isArgoCDs finds Argo CD's keys, passwords and repository credentials, which lie beside its cluster Secrets. Its
// notification tokens are of the kind that is meant to be copied.
func isArgoCDs(secret *corev1.Secret) bool {
	return secret.Labels["argocd.argoproj.io/secret-type"] != "" ||
		(strings.HasPrefix(secret.Name, "argocd-") && secret.Name != "argocd-notifications-secret")
}
