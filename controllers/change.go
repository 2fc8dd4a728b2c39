package controllers

import (
	"cmp"
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/rollback"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/upgrade"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

// planChange renders what is safe to apply: the spec, unless an upgrade is held or a plugin change
// is rolled back.
func (p *pass) planChange(ctx context.Context) error {
	state, controller := &p.Manager.Status, p.observeController(ctx)
	before := state.LastGood
	state.LastGood = rollback.LastGood(before, controller, p.pluginsAsWritten())
	if state.LastGood == nil {
		state.LastGood = p.cluster.inheritedLastGood(p.Manager.InstallNamespace())
	}

	p.facts = p.cluster.factsFor(p.Manager)
	running, gaps := p.cluster.runningImage(p.Manager, controller, p.Now), p.cluster.lastingCRDGaps()
	hold := upgrade.Decide(&p.Manager.Spec, running, p.Settings.Image, gaps)
	if hold != nil {
		p.facts.HeldImage = &hold.Image
	}
	if err := p.render(); err != nil {
		return err
	}
	marks := render.TemplateOf(p.wanted).Annotations
	p.Version = &status.Version{Hold: hold, Gaps: p.cluster.crdGaps()}
	p.Version.Running, _ = image.Parse(running)
	p.Version.Target, _ = image.Parse(marks[plan.AnnotationImage])

	if p.Manager.Spec.Suspend {
		state.Rollback = nil
		return nil
	}
	change := rollback.Change{
		Generation: p.Manager.Generation, Template: marks[plan.AnnotationTemplate], Plugins: marks[plan.AnnotationPlugins],
	}
	state.Rollback = rollback.Next(state.Rollback, change, state.LastGood, controller, p.Now)
	// The writes that follow destroy the evidence for these decisions, so a crash must find them stored.
	unchanged := equality.Semantic.DeepEqual(before, state.LastGood) && equality.Semantic.DeepEqual(p.stored.Status.Rollback, state.Rollback)
	if change.Unproven(state.LastGood) && !unchanged {
		decided := *p.stored.Status.DeepCopy()
		decided.LastGood, decided.Rollback = state.LastGood, state.Rollback
		if err := p.storeStatus(ctx, decided); err != nil {
			return err
		}
	}
	if !state.Rollback.IsInForce() {
		return nil
	}
	template, err := p.cluster.templateOf(ctx, p.Manager.InstallNamespace(), state.LastGood.ReplicaSet)
	if err != nil {
		return err
	}
	p.facts.Fallback = &render.Fallback{Plugins: state.LastGood.Plugins, Template: template}
	return p.render()
}

func pluginConfigRef(namespace string) plan.Ref {
	return plan.Ref{Kind: plan.ConfigMap, Namespace: namespace, Name: render.PluginConfigMapName}
}

func (c *cluster) livePlugins(namespace string) map[string]string {
	if configMap := c.cache.Get(pluginConfigRef(namespace)); configMap != nil {
		return configMap.Plugins
	}
	return nil
}

// pluginsAsWritten returns the live lists as they were before a webhook changed them, say to point at a
// mirror. That is the form that pods are marked with, and that a rollback must send again.
func (p *pass) pluginsAsWritten() map[string]string {
	ref := pluginConfigRef(p.Manager.InstallNamespace())
	if configMap := p.cluster.cache.Get(ref); configMap != nil && configMap.Rewritten() {
		wanted, err := render.Plan(p.Manager, p.Settings, p.cluster.factsFor(p.Manager))
		if object := wanted.Find(ref); err == nil && object != nil && !p.cluster.applier.Pending(wanted.Owner, *object) {
			if requested, ok := object.Body.(*corev1.ConfigMap); ok {
				return requested.Data
			}
		}
	}
	return p.cluster.livePlugins(ref.Namespace)
}

// runningImage returns the image that an upgrade would start from. A version that never ran is
// none: an install must not be held on a typing mistake.
func (c *cluster) runningImage(manager *v1alpha1.RolloutManager, controller status.Controller, now time.Time) string {
	if lastGood := manager.Status.LastGood; lastGood != nil {
		return lastGood.Image
	}
	if problem, _ := controller.Trouble(now); problem != nil && problem.Kind == observed.CannotPull {
		return ""
	}
	var deployed string
	if theirs := c.predecessors(manager.InstallNamespace()); len(theirs) > 0 {
		deployed = theirs[0].Deployment.Image
	}
	if deployment := c.cache.Get(deploymentRef(manager.InstallNamespace())); deployment != nil {
		deployed = deployment.Deployment.Image
	}
	return cmp.Or(deployed, manager.Status.Image)
}

// templateOf returns the pod template of one of the Deployment's ReplicaSets, or nil if it is gone.
// It is read only during a rollback, so ReplicaSets need no watch.
func (c *cluster) templateOf(ctx context.Context, namespace, name string) (*corev1.PodTemplateSpec, error) {
	if name == "" {
		return nil, nil
	}
	var set appsv1.ReplicaSet
	err := c.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &set)
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the last good ReplicaSet %s: %w", name, err)
	}
	if owner := metav1.GetControllerOf(&set); owner == nil || owner.Name != render.Name {
		return nil, nil
	}
	return &set.Spec.Template, nil
}
