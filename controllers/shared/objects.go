package shared

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// applyCRDs creates the CRDs that are missing, and gives ours the fields that they lack. None is ever deleted.
func applyCRDs(ctx context.Context, c *cluster.Cluster, wanted demand) error {
	if wanted.writer == nil {
		return nil
	}
	owner := render.SharedOwner(wanted.writer, c.HomeID)
	owner.Adopt = wanted.adopts
	for _, ref := range render.CRDRefs {
		if c.Cache.Get(ref) != nil {
			continue
		}
		// A parsed CRD takes megabytes, so each is written before the next is loaded.
		definition, err := render.CRD(ref.Name, c.HomeID)
		if err == nil {
			err = c.Applier.Object(ctx, owner, definition)
		}
		if err != nil {
			return err
		}
	}
	return c.Applier.Step(ctx, owner, awaited(render.CRDRefs))
}

func reconcileAggregateRoles(ctx context.Context, c *cluster.Cluster, wanted demand) error {
	isOrphan := func(deployment *observed.Object) bool { return !deployment.Dependent && !deployment.Remote }
	switch {
	case wanted.writer != nil:
		roles := render.AggregateRoles(wanted.writer, c.HomeID)
		if anotherLabelsRoles(c, wanted.writer.UID) {
			// Repairing them would take off the labels that the other writer puts on, so only the missing are made.
			roles = slices.DeleteFunc(roles, func(role plan.Object) bool { return c.Cache.Get(role.Ref) != nil })
		}
		return c.Applier.Step(ctx, render.SharedOwner(wanted.writer, c.HomeID), plan.Step{Objects: roles})
	case wanted.installs, wanted.undecided:
		// A holder that is refused or suspended keeps its install as it is, and these roles with it.
		return nil
	case runsController(c, isOrphan):
		// People who promote the Rollouts of an orphaned controller have their rights from these roles.
		return nil
	}
	var unused plan.Step
	for _, role := range c.Existing(render.AggregateRoleRefs...) {
		// One that Helm has taken over serves its release.
		if !role.InRelease {
			unused.Objects = append(unused.Objects, plan.Object{Ref: role.Ref, Policy: plan.Absent})
		}
	}
	return c.Applier.Step(ctx, plan.Owner{HomeCluster: c.HomeID}, unused)
}

// removeUnusedRoles deletes the cluster roles and bindings whose RolloutManager is gone, along with its controller.
// Those on a host cluster go with the finalizer instead.
func (r *Reconciler) removeUnusedRoles(ctx context.Context, c *cluster.Cluster) error {
	if !c.IsHome() {
		return nil
	}
	for _, role := range c.OwnClusterRoles() {
		if role.OwnerUID == "" || role.Remote {
			continue
		}
		used, err := r.isUsed(ctx, c, role)
		if err == nil && !used {
			gone := plan.Owner{UID: role.OwnerUID, HomeCluster: c.HomeID}
			err = c.Applier.Object(ctx, gone, plan.Object{Ref: role.Ref, Policy: plan.Absent})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Reconciler) isUsed(ctx context.Context, home *cluster.Cluster, role *observed.Object) (bool, error) {
	key, annotated := role.OwnerKey()
	if !annotated {
		return true, nil
	}
	if owner, err := r.Managers.Get(ctx, key); err == nil && owner.UID == role.OwnerUID {
		return true, nil
	}
	for _, namespace := range append(home.BoundNamespaces(), key.Namespace) {
		if runs, err := r.runsClusterWide(ctx, home, namespace, role); runs || err != nil {
			return true, err
		}
	}
	// A cache that is behind must not cost a controller its rights.
	owner, err := r.Managers.GetUncached(ctx, key)
	return err == nil && owner.UID == role.OwnerUID, client.IgnoreNotFound(err)
}

// runsClusterWide reports whether a namespace has a controller that needs a role whose recorded owner is gone.
func (r *Reconciler) runsClusterWide(
	ctx context.Context, home *cluster.Cluster, namespace string, role *observed.Object,
) (bool, error) {
	if !slices.ContainsFunc(home.ControllerTemplates(namespace), func(t observed.Template) bool { return !t.Namespaced }) {
		return false, nil
	}
	// Another RolloutManager shares the role, and has yet to record itself.
	if home.IsBound(namespace) && !r.isLeftOver(ctx, home, render.DeploymentRef(namespace)) {
		return true, nil
	}
	// The install was orphaned, or Helm has since installed over it, or its adoption was given up halfway.
	controller, err := home.UnownedController(ctx, namespace)
	return controller != nil && (controller.Made || role.InRelease || role.Adopted), err
}

func awaited(refs []plan.Ref) plan.Step {
	var step plan.Step
	for _, ref := range refs {
		step.Objects = append(step.Objects, plan.Object{Ref: ref, Policy: plan.Awaited})
	}
	return step
}
