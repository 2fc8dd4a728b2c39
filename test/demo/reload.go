package main

import (
	"context"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	reloadNamespace = "blog"
	goodTheme       = "good"
	badTheme        = "bad"
)

// showReload uses a copy of the first Rollout, which no trigger gates.
func (d *demo) showReload(ctx context.Context) error {
	if err := d.turnReloadOn(ctx); err != nil {
		return err
	}
	rollout, config, err := d.createConfiguredRollout(ctx)
	if err != nil {
		return err
	}
	say("Rollout %s/%s has Reloader's annotation, and takes THEME from the ConfigMap %s.",
		reloadNamespace, rollout.GetName(), config.Name)
	say("No container runs, so the demo reads the ConfigMap that each ready pod refers to.\n")
	say("  %-28s %-9s %s", "AFTER", "PHASE", "READY PODS")

	setTheme := func(theme string) func() error {
		return func() error { return testenv.MergePatch(ctx, d.cluster.Client, config, "data: {THEME: "+theme+"}") }
	}
	abort := client.RawPatch(types.MergePatchType, []byte(`{"status":{"abort":true}}`))
	healthy := stage{phase: "Healthy", step: 6}
	for _, scene := range []struct {
		what   string
		act    func() error
		after  stage
		themes map[string]int
	}{
		{"its first release", func() error { return d.awaitBaseline(ctx, rollout) }, healthy, map[string]int{goodTheme: 5}},
		{"a bad edit of the ConfigMap", setTheme(badTheme), stage{phase: "Paused", step: 1},
			map[string]int{goodTheme: 4, badTheme: 1}},
		{"an abort", func() error { return d.cluster.Client.Status().Patch(ctx, rollout, abort) }, stage{phase: "Degraded"},
			map[string]int{goodTheme: 5}},
		{"changing the ConfigMap back", setTheme(goodTheme), healthy, map[string]int{goodTheme: 5}},
	} {
		if err := scene.act(); err != nil {
			return err
		}
		if err := d.awaitStatus(ctx, rollout, scene.after, func(rolloutView) error {
			return d.expectThemes(ctx, scene.themes)
		}); err != nil {
			return err
		}
		say("  %-28s %-9s %d good, %d bad", scene.what, scene.after.phase, scene.themes[goodTheme], scene.themes[badTheme])
	}
	fmt.Println()
	say("The abort started a stable pod while the ConfigMap was bad. That pod got its revision's copy.")
	return nil
}

func (d *demo) turnReloadOn(ctx context.Context) error {
	if err := testenv.MergePatch(ctx, d.cluster.Client, d.manager, "spec: {reload: {}}"); err != nil {
		return err
	}
	say("Set spec.reload on the RolloutManager.")
	return d.awaitObject(ctx, "the condition ConfigPinned", d.manager, func() error {
		if !meta.IsStatusConditionTrue(d.manager.Status.Conditions, v1alpha1.ConditionConfigPinned) {
			return fmt.Errorf("it is %v", meta.FindStatusCondition(d.manager.Status.Conditions, v1alpha1.ConditionConfigPinned))
		}
		return nil
	})
}

func (d *demo) createConfiguredRollout(ctx context.Context) (*unstructured.Unstructured, *corev1.ConfigMap, error) {
	rollout := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(rolloutManifest, rollout); err != nil {
		return nil, nil, err
	}
	rollout.SetNamespace(reloadNamespace)
	config := &corev1.ConfigMap{
		ObjectMeta: testenv.Named(reloadNamespace, "web"), Data: map[string]string{"THEME": goodTheme},
	}
	return rollout, config, errors.Join(
		d.createNamespace(ctx, reloadNamespace), d.cluster.Client.Create(ctx, config), d.cluster.Client.Create(ctx, rollout))
}

func (d *demo) awaitBaseline(ctx context.Context, rollout *unstructured.Unstructured) error {
	return d.awaitObject(ctx, "a baseline of the config", rollout, func() error {
		if rollout.GetAnnotations()[reload.AnnotationRecord] == "" {
			return errors.New("the Rollout has no record")
		}
		return nil
	})
}

// expectThemes fails unless the ready pods get each theme as often as wanted.
func (d *demo) expectThemes(ctx context.Context, wanted map[string]int) error {
	pods, err := d.readyPods(ctx, reloadNamespace)
	if err != nil {
		return err
	}
	themes := map[string]int{}
	for _, pod := range pods {
		name := testenv.Named(reloadNamespace, pod.Spec.Containers[0].EnvFrom[0].ConfigMapRef.Name)
		config, err := testenv.Fetch(ctx, d.cluster.Client, &corev1.ConfigMap{ObjectMeta: name})
		if err != nil {
			return err
		}
		themes[config.Data["THEME"]]++
	}
	if !maps.Equal(themes, wanted) {
		return fmt.Errorf("the ready pods have %v, not %v", themes, wanted)
	}
	return nil
}
