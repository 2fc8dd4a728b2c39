package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// rival is what keeps a RolloutManager from having its controller.
type rival struct {
	plan.Reach
	// manager is nil for a controller that no RolloutManager here holds.
	manager *stored.RolloutManager
}

// checkRivals refuses a RolloutManager whose namespace has another's install, or whose controller would serve the same
// Rollouts as another. What runs goes first, then what has been begun, and then the oldest.
func (r *RolloutManagerReconciler) checkRivals(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, wanted plan.Reach,
) error {
	found, err := r.runningRival(ctx, target, manager, wanted)
	if err == nil && found == nil && !runsAs(target, manager, wanted) {
		found, err = r.rivalInLine(ctx, target, manager, wanted)
	}
	if err != nil || found == nil {
		return err
	}
	return found.refusalOf(manager, wanted)
}

// runsAs reports whether a RolloutManager's Deployment has a reach already.
func runsAs(target *cluster.Cluster, manager *v1alpha1.RolloutManager, reach plan.Reach) bool {
	deployment := target.Cache.Get(render.DeploymentRef(reach.Namespace))
	return deployment != nil && deployment.OwnerUID == manager.UID && deployment.Deployment.Reach(reach.Namespace) == reach
}

// runningRival returns the other holder of the namespace, or a controller elsewhere that competes, or nil.
func (r *RolloutManagerReconciler) runningRival(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, wanted plan.Reach,
) (*rival, error) {
	holder, err := r.holderOf(ctx, target, wanted.Namespace)
	if holder != nil && holder.UID != manager.UID {
		return &rival{plan.Reach{Namespace: wanted.Namespace}, holder}, nil
	}
	// A tenant that edits its own Deployment must not stop the repairs of a cluster-wide install.
	isMissing := holder != nil && target.Cache.Get(render.DeploymentRef(wanted.Namespace)) == nil &&
		r.managers.Latest(ctx, holder).IsAccepted()
	if err != nil || (wanted.ClusterWide && (isMissing || runsAs(target, manager, wanted))) {
		return nil, err
	}
	namespaces, err := r.namespacesInReach(ctx, target, wanted)
	if err != nil {
		return nil, err
	}
	for _, namespace := range namespaces {
		other, err := r.occupantOf(ctx, target, namespace)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(other.reaches, wanted.Competes); i >= 0 {
			return &rival{other.reaches[i], other.holder}, nil
		}
	}
	return nil, nil
}

// rivalInLine returns a RolloutManager that competes, has no controller yet, and is to get one first.
func (r *RolloutManagerReconciler) rivalInLine(
	ctx context.Context, target *cluster.Cluster, asking *v1alpha1.RolloutManager, wanted plan.Reach,
) (*rival, error) {
	candidates, err := r.possibleRivals(ctx, target.ID, wanted)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(candidates, func(a, b *stored.RolloutManager) int { return byAge(a, b) })
	for _, candidate := range candidates {
		usesKubeconfig := candidate.IsRemote() || asking.Spec.HostCluster != nil
		deployment := target.Cache.Get(render.DeploymentRef(candidate.InstallNamespace()))
		if candidate.UID == asking.UID || candidate.DeletionTimestamp != nil ||
			(!usesKubeconfig && deployment != nil && deployment.OwnerUID == candidate.UID) {
			continue
		}
		candidate = r.managers.Latest(ctx, candidate)
		other, refusal := r.admit(candidate)
		if refusal != nil {
			continue
		}
		reach := render.ReachOf(other)
		if !reach.Competes(wanted) {
			continue
		}
		if first, err := r.goesFirst(ctx, target, candidate, other, reach, asking); first || err != nil {
			return &rival{reach, candidate}, err
		}
	}
	return nil, nil
}

// goesFirst is for two RolloutManagers that compete, and of which neither has the controller that it asks for.
func (r *RolloutManagerReconciler) goesFirst(
	ctx context.Context, target *cluster.Cluster, latest *stored.RolloutManager, other *v1alpha1.RolloutManager,
	reach plan.Reach, asking *v1alpha1.RolloutManager,
) (bool, error) {
	if blocker, err := r.runningRival(ctx, target, other, reach); blocker != nil || err != nil {
		return false, err
	}
	switch {
	case latest.IsAccepted():
		// If it wrote through another connection, the cache of this one may have yet to see that.
		return true, nil
	case len(ownObjects(target, other)) > 0 && !latest.IsRefused():
		return true, nil
	default:
		return len(ownObjects(target, asking)) == 0 && !isUnfit(latest) && byAge(other, asking) < 0, nil
	}
}

// isUnfit reports whether a RolloutManager was refused for a fault of its own, and so lets a younger rival go first.
// Some of these faults show only in its own reconcile, such as a value that the API server rejects.
func isUnfit(manager *stored.RolloutManager) bool {
	return manager.IsRefusedFor(
		v1alpha1.RolloutManagerReasonInvalidSpec,
		v1alpha1.RolloutManagerReasonConflict,
		v1alpha1.RolloutManagerReasonInvalidKubeconfig,
		v1alpha1.RolloutManagerReasonHostClusterChanged,
		v1alpha1.RolloutManagerReasonHostClusterUnreachable,
	)
}

func byAge(a, b client.Object) int {
	return cmp.Or(
		a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
		cmp.Compare(a.GetNamespace(), b.GetNamespace()),
		cmp.Compare(a.GetName(), b.GetName()),
	)
}

// refusalOf never advises a change to the rival, whose controller may be in the middle of a release.
func (r rival) refusalOf(manager *v1alpha1.RolloutManager, wanted plan.Reach) *status.Failure {
	reason := v1alpha1.RolloutManagerReasonMultipleClusterScopedRolloutManager
	if manager.Spec.NamespaceScoped {
		reason = v1alpha1.RolloutManagerReasonMultipleNamespaceScopedRolloutManager
	}
	name := render.DeploymentRef(r.Namespace).String() + ", which has no RolloutManager here,"
	if r.manager != nil {
		name = fmt.Sprint(plan.OwnerKind, " ", client.ObjectKeyFromObject(r.manager))
	} else {
		reason = v1alpha1.RolloutManagerReasonConflict
	}
	if r.Namespace == wanted.Namespace {
		return status.Fail(reason, "%s has the one install that the namespace %q has room for; "+
			"delete this RolloutManager, or make it for another namespace, with a spec.instanceID of its own",
			name, r.Namespace)
	}

	field, where := "spec.instanceID", fmt.Sprintf("the namespace %q", r.Namespace)
	if wanted.InstanceID != manager.Spec.InstanceID {
		field = "the argument --instance-id"
	}
	if r.ClusterWide {
		where = "every namespace"
	}
	advice := fmt.Sprintf("set %s to an id of its own, and put that in the label %s of the Rollouts that it is to serve",
		field, rollout.LabelInstanceID)
	if r.manager == nil && r.ClusterWide && wanted.ClusterWide {
		advice = "take that over with a cluster-scoped RolloutManager for its namespace"
	}
	return status.Fail(reason, "%s is %q, and %s serves the id %q in %s, so a Rollout could have two controllers; %s",
		field, wanted.InstanceID, name, r.InstanceID, where, advice)
}
