package shared

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// policyReloadTime is how long a deleted guard may still refuse: API servers reload their policies once a second.
const policyReloadTime = 2 * time.Second

// guardRefs has the binding first, because the policy is what tells whose the two are.
var guardRefs = []plan.Ref{render.GuardBinding, render.GuardPolicy}

// reconcileGuard makes the guard cover what the cluster has to lose, and removes it when that is nothing.
func (r *Reconciler) reconcileGuard(ctx context.Context, c *cluster.Cluster, wanted demand) error {
	var handOverErr error
	if c.IsHome() {
		// The garbage collector waits for the data whose RolloutManager is gone, and takes it as soon as the guard goes.
		handOverErr = c.HandOver(ctx, dataAwaitingHandover(c))
	}
	guard := guardFor(c, wanted)
	isRemoval := guard == render.Guard{}
	// The statuses say why a guard cannot be watched. A kubeconfig that leads home leaves it to the home connection.
	isOutOfReach := checkGuardWatches(c) != nil || (!c.IsHome() && c.ID == c.HomeID)
	if isOutOfReach || (isRemoval && (wanted.undecided || handOverErr != nil)) {
		return handOverErr
	}

	if mayReplaceGuard(c, guard) {
		if err := c.Rehome(ctx, guardRefs, func(*observed.Object) bool { return true }); err != nil {
			return err
		}
	}
	wasBound := c.Cache.Get(render.GuardBinding) != nil
	owner := plan.Owner{HomeCluster: c.HomeID}
	if wanted.writer != nil {
		owner = render.SharedOwner(wanted.writer, c.HomeID)
	}
	err := c.Applier.Step(ctx, owner, guard.Step(c.HomeID))
	if c.IsHome() && wasBound && c.Cache.Get(render.GuardBinding) == nil {
		r.guardRemoved = time.Now()
	}
	return errors.Join(err, handOverErr)
}

func guardFor(c *cluster.Cluster, wanted demand) render.Guard {
	if !c.IsHome() {
		return render.Guard{Installs: wanted.installs}
	}
	if !wanted.installs && !wanted.installsElsewhere {
		return render.Guard{}
	}
	hostsForHub := func(deployment *observed.Object) bool { return deployment.Remote }
	installs := wanted.installs || (wanted.undecided && guardsInstalls(c)) || runsController(c, hostsForHub)
	return render.Guard{Installs: installs, Managers: true}
}

// guardLag returns how much longer a guard that was removed from the home cluster may refuse deletions.
func (r *Reconciler) guardLag(c *cluster.Cluster) time.Duration {
	if !c.IsHome() {
		return 0
	}
	return policyReloadTime - time.Since(r.guardRemoved)
}

// mayReplaceGuard reports whether a guard that records another cluster gives way to the wanted one.
func mayReplaceGuard(c *cluster.Cluster, wanted render.Guard) bool {
	if c.IsHome() {
		// A cluster's own operator knows of everything on it. It leaves only a hub's guard, while it needs none itself.
		return wanted.Managers || c.GuardsManagers()
	}
	// Of several hubs, the last to leave removes the guard, whichever made it.
	return wanted == render.Guard{} && !c.GuardsManagers()
}

func guardsInstalls(c *cluster.Cluster) bool {
	policy := c.Cache.Get(render.GuardPolicy)
	return policy != nil && policy.GuardsRollouts
}

func dataAwaitingHandover(c *cluster.Cluster) []*observed.Object {
	var objects []*observed.Object
	for _, kind := range []plan.Kind{plan.Secret, plan.ConfigMap} {
		for _, name := range render.Names[kind] {
			objects = append(objects, c.Cache.Named(kind, name, (*observed.Object).AwaitsHandover)...)
		}
	}
	return objects
}

// checkGuardWatches returns why the guard's objects cannot be watched, or nil.
func checkGuardWatches(c *cluster.Cluster) error {
	for _, ref := range slices.Backward(guardRefs) {
		err := c.Cache.CheckRef(ref)
		switch {
		case apierrors.IsNotFound(err):
			return fmt.Errorf("the cluster does not serve the kind %s; upgrade it to Kubernetes 1.30 or later", ref.Kind)
		case apierrors.IsForbidden(err) && c.IsHome():
			return fmt.Errorf("the operator may not list %s; %s", ref, c.HowToGrantRights())
		case apierrors.IsForbidden(err):
			return fmt.Errorf("the kubeconfig's account may not list %s; %s", ref, c.HowToGrantRights())
		case err != nil:
			return fmt.Errorf("%s has not been listed yet", ref)
		}
	}
	return nil
}
