package controllers

import (
	"cmp"
	"context"
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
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
	err := cmp.Or(checkForeignBinding(target, manager), checkOrphan(ctx, target, manager))
	return cmp.Or(err, render.CheckUserPlugins(manager, r.settings, current.facts))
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
func checkForeignBinding(target *cluster.Cluster, manager *v1alpha1.RolloutManager) error {
	binding := target.Cache.Get(render.BindingRef(render.Name))
	if manager.Spec.NamespaceScoped || binding == nil || binding.Made {
		return nil
	}
	advice := "first adopt that one with a RolloutManager there"
	if slices.Contains(binding.SubjectNamespaces, manager.InstallNamespace()) {
		advice = "first move that one's account to a binding of its own"
	}
	for _, namespace := range binding.SubjectNamespaces {
		if namespace != manager.InstallNamespace() && len(foreignControllers(target, namespace)) > 0 {
			return conflict("%s belongs to an Argo Rollouts in the namespace %q, and spec.adopt takes over only one in this "+
				"namespace; %s", binding.Ref, namespace, advice)
		}
	}
	return nil
}

// checkOrphan keeps a tenant from taking an orphaned cluster-wide controller away from the other namespaces.
func checkOrphan(ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager) error {
	namespace := manager.InstallNamespace()
	if !manager.Spec.NamespaceScoped || !target.IsBound(namespace) || holdsController(target, manager) {
		return nil
	}
	orphan, err := target.UnownedController(ctx, namespace)
	if orphan == nil || !orphan.Made || orphan.Deployment.Namespaced {
		return err
	}
	return conflict("spec.namespaceScoped is true, but %s serves every namespace and has no RolloutManager here; "+
		"set that to false to take it over", orphan.Ref)
}
