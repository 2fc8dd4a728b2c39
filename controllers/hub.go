package controllers

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/controllers/set"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/token"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// SetupHubWithManager adds the reconcilers of RolloutManagerSets and of the joined clusters' tokens. Call it after
// SetupWithManager, whose settings and cache they use.
func (r *RolloutManagerReconciler) SetupHubWithManager(mgr ctrl.Manager) error {
	sets := &set.Reconciler{DefaultImage: r.settings.Image, CheckNamespace: r.checkSetNamespace, IsReported: r.isReported}
	if len(r.settings.RemoteNamespaces) == 0 {
		return sets.SetupWithManager(mgr)
	}
	tokens := &token.Reconciler{Namespaces: r.settings.RemoteNamespaces, Users: r.usersOf}
	return errors.Join(sets.SetupWithManager(mgr), tokens.SetupWithManager(mgr))
}

func (r *RolloutManagerReconciler) checkSetNamespace(namespace string) error {
	if r.settings.AdmitsRemote(namespace) {
		return nil
	}
	return r.checkNamespace(namespace, false, settings.EnvRemoteNamespaces, "a RolloutManagerSet")
}

// noteReported is told of each status that is stored as the reconcile found it.
func (r *RolloutManagerReconciler) noteReported(out outcome, current *stored.RolloutManager) {
	if out.postponed == nil && out.Manager.Spec.HostCluster != nil {
		r.reported.LoadOrStore(client.ObjectKeyFromObject(current), current.ResourceVersion)
	}
}

// isReported reports whether a version of a remote RolloutManager has a status that this process has confirmed. An
// earlier one may be about a cluster as it was before the operator went down.
func (r *RolloutManagerReconciler) isReported(key client.ObjectKey, version string) bool {
	first, known := r.reported.Load(key)
	if !known {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(version, first.(string))
	return err == nil && order >= 0
}

// usersOf returns the RolloutManagers that reach their cluster through a Secret.
func (r *RolloutManagerReconciler) usersOf(
	ctx context.Context, secret client.ObjectKey,
) (users []*corev1.ObjectReference, err error) {
	managers, err := r.managers.List(ctx, secret.Namespace)
	for _, manager := range managers {
		if manager.HostSecret() == secret.Name {
			users = append(users, manager.Reference())
		}
	}
	return users, err
}
