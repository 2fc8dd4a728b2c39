package controllers

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// operatorContainer is the name that the shipped manifests give the operator's container.
const operatorContainer = "manager"

// withLoginFacts adds what a dashboard's login needs and the cache cannot tell.
func (r *RolloutManagerReconciler) withLoginFacts(
	ctx context.Context, manager *v1alpha1.RolloutManager, facts render.Facts,
) (_ render.Facts, err error) {
	if manager.Spec.Dashboard.HasLogin() {
		facts.SessionKey = cmp.Or(facts.SessionKey, rand.Text())
	}
	if render.NeedsOperatorImage(&manager.Spec, r.settings) && !isEmbedded() {
		facts.OperatorImage, err = r.operatorImage(ctx)
	}
	return facts, err
}

// isEmbedded reports whether the program is another than ours, whose image therefore has no login.
var isEmbedded = sync.OnceValue(func() bool {
	info, ok := debug.ReadBuildInfo()
	return !ok || info.Path != "github.com/argoproj-labs/argo-rollouts-manager"
})

// operatorImage reads the operator's own pod once, when the first login needs it. It is empty if there is no such pod.
func (r *RolloutManagerReconciler) operatorImage(ctx context.Context) (string, error) {
	if known := r.ownImage.Load(); known != nil {
		return *known, nil
	}
	var pod corev1.Pod
	key := client.ObjectKey{Namespace: r.settings.PodNamespace, Name: r.settings.PodName}
	if err := r.clusters.Home.Reader.Get(ctx, key, &pod); client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("reading the operator's own pod, for the image of the dashboard's login: %w", err)
	}
	image := ""
	if containers := pod.Spec.Containers; len(containers) > 0 {
		at := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == operatorContainer })
		image = containers[max(at, 0)].Image
	}
	r.ownImage.Store(&image)
	return image, nil
}
