package main

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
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

// createAppNamespaces makes those of the apps from first, which must be the first of its namespace, to before end.
func (r *runner) createAppNamespaces(ctx context.Context, first, end int) error {
	return r.createAll(ctx, (end-first+appsPerNamespace-1)/appsPerNamespace, func(i int) client.Object {
		return testenv.Namespace(appNamespace(first + i*appsPerNamespace))
	})
}

// createApps makes those namespaces, and in them Rollouts that ask for reloads, with their Secrets and ConfigMaps.
func (r *runner) createApps(ctx context.Context, first, end int) error {
	if err := r.createAppNamespaces(ctx, first, end); err != nil {
		return err
	}
	data := strings.Repeat("x", configBytes)
	if err := r.createAll(ctx, 2*(end-first)*configsPerApp, func(i int) client.Object {
		name := configName(first+i/2/configsPerApp, i/2%configsPerApp)
		// kubectl apply puts a copy of the data into the metadata.
		name.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: data}
		if i%2 == 0 {
			return &corev1.Secret{ObjectMeta: name, StringData: map[string]string{"data": data}}
		}
		return &corev1.ConfigMap{ObjectMeta: name, Data: map[string]string{"data": data}}
	}); err != nil {
		return err
	}
	return r.createAll(ctx, end-first, func(i int) client.Object { return reloadingRollout(first + i) })
}

// reloadingRollout uses its own config, and the first ConfigMap of its namespace.
func reloadingRollout(app int) *unstructured.Unstructured {
	sources := fmt.Sprintf("{configMapRef: {name: %s}}", configName(app-app%appsPerNamespace, 0).Name)
	for i := range configsPerApp {
		sources += fmt.Sprintf(", {configMapRef: {name: %[1]s}}, {secretRef: {name: %[1]s}}", configName(app, i).Name)
	}
	return testenv.Canary(appNamespace(app), fmt.Sprintf("app-%d", app),
		`metadata: {annotations: {reloader.stakater.com/auto: "true"}}`,
		`spec: {template: {spec: {containers: [{name: app, image: "app:1", envFrom: [`+sources+`]}]}}}`)
}
