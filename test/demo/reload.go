package main

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func (d *demo) showReload(ctx context.Context) error {
	rollout := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(rolloutManifest, rollout); err != nil {
		return err
	}
	config := &corev1.ConfigMap{ObjectMeta: testenv.Named(appNamespace, "web"), Data: map[string]string{"THEME": "light"}}
	if err := d.cluster.Client.Create(ctx, config); err != nil {
		return err
	}
	err := d.cluster.Client.Patch(ctx, d.manager, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"reload":{}}}`)))
	if err != nil {
		return err
	}
	say("Set spec.reload. The Rollout uses the ConfigMap %s, and has Reloader's annotation.", config.Name)
	if err := d.awaitObject(ctx, "a baseline of the config", rollout, func() error {
		if rollout.GetAnnotations()[reload.AnnotationRecord] == "" {
			return errors.New("the Rollout has no record")
		}
		return nil
	}); err != nil {
		return err
	}

	config.Data["THEME"] = "dark"
	if err := d.cluster.Client.Update(ctx, config); err != nil {
		return err
	}
	say("Changed the ConfigMap, and nothing else.")
	return d.awaitStatus(ctx, rollout, stage{phase: "Paused", step: 1}, func(view rolloutView) error {
		say("The change is a canary of its own, %s at step %d.", view.Status.Phase, view.Status.CurrentStepIndex)
		return nil
	})
}
