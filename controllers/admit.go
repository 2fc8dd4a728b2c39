package controllers

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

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

// checkScope never advises NAMESPACE_SCOPED_ARGO_ROLLOUTS=true, which would end the repairs of cluster-wide installs.
func (r *RolloutManagerReconciler) checkScope(manager *v1alpha1.RolloutManager) *status.Failure {
	operator, namespace := r.settings, manager.Namespace
	switch {
	case manager.Spec.HostCluster != nil:
		// The kubeconfig's rights take the place of the rules on scopes.
		return r.checkNamespace(namespace, operator.AdmitsRemote(namespace),
			settings.EnvRemoteNamespaces, "a RolloutManager with spec.hostCluster")
	case manager.Spec.NamespaceScoped && (operator.NamespaceScoped || operator.AdmitsBothScopes()):
		return r.checkNamespace(namespace, operator.AdmitsTenant(namespace), settings.EnvTenantNamespaces,
			"a namespace-scoped RolloutManager")
	case manager.Spec.NamespaceScoped:
		return status.Fail(v1alpha1.RolloutManagerReasonInvalidScoped,
			"spec.namespaceScoped is true, but this operator admits only cluster-scoped RolloutManagers; "+
				"to admit this one beside them, set %s=%s on the operator; %s",
			settings.EnvTenantNamespaces, namespace, operator.WhereToSet(settings.EnvTenantNamespaces))
	case operator.NamespaceScoped:
		listed := sets.List(sets.New(operator.ClusterScopedNamespaces...).Insert(namespace))
		advice := fmt.Sprintf("to admit both, set %s=false, %s=%s and %s=%s on the operator; %s",
			settings.EnvNamespaceScoped, settings.EnvTenantNamespaces, settings.AllNamespaces,
			settings.EnvClusterScopedNamespaces, strings.Join(listed, ","),
			operator.WhereToSet(settings.EnvNamespaceScoped, settings.EnvTenantNamespaces, settings.EnvClusterScopedNamespaces))
		// Narrowing a cluster-wide controller that runs would leave the other namespaces without one.
		if !servedClusterWide(&manager.Status) {
			advice = "set it to true, or " + advice
		}
		return status.Fail(v1alpha1.RolloutManagerReasonInvalidScoped,
			"spec.namespaceScoped is false, but this operator admits only namespace-scoped RolloutManagers; %s", advice)
	default:
		return r.checkNamespace(namespace, operator.AdmitsClusterScoped(namespace), settings.EnvClusterScopedNamespaces,
			"a cluster-scoped RolloutManager")
	}
}

func (r *RolloutManagerReconciler) checkNamespace(
	namespace string, isAllowed bool, variable, what string,
) *status.Failure {
	if isAllowed {
		return nil
	}
	advice := fmt.Sprintf("add it to the operator's %s, or use a namespace listed there", variable)
	own := r.settings.PodNamespace
	if variable == settings.EnvClusterScopedNamespaces && slices.Equal(r.settings.ClusterScopedNamespaces, []string{own}) {
		// The variable may be unset, and a list of only the new namespace would shut out an install in the operator's.
		advice = fmt.Sprintf("use the operator's own namespace, %s, or set %s=%s,%s on the operator",
			own, variable, own, namespace)
	}
	return status.Fail(v1alpha1.RolloutManagerReasonInvalidNamespace,
		"metadata.namespace is %q, which may not hold %s; %s; %s", namespace, what, advice, r.settings.WhereToSet(variable))
}

// acquireInstall refuses a RolloutManager whose install belongs to a rival. For any other it starts the watches that
// its plan depends on, and takes back what a restore from a backup has left marked as another cluster's.
func (r *RolloutManagerReconciler) acquireInstall(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, reservation *reservation,
) error {
	reach := render.ReachOf(manager)
	reserved := reservation.addReach(target.ID, reach)
	// A refusal needs no reservation, so a rival that takes long to reconcile does not keep this one from reporting it.
	if err := r.checkRivals(ctx, target, manager, reach); err != nil {
		reservation.dropReaches()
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
