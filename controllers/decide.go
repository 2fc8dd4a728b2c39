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

// decision says which version runs, and whether the install goes forward to the spec or back to the last good plugins.
type decision struct {
	status.Decision
	lastGood *v1alpha1.LastGood
	// facts are the observed ones, with the held image and the plugins that are serving.
	facts render.Facts
	// storeFirst says that the status must have this decision before it is acted on. Applying an untried plugin list
	// overwrites the last good one, so after a crash nothing else would say what to go back to.
	storeFirst bool
}

// decide is pure. Packages upgrade and rollback have its rules.
func decide(
	manager *v1alpha1.RolloutManager, operator settings.Settings, current install, now time.Time,
) (decision, error) {
	previous := &manager.Status
	next := decision{facts: current.facts}

	next.lastGood = rollback.LastGood(previous.LastGood, current.controller, current.pluginsAsSent)
	if i := slices.IndexFunc(current.predecessors, isServing); next.lastGood == nil && i >= 0 {
		// The pods of a controller that is being adopted read the same plugin ConfigMap as ours will.
		next.lastGood = &v1alpha1.LastGood{Image: current.predecessors[i].Deployment.Image, Plugins: current.plugins}
	}
	if next.lastGood != nil {
		next.facts.ServingPlugins = next.lastGood.Plugins
	}

	running := runningImage(current, next.lastGood, previous.Image, now)
	next.Hold = upgrade.Decide(&manager.Spec, running, operator.Image, current.lastingGaps)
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

	if !manager.Spec.Suspend {
		change := rollback.Change{Generation: manager.Generation, Template: revision.Template, Plugins: revision.Plugins}
		next.Rollback = rollback.Next(previous.Rollback, change, next.lastGood, current.controller, now)
		isStored := equality.Semantic.DeepEqual(previous.LastGood, next.lastGood) &&
			equality.Semantic.DeepEqual(previous.Rollback, next.Rollback)
		next.storeFirst = change.Unproven(next.lastGood) && !isStored
	}
	return next, nil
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
