package main

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// measureLargeSpecs creates RolloutManagers of the largest size that the operator accepts, all at once.
// It makes them Available too, because status.lastGood then repeats a part of the spec.
func measureLargeSpecs(ctx context.Context, r *runner) error {
	if err := r.startOperator(ctx, namespaceScope); err != nil {
		return err
	}
	size := r.options.large
	namespaces, err := r.createNamespaces(ctx, size)
	if err != nil {
		return err
	}
	metadata, spec := testenv.LargestManager()
	largest := fmt.Appendf(nil, "{metadata: %s, spec: %s}", metadata, spec)
	if _, err := r.installWith(ctx, namespaces, func(ctx context.Context, manager *v1alpha1.RolloutManager) error {
		if err := yaml.UnmarshalStrict(largest, manager); err != nil {
			return err
		}
		return r.cluster.Client.Create(ctx, manager)
	}); err != nil {
		return err
	}
	if err := inParallel(ctx, size, func(ctx context.Context, i int) error {
		return makeAvailable(ctx, r.cluster.Client, namespaces[i])
	}); err != nil {
		return err
	}
	if err := r.awaitRest(ctx); err != nil {
		return err
	}

	name := fmt.Sprintf("%d specs of the largest size", size)
	if err := r.reportMemory(name, largeSpecsMemory[size]); err != nil {
		return err
	}
	if _, err := r.restartOperator(ctx); err != nil {
		return err
	}
	return r.reportMemory(name+", after a restart", largeSpecsMemory[size])
}

func makeAvailable(ctx context.Context, c client.Client, namespace string) error {
	return testenv.Await(ctx, 200*time.Millisecond, "the install in "+namespace+" to serve", func() error {
		deployment, err := testenv.Fetch(ctx, c, testenv.Deployment(namespace))
		if err != nil {
			return err
		}
		if err := testenv.PlayDeployment(ctx, c, deployment); err != nil {
			return err
		}
		var managers v1alpha1.RolloutManagerList
		if err := c.List(ctx, &managers, client.InNamespace(namespace)); err != nil {
			return err
		}
		if phase := managers.Items[0].Status.Phase; phase != v1alpha1.PhaseAvailable {
			return fmt.Errorf("its phase is %s", phase)
		}
		return nil
	})
}
