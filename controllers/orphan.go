package controllers

import (
	"context"
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// applyDeletionPolicy takes the owner references off a local install that is to be orphaned. Doing that ahead of the
// deletion needs no finalizer, which would hold up a namespace while the operator is down.
func (p *pass) applyDeletionPolicy(ctx context.Context) error {
	p.Manager.Status.DeletionPolicy = ""
	if p.Manager.Spec.DeletionPolicy != v1alpha1.DeletionPolicyOrphan || p.Manager.Spec.HostCluster != nil {
		return nil
	}
	owner := plan.Owner{UID: p.Manager.UID, HomeCluster: p.home.id}
	for _, ref := range installRefs(p.Manager.Namespace) {
		if object := p.home.cache.Get(ref); object != nil && object.Dependent && object.OwnerUID == owner.UID {
			if err := p.home.applier.Orphan(ctx, ref, owner, client.ObjectKeyFromObject(p.Manager)); err != nil {
				return err
			}
		}
	}
	p.Manager.Status.DeletionPolicy = v1alpha1.DeletionPolicyOrphan
	return nil
}

// confirmOwner reads a local RolloutManager past the cache, which may not show its deletion yet.
func (c *cluster) confirmOwner(ctx context.Context, manager *v1alpha1.RolloutManager) error {
	current := &storedManager{}
	if err := c.reader.Get(ctx, client.ObjectKeyFromObject(manager), current); err != nil {
		return err
	}
	if current.UID != manager.UID || current.DeletionTimestamp != nil {
		return errors.New("the RolloutManager is being deleted")
	}
	return nil
}

// runsController reports whether an operator's controller that matches is on the cluster, in any namespace.
func (c *cluster) runsController(match func(deployment *observed.Object) bool) bool {
	return len(c.cache.Select(plan.Deployment, render.Name, func(deployment *observed.Object) bool {
		return deployment.Made && !deployment.Deleting && match(deployment)
	})) > 0
}

// unownedController returns a namespace's controller if the garbage collector will not remove it, and otherwise nil.
func (c *cluster) unownedController(ctx context.Context, namespace string) (*observed.Object, error) {
	ref := deploymentRef(namespace)
	if cached := c.cache.Get(ref); cached != nil && cached.Dependent {
		// The cache may show that an owner is gone before it shows that the owner reference went first.
		if err := c.cache.Refresh(ctx, ref); err != nil {
			return nil, err
		}
	}
	if deployment := c.cache.Get(ref); deployment != nil && !deployment.Dependent && !deployment.Deleting {
		return deployment, nil
	}
	return nil, nil
}

// removeUnusedRoles deletes the cluster roles and bindings whose RolloutManager is gone, along with its controller.
func (r *RolloutManagerReconciler) removeUnusedRoles(ctx context.Context, managers []*storedManager) error {
	for _, role := range r.home.ownClusterRoles() {
		if role.OwnerUID == "" || role.Remote || slices.ContainsFunc(managers, hasUID(role.OwnerUID)) {
			continue
		}
		used, err := r.isUsed(ctx, role)
		if err == nil && !used {
			gone := plan.Owner{UID: role.OwnerUID, HomeCluster: r.home.id}
			err = r.home.applier.Object(ctx, gone, plan.Object{Ref: role.Ref, Policy: plan.Absent})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *RolloutManagerReconciler) isUsed(ctx context.Context, role *observed.Object) (bool, error) {
	namespace, _, _ := strings.Cut(role.Owner, "/")
	controller, err := r.home.unownedController(ctx, namespace)
	// The install was orphaned, or Helm has since installed over it, or its adoption was given up halfway.
	if err != nil || (controller != nil && (controller.Made || role.InRelease || role.Adopted)) {
		return true, err
	}
	// A cache that is behind must not cost a controller its rights.
	owner, err := recordedOwner(ctx, r.apiReader, role)
	return owner != nil, err
}
