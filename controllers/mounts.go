package controllers

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// observeController returns what runs for the RolloutManager, with the one cause that a pod's status
// never has: a volume that cannot be mounted looks like a slow pull, and only an Event tells them apart.
func (p *pass) observeController(ctx context.Context) status.Controller {
	controller := p.cluster.controllerOf(p.Manager)
	for i, pod := range controller.Pods {
		if pod.Pod.CreatingSince.IsZero() || pod.Deleting {
			continue
		}
		due := pod.Pod.CreatingSince.Add(status.Patience)
		if !p.Now.Before(due) {
			due = p.Now.Add(status.Patience)
			if _, asked := p.mountFailures[pod.UID]; !asked {
				p.mountFailures[pod.UID] = p.cluster.mountFailure(ctx, pod)
			}
			controller.Pods[i] = pod.WithMountFailure(p.mountFailures[pod.UID])
		}
		p.lookAgain = append(p.lookAgain, due)
	}
	return controller
}

// mountFailure returns why a pod's volumes are not mounted, or "" if they are or nothing is known.
func (c *cluster) mountFailure(ctx context.Context, pod *observed.Object) string {
	var events corev1.EventList
	if err := c.reader.List(ctx, &events, client.InNamespace(pod.Namespace), client.MatchingFields{"involvedObject.uid": string(pod.UID)}); err != nil {
		log.FromContext(ctx).Error(err, "Cannot read a pod's Events", "pod", pod.Name)
		return ""
	}
	// The kubelet turns to the images only once every volume is mounted.
	if slices.ContainsFunc(events.Items, func(event corev1.Event) bool { return event.Reason == "Pulling" || event.Reason == "Pulled" }) {
		return ""
	}
	var earliest *corev1.Event
	for i := range events.Items {
		event := &events.Items[i]
		if event.Reason == "FailedMount" && (earliest == nil || event.CreationTimestamp.Before(&earliest.CreationTimestamp)) {
			earliest = event
		}
	}
	if earliest == nil {
		return ""
	}
	return earliest.Message
}
