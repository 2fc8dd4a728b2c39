package controllers

import (
	"context"
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// checkForeignInstalls refuses a spec that would harm an Argo Rollouts, or a setting, that is not the operator's.
func (r *RolloutManagerReconciler) checkForeignInstalls(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, current install,
) error {
	for _, theirs := range foreignControllers(target, manager.InstallNamespace()) {
		if !manager.Spec.Adopt {
			return conflict("%s runs an Argo Rollouts that this operator did not install; "+
				"set spec.adopt to true to take it over, or uninstall it", theirs.Ref)
		}
		if why := render.ObstacleToAdopting(&manager.Spec, theirs.Deployment.Args); why != "" {
			return conflict("%s cannot be adopted yet: %s", theirs.Ref, why)
		}
	}
	if binding := target.Cache.Get(plan.Ref{Kind: plan.ClusterRoleBinding, Name: render.Name}); binding != nil {
		if err := checkForeignBinding(target, manager, binding); err != nil {
			return err
		}
		if err := checkUnheldBinding(ctx, target, manager, binding); err != nil {
			return err
		}
	}
	return render.CheckUserPlugins(manager, r.settings, current.facts)
}

func conflict(format string, args ...any) error {
	return status.Fail(v1alpha1.RolloutManagerReasonConflict, format, args...)
}

// predecessors returns the controllers in a namespace that another tool installed under a name other than ours.
func predecessors(target *cluster.Cluster, namespace string) []*observed.Object {
	deployments := target.Cache.List(cluster.ForeignDeployments, namespace)
	return slices.DeleteFunc(deployments, func(deployment *observed.Object) bool {
		return deployment.Name == render.Name || deployment.Deleting || deployment.Deployment.Image == ""
	})
}

// foreignControllers also includes the one that has our name.
func foreignControllers(target *cluster.Cluster, namespace string) []*observed.Object {
	found := predecessors(target, namespace)
	named := target.Cache.Get(render.DeploymentRef(namespace))
	if named != nil && !named.Made && named.Deployment.Image != "" {
		return slices.Insert(found, 0, named)
	}
	return found
}

// checkForeignBinding keeps an adoption from taking the rights of a controller in another namespace. That one has a
// Lease of its own, and would not be replaced.
func checkForeignBinding(target *cluster.Cluster, manager *v1alpha1.RolloutManager, binding *observed.Object) error {
	if manager.Spec.NamespaceScoped || binding.Made || binding.SubjectNamespace == manager.InstallNamespace() ||
		len(foreignControllers(target, binding.SubjectNamespace)) == 0 {
		return nil
	}
	return conflict("%s belongs to an Argo Rollouts in the namespace %q, and spec.adopt takes over only one in this "+
		"namespace; create the RolloutManager there, or uninstall that one with its binding",
		binding.Ref, binding.SubjectNamespace)
}

// checkUnheldBinding protects a cluster-wide controller that runs without a RolloutManager of ours: an orphan, or one
// of a host cluster's own v0.0.x operator.
func checkUnheldBinding(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, binding *observed.Object,
) error {
	if !binding.IsOurs(target.HomeID) || binding.OwnerUID == manager.UID ||
		target.Cache.Get(render.DeploymentRef(binding.SubjectNamespace)) == nil {
		return nil
	}
	sameNamespace := binding.SubjectNamespace == manager.InstallNamespace()
	takesWholeInstall := sameNamespace && !manager.Spec.NamespaceScoped
	leavesItAlone := !sameNamespace && manager.Spec.NamespaceScoped
	if takesWholeInstall || leavesItAlone {
		return nil
	}
	if ofHostsOperator := target.ID != target.HomeID && binding.HomeCluster == ""; !ofHostsOperator {
		orphan, err := target.UnownedController(ctx, binding.SubjectNamespace)
		if orphan == nil || !orphan.Made || orphan.OwnerUID == manager.UID {
			return err
		}
	}
	return conflict("%s belongs to a cluster-scoped Argo Rollouts in the namespace %q that no RolloutManager here holds; "+
		"take it over with a cluster-scoped one for that namespace, or uninstall it", binding.Ref, binding.SubjectNamespace)
}
