package controllers

import (
	"cmp"
	"context"
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// foreignDeployments is the one watch that is not by name: a Helm release can have any.
var foreignDeployments = observed.Watch{Kind: plan.Deployment, Labels: plan.LabelPartOf + "=" + render.Name + ",!" + plan.LabelManaged}

// predecessors returns the controllers in a namespace that something else installed under another name.
func (c *cluster) predecessors(namespace string) []*observed.Object {
	found := slices.DeleteFunc(c.cache.List(foreignDeployments, namespace), func(deployment *observed.Object) bool {
		return deployment.Name == render.Name || deployment.Deleting || deployment.Deployment.Image == ""
	})
	slices.SortFunc(found, func(a, b *observed.Object) int { return cmp.Compare(a.Name, b.Name) })
	return found
}

// foreignControllers also includes the one that has our name.
func (c *cluster) foreignControllers(namespace string) []*observed.Object {
	found := c.predecessors(namespace)
	if named := c.cache.Get(deploymentRef(namespace)); named != nil && !named.Made && named.Deployment.Image != "" {
		found = slices.Insert(found, 0, named)
	}
	return found
}

// checkForeignControllers refuses to start a second controller beside one that will not make way.
func (c *cluster) checkForeignControllers(ctx context.Context, manager *v1alpha1.RolloutManager) error {
	for _, theirs := range c.foreignControllers(manager.InstallNamespace()) {
		if !manager.Spec.Adopt {
			return status.Fail(v1alpha1.RolloutManagerReasonConflict,
				"%s runs an Argo Rollouts that this operator did not install; set spec.adopt to true to take it over, or uninstall it", theirs.Ref)
		}
		if why := render.ObstacleToAdopting(&manager.Spec, theirs.Deployment.Args); why != "" {
			return status.Fail(v1alpha1.RolloutManagerReasonConflict, "%s cannot be adopted yet: %s", theirs.Ref, why)
		}
	}
	return cmp.Or(c.checkForeignBinding(manager), c.checkUnheldBinding(ctx, manager))
}

// checkForeignBinding keeps an adoption from taking the rights of a controller in another namespace.
// That one has a Lease of its own, and would not be replaced.
func (c *cluster) checkForeignBinding(manager *v1alpha1.RolloutManager) error {
	binding := c.cache.Get(plan.Ref{Kind: plan.ClusterRoleBinding, Name: render.Name})
	if manager.Spec.NamespaceScoped || binding == nil || binding.Made || binding.SubjectNamespace == manager.InstallNamespace() ||
		len(c.foreignControllers(binding.SubjectNamespace)) == 0 {
		return nil
	}
	return status.Fail(v1alpha1.RolloutManagerReasonConflict,
		"%s belongs to an Argo Rollouts in the namespace %q, and spec.adopt takes over only one in this namespace; "+
			"create the RolloutManager there, or uninstall that one with its binding", binding.Ref, binding.SubjectNamespace)
}

// inheritedLastGood stands for a predecessor that is serving: its pods read the same plugin ConfigMap.
func (c *cluster) inheritedLastGood(namespace string) *v1alpha1.LastGood {
	for _, theirs := range c.predecessors(namespace) {
		if theirs.Deployment.Ready > 0 {
			return &v1alpha1.LastGood{Image: theirs.Deployment.Image, Plugins: c.livePlugins(namespace)}
		}
	}
	return nil
}

// retirePredecessors deletes the adopted controllers of other names, once ours can take the Lease from them.
func (p *pass) retirePredecessors(ctx context.Context) error {
	ours := p.cluster.controllerOf(p.Manager).Deployment
	ready := ours != nil && ours.Observed && ours.Available > 0 && p.Manager.Status.Rollback == nil
	for _, theirs := range p.cluster.predecessors(p.Manager.InstallNamespace()) {
		step := status.Step{Name: render.StepAdoption, Written: true, Waiting: "waiting for a ready pod before deleting " + theirs.String()}
		if ready && p.Manager.Spec.Adopt {
			step = outcome(p.Manager, render.StepAdoption, p.cluster.applierFor(p.Manager).Retire(ctx, theirs))
		}
		if !step.Done() {
			p.Steps = append(p.Steps, step)
			break
		}
	}
	return nil
}
