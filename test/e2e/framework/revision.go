package framework

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Revision reads the number of the latest revision.
func (r *Rollout) Revision(ctx context.Context) string {
	GinkgoHelper()
	return r.Live(ctx).GetAnnotations()["rollout.argoproj.io/revision"]
}

// AwaitPause waits until the Rollout waits to be promoted.
func (r *Rollout) AwaitPause(ctx context.Context) {
	GinkgoHelper()
	r.awaitStatus(ctx, "Paused", HaveKey("pauseConditions"))
}

// EndPause promotes whatever revision is paused, and does not wait.
func (r *Rollout) EndPause(ctx context.Context) {
	GinkgoHelper()
	patch := client.RawPatch(types.MergePatchType, []byte(`{"status": {"pauseConditions": null}}`))
	Expect(r.cluster.Status().Patch(ctx, r.object, patch)).To(Succeed())
}

// SetAborted aborts or retries, and does not wait.
func (r *Rollout) SetAborted(ctx context.Context, aborted bool) {
	GinkgoHelper()
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status": {"abort": %t}}`, aborted))
	Expect(r.cluster.Status().Patch(ctx, r.object, patch)).To(Succeed())
}

// ServingPods lists the name of each ready pod.
func (r *Rollout) ServingPods(ctx context.Context) ([]string, error) {
	return r.describeServing(ctx, func(pod corev1.Pod) string { return pod.Name })
}

func (r *Rollout) describeServing(ctx context.Context, describe func(corev1.Pod) string) ([]string, error) {
	var pods corev1.PodList
	err := r.cluster.List(ctx, &pods, client.InNamespace(r.object.GetNamespace()),
		client.MatchingLabels{"app": r.object.GetName()})
	if err != nil {
		return nil, err
	}
	var descriptions []string
	for _, pod := range pods.Items {
		if isServing(pod) {
			descriptions = append(descriptions, describe(pod))
		}
	}
	return descriptions, nil
}
