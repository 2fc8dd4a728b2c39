package shared

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
)

// demand says who needs the shared objects of one cluster.
type demand struct {
	// writer is an accepted RolloutManager on whose behalf they are written. It is nil if all are suspended or refused.
	writer *v1alpha1.RolloutManager
	// adopts says that one which could be the writer is cluster-scoped and has spec.adopt.
	adopts bool
	// installs says that some RolloutManager has an install here, even if its spec is refused now.
	installs bool
	// undecided says that one may be about to get an install, so nothing is removed yet.
	undecided bool
	// installsElsewhere says that one has an install on a host cluster. It is set only for the home cluster.
	installsElsewhere bool
	// released lists the deleted RolloutManagers that need nothing any more, and whose finalizer waits to hear so.
	released []types.UID
}

func (d demand) isNone() bool {
	return !d.installs && !d.undecided && !d.installsElsewhere
}

func (r *Reconciler) demandOn(ctx context.Context, c *cluster.Cluster) (demand, error) {
	if c.IsHome() {
		managers, err := r.Managers.List(ctx, "")
		return demandAtHome(c, managers), err
	}
	managers, err := r.Managers.ListPinnedTo(ctx, c.ID)
	return demandOnHost(c, managers), err
}

func demandAtHome(home *cluster.Cluster, managers []*stored.RolloutManager) demand {
	var d demand
	for _, manager := range managers {
		switch {
		case manager.IsRemote() && (isUninstalled(manager) || isOrphaned(manager)):
			d.released = append(d.released, manager.UID)
		case manager.IsRemote() && manager.HasFinalizer():
			d.installsElsewhere = true
			d.installs = d.installs || manager.Status.ClusterID == home.ID
		case manager.IsRemote():
			// Without the finalizer it has written nothing yet.
		case manager.IsAccepted():
			d.installs = true
			d.offerWriter(home, manager)
		default:
			d.installs = d.installs || ownsObjects(home, manager)
			mayBeAccepted := manager.DeletionTimestamp == nil && (!manager.StatusIsCurrent() || awaitsRival(manager))
			d.undecided = d.undecided || mayBeAccepted
		}
	}
	slices.Sort(d.released)
	return d
}

// demandOnHost takes every RolloutManager that installs on the cluster, through whichever kubeconfig. One kubeconfig's
// rights are never used on behalf of a RolloutManager that has another.
func demandOnHost(host *cluster.Cluster, managers []*stored.RolloutManager) demand {
	var d demand
	users := host.Users("")
	for _, manager := range managers {
		isUser := slices.Contains(users, client.ObjectKeyFromObject(manager))
		switch {
		case isUser && isUninstalled(manager):
			d.released = append(d.released, manager.UID)
		case manager.DeletionTimestamp != nil || !manager.HasFinalizer():
			// It is on its way out, or has written nothing yet.
		case !isUser:
			d.undecided = true
		default:
			d.installs = true
			d.offerWriter(host, manager)
		}
	}
	// A host cluster may have an operator of its own, or other hubs, so only the last uninstall removes anything there.
	d.undecided = d.undecided || len(d.released) == 0 || host.ID == host.HomeID ||
		runsController(host, func(*observed.Object) bool { return true })
	slices.Sort(d.released)
	return d
}

// offerWriter prefers the cluster-scoped RolloutManager whose additionalMetadata goes on the aggregate roles.
func (d *demand) offerWriter(c *cluster.Cluster, candidate *stored.RolloutManager) {
	if !candidate.IsAccepted() || (d.writer != nil && candidate.Status.Scope != v1alpha1.ScopeCluster) {
		return
	}
	manager, err := candidate.Decode()
	if err != nil || manager.Spec.Suspend {
		return
	}
	d.adopts = d.adopts || render.SharedOwner(manager, c.HomeID).Adopt
	if d.writer == nil || !anotherLabelsRoles(c, manager.UID) {
		d.writer = manager
	}
}

// awaitsRival reports whether a RolloutManager takes over by itself when the one that holds its install goes.
func awaitsRival(manager *stored.RolloutManager) bool {
	return manager.IsRefusedFor(
		v1alpha1.RolloutManagerReasonMultipleClusterScopedRolloutManager,
		v1alpha1.RolloutManagerReasonMultipleNamespaceScopedRolloutManager,
	)
}

func ownsObjects(home *cluster.Cluster, manager *stored.RolloutManager) bool {
	objects := home.Existing(render.InstallRefs(manager.Namespace)...)
	return slices.ContainsFunc(objects, func(object *observed.Object) bool { return object.OwnerUID == manager.UID })
}

// isUninstalled goes by the steps, which are those of the uninstall once the status has seen the deletion: that raises
// the generation.
func isUninstalled(manager *stored.RolloutManager) bool {
	unfinished := func(step v1alpha1.StepStatus) bool { return step.State != v1alpha1.StepDone }
	return manager.DeletionTimestamp != nil && manager.HasFinalizer() && manager.StatusIsCurrent() &&
		len(manager.Status.Steps) > 0 && !slices.ContainsFunc(manager.Status.Steps, unfinished)
}

// isOrphaned leaves out kubectl delete --cascade=orphan, because only the guard keeps the record of that.
func isOrphaned(manager *stored.RolloutManager) bool {
	if manager.DeletionTimestamp == nil || !manager.HasFinalizer() ||
		slices.Contains(manager.Finalizers, metav1.FinalizerOrphanDependents) {
		return false
	}
	decoded, _ := manager.Decode()
	return decoded.Spec.DeletionPolicy == v1alpha1.DeletionPolicyOrphan
}

// runsController reports whether a controller that some operator made, and that matches, is in any namespace.
func runsController(c *cluster.Cluster, match func(deployment *observed.Object) bool) bool {
	return len(c.Cache.Named(plan.Deployment, render.Name, func(deployment *observed.Object) bool {
		return deployment.Made && !deployment.Deleting && match(deployment)
	})) > 0
}
