package controllers

import (
	"context"
	"maps"
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// rescue takes back a failed plugin change when the next edit cannot be applied either. There is no
// plan to do it with then, and the old pod would meet the bad list at its next restart.
func (p *pass) rescue(ctx context.Context) error {
	lastGood, namespace := p.Manager.Status.LastGood, p.Manager.InstallNamespace()
	applied := slices.ContainsFunc(p.Steps, func(step status.Step) bool { return step.Name == render.StepController && step.Done() })
	if applied || lastGood == nil || p.cluster == nil || p.Manager.Spec.Suspend || p.Manager.DeletionTimestamp != nil ||
		maps.Equal(lastGood.Plugins, p.cluster.livePlugins(namespace)) {
		return nil
	}
	if p.checkUserPlugins() != nil {
		// The live list is a user's edit and no failed change of ours, so putting the old one back would erase it.
		return nil //nolint:nilerr // The status already reports this as a Conflict.
	}
	controller := p.observeController(ctx)
	problem, _ := controller.Trouble(p.Now)
	// The second case finishes a rescue that was cut short between its two writes.
	if controller.Deployment == nil || (problem == nil && controller.Deployment.Digest != lastGood.Template) {
		return nil
	}
	template, err := p.cluster.templateOf(ctx, namespace, lastGood.ReplicaSet)
	if err == nil && template != nil && controller.Deployment.Digest != lastGood.Template {
		restored := render.RestoredTemplate(template, p.cluster.accountUID(namespace, render.Name))
		err = p.cluster.applier.RestoreTemplate(ctx, deploymentRef(namespace), &restored)
	}
	if err != nil {
		return err
	}
	return p.cluster.applier.RestorePlugins(ctx, pluginConfigRef(namespace), lastGood.Plugins)
}
