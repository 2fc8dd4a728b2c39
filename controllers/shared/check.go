package shared

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/apply"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
)

// The functions in this file are for the reconcile of an install. They read the cache and the last published result,
// and send no request. An apply.PendingError says that this reconciler has yet to make a write.

// CheckObjects returns what is wrong with the CRDs and with the aggregate roles, as one RolloutManager needs them.
func CheckObjects(c *cluster.Cluster, manager *v1alpha1.RolloutManager) (definitions, roles error) {
	// Any aggregate roles will do for one that adds nothing to them.
	wantedRoles := awaited(render.AggregateRoleRefs)
	if !manager.Spec.NamespaceScoped && !anotherLabelsRoles(c, manager.UID) {
		wantedRoles.Objects = render.AggregateRoles(manager, c.HomeID)
	}
	check := func(name string, step plan.Step) error {
		err := c.Applier.Check(render.SharedOwner(manager, c.HomeID), step)
		if err == nil || manager.Spec.Suspend {
			return err
		}
		return cmp.Or(c.SharedResult().Errors[name], err)
	}
	return check(render.StepCRDs, awaited(render.CRDRefs)), check(render.StepAggregateRoles, wantedRoles)
}

// anotherLabelsRoles reports whether the aggregate roles get their additionalMetadata from another RolloutManager: the
// one that the cluster roles record.
func anotherLabelsRoles(c *cluster.Cluster, manager types.UID) bool {
	binding := c.Cache.Get(render.BindingRef(render.Name))
	return binding != nil && binding.IsOurs(c.HomeID) && binding.OwnerUID != "" && binding.OwnerUID != manager
}

// CheckGuard returns nil if guards protect both the RolloutManagers at home and the install on target.
func CheckGuard(home, target *cluster.Cluster) error {
	if target.ID == home.ID {
		return checkGuard(home, render.Guard{Installs: true, Managers: true})
	}
	return cmp.Or(checkGuard(home, render.Guard{Managers: true}), checkGuard(target, render.Guard{Installs: true}))
}

func checkGuard(c *cluster.Cluster, needed render.Guard) error {
	if err := checkGuardWatches(c); err != nil {
		return err
	}
	objects := c.Existing(render.GuardPolicy, render.GuardBinding)
	for _, object := range objects {
		if !object.Made {
			return fmt.Errorf("%s was not made by this operator; delete it", object.Ref)
		}
	}
	policy := c.Cache.Get(render.GuardPolicy)
	covers := policy != nil && (policy.GuardsRollouts || !needed.Installs) && (policy.GuardsManagers || !needed.Managers)
	switch {
	case covers && len(objects) == len(guardRefs):
		return nil
	case !covers && policy != nil && !c.IsHome() && !policy.IsOurs(c.HomeID):
		return fmt.Errorf("%s is another operator's, and does not cover installs; start that operator, or delete it",
			policy.Ref)
	default:
		return cmp.Or[error](c.SharedResult().Errors[render.StepGuard], &apply.PendingError{Ref: render.GuardPolicy})
	}
}

// isSatisfied reports whether a RolloutManager's status says that it is accepted, and has the shared objects.
func isSatisfied(manager *stored.RolloutManager) bool {
	sharedSteps := []string{render.StepCRDs, render.StepAggregateRoles, render.StepGuard}
	return manager.IsAccepted() && !slices.ContainsFunc(manager.Status.Steps, func(step v1alpha1.StepStatus) bool {
		return step.State != v1alpha1.StepDone && slices.Contains(sharedSteps, step.Name)
	})
}

// HasReleased reports whether this reconciler has dealt with the deletion of a RolloutManager on a cluster.
func HasReleased(c *cluster.Cluster, manager *v1alpha1.RolloutManager) bool {
	return slices.Contains(c.SharedResult().Released, manager.UID)
}
