package controllers

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
)

// mountFailures says, by a pod's UID, why its volumes are not mounted. That is the one cause that a pod's status never
// has: it looks like a slow pull there, and only an Event tells the two apart.
type mountFailures map[types.UID]string

// readMountFailures sends a request only for a pod that has been creating for too long.
func readMountFailures(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, now time.Time,
) mountFailures {
	failures := mountFailures{}
	for _, pod := range observeController(target, manager, nil).Pods {
		if !pod.IsCreating() || now.Sub(pod.Pod.CreatingSince) < observed.Patience {
			continue
		}
		var events corev1.EventList
		ofPod := client.MatchingFields{"involvedObject.uid": string(pod.UID)}
		if err := target.Reader.List(ctx, &events, client.InNamespace(pod.Namespace), ofPod); err != nil {
			log.FromContext(ctx).Error(err, "Cannot read a pod's Events", "pod", pod.Name)
		}
		failures[pod.UID] = mountFailureIn(events.Items)
	}
	return failures
}

func mountFailureIn(events []corev1.Event) string {
	slices.SortStableFunc(events, func(a, b corev1.Event) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	var failure string
	for _, event := range events {
		switch event.Reason {
		case "Pulling", "Pulled":
			// The kubelet turns to the images only once every volume is mounted.
			return ""
		case "FailedMount":
			failure = cmp.Or(failure, event.Message)
		}
	}
	return failure
}
