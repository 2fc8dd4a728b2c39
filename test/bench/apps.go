package main

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	appsPerNamespace = 10
	// configsPerApp counts the Secrets, and also the ConfigMaps.
	configsPerApp = 10
	configBytes   = 2 << 10
)

func appNamespace(app int) string { return fmt.Sprintf("apps-%04d", app/appsPerNamespace) }

func configName(app, i int) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: appNamespace(app), Name: fmt.Sprintf("app-%d-config-%d", app, i)}
}

func (r *rig) createAppNamespaces(ctx context.Context, apps int) error {
	return r.createAll(ctx, (apps+appsPerNamespace-1)/appsPerNamespace, func(i int) client.Object {
		return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: appNamespace(i * appsPerNamespace)}}
	})
}

// createApps makes n Rollouts that ask for reloads, with their Secrets and ConfigMaps.
func (r *rig) createApps(ctx context.Context, n int) error {
	if err := r.createAppNamespaces(ctx, n); err != nil {
		return err
	}
	data := strings.Repeat("x", configBytes)
	if err := r.createAll(ctx, 2*n*configsPerApp, func(i int) client.Object {
		name := configName(i/2/configsPerApp, i/2%configsPerApp)
		// kubectl apply puts a copy of the data into the metadata.
		name.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: data}
		if i%2 == 0 {
			return &corev1.Secret{ObjectMeta: name, StringData: map[string]string{"data": data}}
		}
		return &corev1.ConfigMap{ObjectMeta: name, Data: map[string]string{"data": data}}
	}); err != nil {
		return err
	}
	return r.createAll(ctx, n, reloadingRollout)
}

// reloadingRollout uses its own config, and the first ConfigMap of its namespace.
func reloadingRollout(app int) client.Object {
	type object = map[string]any
	sources := []any{object{"configMapRef": object{"name": configName(app-app%appsPerNamespace, 0).Name}}}
	for i := range configsPerApp {
		name := object{"name": configName(app, i).Name}
		sources = append(sources, object{"configMapRef": name}, object{"secretRef": name})
	}
	rollout := ref{"argoproj.io/v1alpha1", "Rollout", appNamespace(app), fmt.Sprintf("app-%d", app)}.object()
	rollout.SetAnnotations(map[string]string{"reloader.stakater.com/auto": "true"})
	labels := object{"app": rollout.GetName()}
	rollout.Object["spec"] = object{
		"selector": object{"matchLabels": labels},
		"strategy": object{"canary": object{"steps": []any{object{"setWeight": int64(20)}, object{"pause": object{}}}}},
		"template": object{
			"metadata": object{"labels": labels},
			"spec":     object{"containers": []any{object{"name": "app", "image": "app:1", "envFrom": sources}}},
		},
	}
	return rollout
}
