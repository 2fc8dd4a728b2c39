package main

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// playControllerManager stands in for the garbage collector, the Deployment controller and Argo Rollouts. The real
// ones back off for up to a minute once the API server has been restarted a few times.
// A request that fails is made again in the next turn.
func playControllerManager(ctx context.Context, c client.Client, cluster *observer) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		now := cluster.world()
		for _, ref := range now.orphans() {
			object := now[ref]
			if ref.Namespace != "" && hasLostOwner(ctx, c, object) {
				_ = deleteUnchanged(ctx, c, object)
			}
		}
		for ref, object := range now {
			if deployment, ok := object.(*appsv1.Deployment); ok && (ref.Name == testenv.AppName ||
				deployment.Status.ObservedGeneration != deployment.Generation) {
				_ = testenv.PlayDeployment(ctx, c, deployment)
			}
		}
		for _, namespace := range namespaces {
			if now[render.DeploymentRef(namespace)] == nil {
				_ = c.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(namespace))
			}
		}
	}, 200*time.Millisecond)
}

// hasLostOwner asks the API server, since the observer may be behind.
func hasLostOwner(ctx context.Context, c client.Client, object client.Object) bool {
	reference := metav1.GetControllerOfNoCopy(object)
	if reference == nil {
		return false
	}
	var owner v1alpha1.RolloutManager
	err := c.Get(ctx, client.ObjectKey{Namespace: object.GetNamespace(), Name: reference.Name}, &owner)
	return apierrors.IsNotFound(err) || (err == nil && owner.UID != reference.UID)
}

func deleteUnchanged(ctx context.Context, c client.Client, object client.Object) error {
	unchanged := client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}
	return c.Delete(ctx, object.DeepCopyObject().(client.Object), unchanged)
}
