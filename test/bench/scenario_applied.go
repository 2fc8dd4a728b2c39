package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// measureAppliedConfigMaps turns reload on beside large ConfigMaps that no Rollout uses. kubectl apply copies an
// object into an annotation, so even a list of their metadata is large.
func measureAppliedConfigMaps(ctx context.Context, r *runner) error {
	r.args = []string{testenv.WebhookFlag()}
	if err := r.startWithOneInstall(ctx, clusterScope); err != nil {
		return err
	}
	if err := r.createApps(ctx, 0, 1); err != nil {
		return err
	}
	size, data := r.options.applied, testenv.Kibibytes(200)
	if err := r.createAll(ctx, size, func(i int) client.Object {
		return &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{
				Namespace:   appNamespace(0),
				Name:        fmt.Sprintf("unrelated-%d", i),
				Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: data},
			},
			Data: map[string]string{"data": data},
		}
	}); err != nil {
		return err
	}

	manager := testenv.RolloutManager(r.installs[0], appName)
	cost, err := r.costOf(ctx, func() error { return r.mergePatch(ctx, manager, `{"spec": {"reload": {}}}`) })
	if err != nil {
		return err
	}
	if err := expectPatches(cost, 1); err != nil {
		return err
	}
	name := fmt.Sprintf("reload beside %d applied ConfigMaps of 200 KiB", size)
	if err := r.reportMemory(name, appliedMemory[size]); err != nil {
		return err
	}
	if _, err := r.restartOperator(ctx); err != nil {
		return err
	}
	return r.reportMemory(name+", after a restart", appliedMemory[size])
}
