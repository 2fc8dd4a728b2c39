package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// guardLag is how long a deleted guard may still refuse: API servers reload their policies once a second.
const guardLag = 2 * time.Second

var guardRefs = []plan.Ref{render.GuardPolicy, render.GuardBinding}

// protect puts up the guards that a RolloutManager needs. A failure is reported, and holds up nothing.
func (p *pass) protect(ctx context.Context) {
	installsAtHome := p.cluster.id == p.home.id
	errs := []error{p.home.requireGuard(ctx, render.Guard{Installs: installsAtHome, Managers: true})}
	if !installsAtHome {
		errs = append(errs, p.cluster.requireGuard(ctx, render.Guard{Installs: true}))
	}
	p.Protection = &status.Protection{Problem: cmp.Or(errs...)}
	for _, err := range errs {
		// The watches report when an obstacle is gone.
		if _, blocked := errors.AsType[*plan.Obstacle](err); !blocked {
			p.safetyErr = errors.Join(p.safetyErr, err)
		}
	}
}

// protectRefusedHolder covers an install that keeps running although this pass did not get as far as writing to it.
func (p *pass) protectRefusedHolder(ctx context.Context) {
	if p.Protection != nil || p.cluster == nil || p.Manager.DeletionTimestamp != nil {
		return
	}
	if deployment := p.cluster.cache.Get(deploymentRef(p.Manager.InstallNamespace())); deployment != nil && deployment.OwnerUID == p.Manager.UID {
		p.protect(ctx)
	}
}

// requireGuard makes the guard cover at least what is needed. It returns a plan.Obstacle if no retry would help.
func (c *cluster) requireGuard(ctx context.Context, needed render.Guard) error {
	c.shared.Lock()
	defer c.shared.Unlock()
	if err := c.guardUnreadable(); err != nil {
		return err
	}
	// Only settleGuard knows whether others still need the part for installs.
	if err := c.applyGuard(ctx, render.Guard{Installs: needed.Installs || c.guardsInstalls(), Managers: needed.Managers}); err != nil {
		return err
	}
	for _, ref := range guardRefs {
		if object := c.cache.Get(ref); object == nil || !object.Made {
			return &plan.Obstacle{Message: ref.String() + " was not made by this operator; delete it"}
		}
	}
	if needed.Installs && !c.guardsInstalls() {
		return &plan.Obstacle{Message: render.GuardPolicy.String() + " is another operator's, and does not cover installs; start that operator, or delete it"}
	}
	return nil
}

func (c *cluster) guardsInstalls() bool {
	policy := c.cache.Get(render.GuardPolicy)
	return policy != nil && policy.GuardsRollouts
}

// guardsManagers reports whether the guard is from a cluster's own operator. A hub's never covers RolloutManagers.
func (c *cluster) guardsManagers() bool {
	policy := c.cache.Get(render.GuardPolicy)
	return policy != nil && policy.GuardsManagers
}

// guardUnreadable returns why the guard's objects cannot be watched, or nil.
func (c *cluster) guardUnreadable() error {
	for _, ref := range guardRefs {
		switch refusal := c.cache.Refusal(ref); {
		case c.cache.Knows(ref):
		case observed.IsUnserved(refusal):
			return &plan.Obstacle{Message: fmt.Sprintf("the cluster does not serve the kind %s; upgrade it to Kubernetes 1.30 or later", ref.Kind)}
		case apierrors.IsForbidden(refusal) && c.id != c.homeID:
			return &plan.Obstacle{Message: fmt.Sprintf("the kubeconfig's account may not list %s; apply config/remote to the host cluster again", ref)}
		case apierrors.IsForbidden(refusal):
			return &plan.Obstacle{Message: fmt.Sprintf("the operator may not list %s; apply the operator's manifests again", ref)}
		default:
			return &plan.Obstacle{Message: fmt.Sprintf("%s has not been listed yet", ref)}
		}
	}
	return nil
}

// applyGuard writes the guard, or removes it for the zero value. The caller holds c.shared.
func (c *cluster) applyGuard(ctx context.Context, guard render.Guard) error {
	if c.mayReplaceGuard(guard) {
		// The binding is first, because the policy is what tells whose the two are.
		if err := c.reclaim(ctx, []plan.Ref{render.GuardBinding, render.GuardPolicy}, func(*observed.Object) bool { return true }); err != nil {
			return err
		}
	}
	bound := c.cache.Get(render.GuardBinding) != nil
	err := c.applier.Step(ctx, plan.Owner{HomeCluster: c.homeID}, guard.Step(c.homeID))
	if bound && c.cache.Get(render.GuardBinding) == nil {
		c.guardEnds = time.Now().Add(guardLag)
	}
	return err
}

// mayReplaceGuard reports whether a guard that records another cluster gives way to the wanted one.
func (c *cluster) mayReplaceGuard(wanted render.Guard) bool {
	if c.id == c.homeID {
		// A cluster's own operator knows of everything on it. Only a hub's guard is left, while it needs none itself.
		return wanted.Managers || c.guardsManagers()
	}
	// Of several hubs, the last to leave removes the guard, whichever made it.
	return wanted == (render.Guard{}) && !c.guardsManagers()
}

// settleGuard fits the guard of the operator's own cluster to what is left there. It returns how long a guard
// that is gone may still refuse deletions. The caller holds c.shared.
func (c *cluster) settleGuard(ctx context.Context, use sharedUse) (time.Duration, error) {
	// The garbage collector is waiting for these objects, and takes them as soon as the guard goes.
	if err := c.handOverAll(ctx); err != nil {
		return 0, err
	}
	if c.guardUnreadable() != nil || (use.undecided && !use.installed) {
		return 0, nil //nolint:nilerr // Each RolloutManager's status has the cause.
	}
	var guard render.Guard
	if use.installed || use.installsElsewhere {
		hostsForHub := c.runsController(func(deployment *observed.Object) bool { return deployment.Remote })
		guard = render.Guard{Installs: use.installed || hostsForHub, Managers: true}
	}
	err := c.applyGuard(ctx, guard)
	if guard.Managers {
		return 0, err
	}
	return max(0, time.Until(c.guardEnds)), err
}
