package framework

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

//go:embed rollout.yaml
var rolloutManifest string

// Rollout is an app of two pods. Its canary replaces one of them and then waits to be promoted.
type Rollout struct {
	cluster *Cluster
	object  *unstructured.Unstructured
	// stable is the image that was last released, and next the one that the next canary gets.
	stable, next string
}

// CreateRollout creates the Rollout with the given changes, and does not wait for a controller.
func (c *Cluster) CreateRollout(
	ctx context.Context, namespace string, changes ...func(*unstructured.Unstructured),
) *Rollout {
	GinkgoHelper()
	return c.CreateNamedRollout(ctx, namespace, "app", changes...)
}

// CreateNamedRollout is CreateRollout for a namespace that has several.
func (c *Cluster) CreateNamedRollout(
	ctx context.Context, namespace, name string, changes ...func(*unstructured.Unstructured),
) *Rollout {
	GinkgoHelper()
	r := &Rollout{cluster: c, object: &unstructured.Unstructured{}, stable: c.appImages[0], next: c.appImages[1]}
	Expect(yaml.Unmarshal([]byte(strings.NewReplacer("$NAME", name, "$IMAGE", r.stable).Replace(rolloutManifest)),
		r.object)).To(Succeed())
	r.object.SetNamespace(namespace)
	for _, change := range changes {
		change(r.object)
	}
	Expect(c.Create(ctx, r.object)).To(Succeed())
	return r
}

// RestoredInto names the copy of the Rollout on another cluster.
func (r *Rollout) RestoredInto(c *Cluster) *Rollout {
	restored := *r
	restored.cluster = c
	return &restored
}

// In names the copy of the Rollout in another namespace.
func (r *Rollout) In(namespace string) *Rollout {
	copied := *r
	copied.object = r.object.DeepCopy()
	copied.object.SetNamespace(namespace)
	return &copied
}

// Live reads the Rollout, which must exist.
func (r *Rollout) Live(ctx context.Context) *unstructured.Unstructured {
	GinkgoHelper()
	live := r.object.DeepCopy()
	Expect(r.cluster.Get(ctx, client.ObjectKeyFromObject(live), live)).To(Succeed())
	return live
}

// Release takes the other image through every step of the canary. Only a working controller gets
// it there.
func (r *Rollout) Release(ctx context.Context) {
	GinkgoHelper()
	r.AwaitHealthy(ctx)
	r.StartCanary(ctx)
	r.Promote(ctx)
}

// StartCanary changes the image, and waits for the pause with one pod of each image.
func (r *Rollout) StartCanary(ctx context.Context) {
	GinkgoHelper()
	r.ChangeImage(ctx)
	r.AwaitPause(ctx)
	Eventually(ctx, r.ServingImages).Should(ConsistOf(r.stable, r.next))
}

// ChangeImage is StartCanary without the wait.
func (r *Rollout) ChangeImage(ctx context.Context) {
	GinkgoHelper()
	By("starting a canary of " + r.next + " in " + r.object.GetNamespace())
	patch := fmt.Sprintf(`[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": %q}]`, r.next)
	Expect(r.cluster.Patch(ctx, r.object, client.RawPatch(types.JSONPatchType, []byte(patch)))).To(Succeed())
}

// Promote ends the pause, and waits until the canary's image is the only one.
func (r *Rollout) Promote(ctx context.Context) {
	GinkgoHelper()
	By("promoting the canary in " + r.object.GetNamespace())
	r.EndPause(ctx)
	r.AwaitPromoted(ctx)
}

// AwaitPromoted waits until the canary's image is the only one.
func (r *Rollout) AwaitPromoted(ctx context.Context) {
	GinkgoHelper()
	r.stable, r.next = r.next, r.stable
	r.AwaitHealthy(ctx)
}

// AwaitAborted waits until the canary is aborted, and its pod replaced.
func (r *Rollout) AwaitAborted(ctx context.Context) {
	GinkgoHelper()
	r.awaitStatus(ctx, "Degraded", HaveKeyWithValue("abort", true))
	Eventually(ctx, r.ServingImages).Should(ConsistOf(r.stable, r.stable))
}

// AwaitHealthy waits until both pods serve the released image.
func (r *Rollout) AwaitHealthy(ctx context.Context) {
	GinkgoHelper()
	r.awaitStatus(ctx, "Healthy")
	Eventually(ctx, r.ServingImages).Should(ConsistOf(r.stable, r.stable))
}

func (r *Rollout) awaitStatus(ctx context.Context, phase string, more ...OmegaMatcher) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		live := r.Live(ctx)
		g.Expect(live.Object["status"]).To(And(
			// A Rollout's observedGeneration is a string.
			HaveKeyWithValue("observedGeneration", strconv.FormatInt(live.GetGeneration(), 10)),
			HaveKeyWithValue("phase", phase),
			And(more...),
		))
	}).Should(Succeed())
}

// ServingImages lists the image of each ready pod.
func (r *Rollout) ServingImages(ctx context.Context) ([]string, error) {
	return r.describeServing(ctx, func(pod corev1.Pod) string { return pod.Spec.Containers[0].Image })
}
