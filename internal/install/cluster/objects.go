package cluster

import (
	"context"
	"errors"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// Existing returns the cached objects among refs, in their order.
func (c *Cluster) Existing(refs ...plan.Ref) []*observed.Object {
	var objects []*observed.Object
	for _, ref := range refs {
		if object := c.Cache.Get(ref); object != nil {
			objects = append(objects, object)
		}
	}
	return objects
}

// OwnClusterRoles returns the controller's cluster roles and their bindings, as far as they are this operator's.
func (c *Cluster) OwnClusterRoles() []*observed.Object {
	var own []*observed.Object
	for _, object := range c.Existing(render.ClusterRoleRefs...) {
		if object.IsOurs(c.HomeID) {
			own = append(own, object)
		}
	}
	return own
}

// UnownedController returns a namespace's controller if the garbage collector will not remove it, and otherwise nil.
func (c *Cluster) UnownedController(ctx context.Context, namespace string) (*observed.Object, error) {
	ref := render.DeploymentRef(namespace)
	if cached := c.Cache.Get(ref); cached != nil && cached.Dependent {
		// The cache may show that an owner is gone before it shows that the owner reference went first.
		if err := c.Cache.Refresh(ctx, ref); err != nil {
			return nil, err
		}
	}
	if deployment := c.Cache.Get(ref); deployment != nil && !deployment.Dependent && !deployment.Deleting {
		return deployment, nil
	}
	return nil, nil
}

// GuardsManagers reports whether the guard is from the cluster's own operator. A hub's never covers RolloutManagers.
func (c *Cluster) GuardsManagers() bool {
	policy := c.Cache.Get(render.GuardPolicy)
	return policy != nil && policy.GuardsManagers
}

// Rehome makes this operator's those of the objects that record another cluster's operator, and that match.
func (c *Cluster) Rehome(ctx context.Context, refs []plan.Ref, match func(*observed.Object) bool) error {
	for _, object := range c.Existing(refs...) {
		if !object.Made || object.IsOurs(c.HomeID) || !match(object) {
			continue
		}
		if err := c.Applier.SetHomeCluster(ctx, object, c.HomeID); err != nil {
			return err
		}
	}
	return nil
}

// HandOver frees those of the objects that have gained a user's data from their RolloutManager, so that the garbage
// collector leaves them.
func (c *Cluster) HandOver(ctx context.Context, objects []*observed.Object) error {
	var errs []error
	for _, object := range objects {
		if object.AwaitsHandover() {
			spared := plan.Object{Ref: object.Ref, Policy: plan.Spared}
			errs = append(errs, c.Applier.Object(ctx, plan.Owner{HomeCluster: c.HomeID}, spared))
		}
	}
	return errors.Join(errs...)
}
