package controllers

import (
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// examine makes the checks that depend on no other RolloutManager.
func (r *RolloutManagerReconciler) examine(stored *storedManager) (*v1alpha1.RolloutManager, *status.Failure) {
	manager, err := stored.decode()
	refusal := r.checkScope(manager)
	if manager.Spec.HostCluster != nil {
		// The kubeconfig's rights take the place of the rules on scopes.
		refusal = r.checkRemoteNamespace(manager)
	}
	if refusal != nil {
		return manager, refusal
	}
	if err == nil {
		err = render.Validate(manager, r.Settings)
	}
	if err != nil {
		return manager, &status.Failure{Reason: v1alpha1.RolloutManagerReasonInvalidSpec, Err: err}
	}
	return manager, nil
}

func (r *RolloutManagerReconciler) checkScope(manager *v1alpha1.RolloutManager) *status.Failure {
	scoped := manager.Spec.NamespaceScoped
	if scoped != r.Settings.NamespaceScoped {
		admitted := "cluster-scoped"
		if r.Settings.NamespaceScoped {
			admitted = "namespace-scoped"
		}
		return status.Fail(v1alpha1.RolloutManagerReasonInvalidScoped,
			"spec.namespaceScoped is %t, but this operator admits only %s RolloutManagers; set it to %t, or set %s=%t on the operator",
			scoped, admitted, !scoped, settings.EnvNamespaceScoped, scoped)
	}
	if scoped {
		return nil
	}
	return checkNamespace(manager, r.Settings.ClusterScopedNamespaces, settings.EnvClusterScopedNamespaces, "a cluster-scoped RolloutManager")
}

func (r *RolloutManagerReconciler) checkRemoteNamespace(manager *v1alpha1.RolloutManager) *status.Failure {
	return checkNamespace(manager, r.Settings.RemoteNamespaces, settings.EnvRemoteNamespaces, "a RolloutManager with spec.hostCluster")
}

func checkNamespace(manager *v1alpha1.RolloutManager, allowed []string, variable, what string) *status.Failure {
	if slices.Contains(allowed, manager.Namespace) {
		return nil
	}
	return status.Fail(v1alpha1.RolloutManagerReasonInvalidNamespace,
		"metadata.namespace is %q, which may not hold %s; add it to the operator's %s, or use a namespace listed there",
		manager.Namespace, what, variable)
}
