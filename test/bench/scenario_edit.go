package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// measureEdits takes a mean, because one edit costs less CPU than the kernel's tick.
func measureEdits(ctx context.Context, r *runner) error {
	var delays []time.Duration
	cost, err := r.costOf(ctx, func() (err error) {
		delays, err = r.timeSamples(func(namespace string) (time.Duration, error) { return r.timeEdit(ctx, namespace) })
		return err
	})
	if err != nil {
		return err
	}
	size := len(r.installs)
	r.report.add(fmt.Sprintf("CPU for one edit among %d, mean of %d", size, len(delays)),
		inMilliseconds(cost.cpu)/float64(len(delays)), milliseconds, editCPU[size])
	r.report.addTimes(fmt.Sprintf("delay of an edit among %d", size), delays, target{}, target{})
	return nil
}

// timeEdit changes a variable in spec.env, and waits for it to reach the Deployment.
func (r *runner) timeEdit(ctx context.Context, namespace string) (time.Duration, error) {
	value := string(uuid.NewUUID())
	patch := fmt.Sprintf(`{"spec": {"env": [{"name": "EDIT", "value": %q}]}}`, value)
	manager := testenv.RolloutManager(namespace, appName)
	return r.timeReaction(ctx, deploymentIn(namespace),
		func() error { return r.mergePatch(ctx, manager, patch) },
		func(object *unstructured.Unstructured) bool { return hasEnvValue(object, value) })
}

func hasEnvValue(object *unstructured.Unstructured, value string) bool {
	var deployment appsv1.Deployment
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment); err != nil {
		return false
	}
	return slices.ContainsFunc(deployment.Spec.Template.Spec.Containers[0].Env,
		func(variable corev1.EnvVar) bool { return variable.Value == value })
}
