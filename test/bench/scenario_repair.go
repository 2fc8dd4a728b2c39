package main

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// measureRepairs deletes Deployments, the largest of an install's own objects.
func measureRepairs(ctx context.Context, r *runner) error {
	times, err := r.timeDeploymentRepairs(ctx)
	if err != nil {
		return err
	}
	size := len(r.installs)
	r.report.addTimes(fmt.Sprintf("repair among %d", size), times, typicalRepair[size], anyRepair)
	return nil
}

func (r *runner) timeDeploymentRepairs(ctx context.Context) ([]time.Duration, error) {
	return r.timeSamples(func(namespace string) (time.Duration, error) {
		return r.timeRepair(ctx, deploymentIn(namespace))
	})
}

// timeRepair deletes an object, and waits for a new one of that name.
func (r *runner) timeRepair(ctx context.Context, deleted ref) (time.Duration, error) {
	old := deleted.object()
	if err := r.cluster.Client.Get(ctx, client.ObjectKeyFromObject(old), old); err != nil {
		return 0, err
	}
	return r.timeReaction(ctx, deleted,
		func() error { return r.cluster.Client.Delete(ctx, deleted.object()) },
		func(object *unstructured.Unstructured) bool { return object.GetUID() != old.GetUID() })
}
