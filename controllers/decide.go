package controllers

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/rollback"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/upgrade"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// decision says which version runs, and whether the install goes forward to the spec or back to what last served.
type decision struct {
	status.Decision
	history rollback.History
	// fallback is what a rollback puts back. It is nil unless one is in force.
	fallback *v1alpha1.LastGood
	// facts are the observed ones, with the held image and what the configuration that last served still needs.
	facts render.Facts
	// storeFirst says that the status must have this decision before it is acted on. A change overwrites the last good
	// plugin list, and a rollback removes the failed pod, so after a crash nothing else would tell of either.
	storeFirst bool
}

// decide is pure. Packages upgrade and rollback have its rules.
func decide(
	manager *v1alpha1.RolloutManager, operator settings.Settings, current install, seen rollback.Observation,
	hasPins func() bool,
) (decision, error) {
	previous := &manager.Status
	next := decision{facts: current.facts, history: rollback.HistoryOf(previous).Record(seen)}
	if next.history == nil {
		next.history = rollback.Inherit(current.inherited, current.pluginsAsSent)
	}
	if i := slices.IndexFunc(current.predecessors, isServing); next.history == nil && i >= 0 {
		// The pods of a controller that is being adopted read the same plugin ConfigMap as ours will.
		next.history = rollback.History{{Image: current.predecessors[i].Deployment.Image, Plugins: current.plugins}}
	}
	newest := next.history.Newest()
	if newest != nil {
		next.facts.ServingPlugins = newest.Plugins
		next.facts.KeepClusterRoles = next.facts.KeepClusterRoles || newest.Scope == v1alpha1.ScopeCluster
	}

	running := runningImage(current, newest, previous.Image, seen.Now)
	standard := render.DefaultImage(&manager.Spec, operator)
	next.Hold = upgrade.Decide(&manager.Spec, running, standard, current.lastingGaps)
	if next.Hold == nil && manager.Labels[v1alpha1.LabelSet] != "" {
		// A set does not pass on a default that autoUpgrade holds, and the status is to name it all the same.
		next.Hold = upgrade.Decide(&manager.Spec, standard.String(), operator.Image, nil)
	}
	if next.Hold != nil {
		next.facts.HeldImage = &next.Hold.Image
	}
	revision, err := render.RevisionOf(manager, operator, next.facts)
	if err != nil {
		return next, err
	}
	// An image that does not parse, such as none, has no version to compare.
	next.Running, _ = image.Parse(running)
	next.Target, _ = image.Parse(revision.Image)
	deployed, _ := image.Parse(current.deployedImage)
	if hold := upgrade.HoldForPins(next.Running, deployed, next.Target); hold != nil && hasPins() {
		next.Hold, next.facts.HeldImage, next.Target = hold, &hold.Image, hold.Image
		if revision, err = render.RevisionOf(manager, operator, next.facts); err != nil {
			return next, err
		}
	}
	if revision.Template != current.deployedDigest && render.InstanceID(&manager.Spec) != "" {
		// The flag for ALB classes only spares requests, so it waits for a change that replaces the pods anyway.
		held := next.facts
		held.HeldALBClass = true
		if same, err := render.RevisionOf(manager, operator, held); err == nil && same.Template == current.deployedDigest {
			next.facts, revision = held, same
		}
	}
	next.Unverified = render.UnverifiedPlugins(manager, operator, next.facts)
	if manager.Spec.Suspend {
		return next, nil
	}

	change := rollback.Change{
		Generation: manager.Generation, Template: revision.Template, Plugins: revision.Plugins, RBAC: revision.RBAC,
	}
	next.history = next.history.WithRights(change)
	next.Rollback = rollback.Next(previous.Rollback, change, next.history, seen)
	if next.Rollback.IsInForce() {
		next.fallback = next.history.FallbackFor(change.Template)
	}
	isStored := equality.Semantic.DeepEqual(rollback.HistoryOf(previous), next.history) &&
		equality.Semantic.DeepEqual(previous.Rollback, next.Rollback)
	next.storeFirst = !isStored && newest != nil && (newest.Template != change.Template || next.fallback != nil)
	return next, nil
}

// hasPins returns a function that reports whether the RolloutManager's controller serves a pinned ReplicaSet. It is
// seldom needed, and goes through every Rollout.
func (r *RolloutManagerReconciler) hasPins(manager *v1alpha1.RolloutManager) func() bool {
	return func() bool {
		namespace := ""
		if manager.Spec.NamespaceScoped {
			namespace = manager.Namespace
		}
		return manager.Spec.HostCluster == nil && r.reload.HasPins(namespace, render.ReachOf(manager).InstanceID)
	}
}

// runningImage returns the image that an upgrade would start from. One that could not be pulled does not count, so
// that an install is not held on a typing mistake.
func runningImage(current install, lastGood *v1alpha1.LastGood, lastReported string, now time.Time) string {
	if lastGood != nil {
		return lastGood.Image
	}
	if problem, _ := current.controller.Trouble(now); problem != nil && problem.Kind == observed.CannotPull {
		return ""
	}
	return cmp.Or(current.deployedImage, lastReported)
}
