package framework

import (
	"context"
	"math"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WatchReadyPods follows every change to a Deployment's pods. The function that it returns ends the
// watch, and gives the fewest that were ready at any moment.
func (c *Cluster) WatchReadyPods(ctx context.Context, deployment *appsv1.Deployment) func() int {
	GinkgoHelper()
	selection := []client.ListOption{
		client.InNamespace(deployment.Namespace), client.MatchingLabels(deployment.Spec.Selector.MatchLabels),
	}
	var pods corev1.PodList
	Expect(c.List(ctx, &pods, selection...)).To(Succeed())
	from := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: pods.ResourceVersion}}
	changes, err := c.Watch(ctx, &corev1.PodList{}, append(selection, from)...)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(changes.Stop)

	ready := map[string]bool{}
	note := func(pod *corev1.Pod, exists bool) {
		ready[pod.Name] = true
		if !exists || !isServing(*pod) {
			delete(ready, pod.Name)
		}
	}
	for i := range pods.Items {
		note(&pods.Items[i], true)
	}
	fewest, ended := math.MaxInt, make(chan struct{})
	go func() {
		defer close(ended)
		fewest = len(ready)
		for change := range changes.ResultChan() {
			if pod, ok := change.Object.(*corev1.Pod); ok {
				note(pod, change.Type != watch.Deleted)
				fewest = min(fewest, len(ready))
			}
		}
	}()
	return func() int {
		GinkgoHelper()
		Expect(ended).NotTo(BeClosed(), "the watch ended early, so a gap could have gone unseen")
		changes.Stop()
		<-ended
		return fewest
	}
}
