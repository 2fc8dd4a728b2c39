package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// A revision is a ReplicaSet as it was stored, and the time that its creation took.
type revision struct {
	replicaSet *appsv1.ReplicaSet
	took       time.Duration
}

// releaseAll plays Argo Rollouts for the apps from first to before end, one after the other.
func (r *runner) releaseAll(ctx context.Context, first, end int) (revisions []revision, err error) {
	for app := first; app < end; app++ {
		next, err := r.release(ctx, app)
		if err != nil {
			return nil, err
		}
		revisions = append(revisions, next)
	}
	return revisions, nil
}

// release makes the ReplicaSet of an app's present template, and lets that replace the stable one.
func (r *runner) release(ctx context.Context, app int) (next revision, err error) {
	rollout, err := testenv.Fetch(ctx, r.cluster.Client, reloadingRollout(app))
	if err != nil {
		return next, err
	}
	if next.replicaSet, err = testenv.ReplicaSetOf(rollout, rollout); err != nil {
		return next, err
	}
	start := time.Now()
	if err := r.cluster.Client.Create(ctx, next.replicaSet); err != nil {
		return next, err
	}
	next.took = time.Since(start)

	err = r.mergePatch(ctx, next.replicaSet.DeepCopy(), testenv.ReplicasPatch(1))
	if status, ok := rollout.Object["status"].(map[string]any); ok {
		former := testenv.Named(rollout.GetNamespace(), fmt.Sprintf("%s-%s", rollout.GetName(), status["stableRS"]))
		err = errors.Join(err, r.mergePatch(ctx, &appsv1.ReplicaSet{ObjectMeta: former}, testenv.ReplicasPatch(0)))
	}
	healthy := fmt.Appendf(nil,
		`{"status": {"phase": "Healthy", "observedGeneration": "%d", "currentPodHash": %[2]q, "stableRS": %[2]q}}`,
		rollout.GetGeneration(), testenv.HashOf(next.replicaSet))
	return next, errors.Join(err,
		r.cluster.Client.Status().Patch(ctx, rollout, client.RawPatch(types.MergePatchType, healthy)))
}

// expectPinned keeps a webhook that is never called from meeting the target.
func expectPinned(revisions []revision) error {
	for _, next := range revisions {
		if slices.ContainsFunc(next.replicaSet.Spec.Template.Spec.Containers[0].EnvFrom, isLiveConfigMap) {
			return fmt.Errorf("the ReplicaSet %s was created without all of its pins", next.replicaSet.Name)
		}
	}
	return nil
}

func isLiveConfigMap(source corev1.EnvFromSource) bool {
	return source.ConfigMapRef != nil && !strings.Contains(source.ConfigMapRef.Name, "-pin-")
}

// percentile returns the time within which that many in a hundred of the ReplicaSets were created.
func percentile(revisions []revision, percent int) time.Duration {
	times := make([]time.Duration, len(revisions))
	for i, next := range revisions {
		times[i] = next.took
	}
	slices.Sort(times)
	return times[(len(times)*percent+99)/100-1]
}
