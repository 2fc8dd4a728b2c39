package controllers

import (
	"context"
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// admit decodes a RolloutManager, and makes the checks that depend on nothing but it and the operator's settings.
// It returns the RolloutManager also along with a refusal.
func (r *RolloutManagerReconciler) admit(object *stored.RolloutManager) (*v1alpha1.RolloutManager, *status.Failure) {
	manager, err := object.Decode()
	if refusal := r.checkScope(manager); refusal != nil {
		return manager, refusal
	}
	if err == nil {
		err = render.Validate(manager, r.settings)
	}
	if err != nil {
		return manager, &status.Failure{Reason: v1alpha1.RolloutManagerReasonInvalidSpec, Err: err}
	}
	return manager, nil
}

func (r *RolloutManagerReconciler) checkScope(manager *v1alpha1.RolloutManager) *status.Failure {
	scoped := manager.Spec.NamespaceScoped
	switch {
	case manager.Spec.HostCluster != nil:
		// The kubeconfig's rights take the place of the rules on scopes.
		return checkNamespace(manager, r.settings.RemoteNamespaces, settings.EnvRemoteNamespaces,
			"a RolloutManager with spec.hostCluster")
	case scoped != r.settings.NamespaceScoped:
		admitted := "cluster-scoped"
		if r.settings.NamespaceScoped {
			admitted = "namespace-scoped"
		}
		return status.Fail(v1alpha1.RolloutManagerReasonInvalidScoped,
			"spec.namespaceScoped is %t, but this operator admits only %s RolloutManagers; "+
				"set it to %t, or set %s=%t on the operator", scoped, admitted, !scoped, settings.EnvNamespaceScoped, scoped)
	case scoped:
		return nil
	default:
		return checkNamespace(manager, r.settings.ClusterScopedNamespaces, settings.EnvClusterScopedNamespaces,
			"a cluster-scoped RolloutManager")
	}
}

func checkNamespace(manager *v1alpha1.RolloutManager, allowed []string, variable, what string) *status.Failure {
	if slices.Contains(allowed, manager.Namespace) {
		return nil
	}
	return status.Fail(v1alpha1.RolloutManagerReasonInvalidNamespace,
		"metadata.namespace is %q, which may not hold %s; add it to the operator's %s, or use a namespace listed there",
		manager.Namespace, what, variable)
}

// acquireInstall refuses a RolloutManager whose install belongs to a rival. For any other it starts the watches that
// its plan depends on, and takes back what a restore from a backup has left marked as another cluster's.
func (r *RolloutManagerReconciler) acquireInstall(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, reservation *reservation,
) error {
	reserved := reservation.add(reservationKeys(target, manager)...)
	// A refusal needs no reservation, so a rival that takes long to reconcile does not keep this one from reporting it.
	if err := r.checkRivals(ctx, target, manager); err != nil {
		return err
	}
	if !reserved {
		return errReserved
	}
	if err := watchOwnObjects(target, manager); err != nil {
		return err
	}
	return rehomeRestored(ctx, target, manager)
}
