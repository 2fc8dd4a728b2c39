// Package framework drives a cluster for the end-to-end specs. Its helpers fail the running spec
// instead of returning errors, and whatever they create is removed when the spec ends.
package framework

import (
	"context"
	"os"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	// Timeout is how long anything may take to happen. It is generous: CI machines are busy.
	Timeout = 2 * time.Minute
	// Quiet is how long a spec observes that pods stay up, that a leader stays, or that the garbage collector leaves
	// an object alone. These are claims about a span of time, and Kubernetes' controllers give no sign of being done.
	Quiet = 3 * time.Second
)

// Cluster is the cluster under test, as its administrator sees it.
type Cluster struct {
	client.WithWatch

	// Operator is the operator's Deployment.
	Operator *Operator

	kubectl     string
	appImages   [2]string
	runID       string
	namespaceNo int
}

// Connect reaches the cluster that hack/e2e.sh describes in the environment.
func Connect() *Cluster {
	GinkgoHelper()
	log.SetLogger(GinkgoLogr)
	c := &Cluster{
		WithWatch: clientFor(requiredEnv("KUBECONFIG"), ""),
		kubectl:   requiredEnv("KUBECTL"),
		appImages: [2]string{requiredEnv("E2E_APP_IMAGE"), requiredEnv("E2E_NEXT_APP_IMAGE")},
		runID:     rand.String(4),
	}
	c.Operator = &Operator{
		cluster:       c,
		installer:     requiredEnv("E2E_INSTALLER"),
		rolloutsImage: os.Getenv("E2E_ROLLOUTS_IMAGE"),
	}
	return c
}

// clientFor uses a kubeconfig's current context unless it is given another.
func clientFor(kubeconfig, context string) client.WithWatch {
	GinkgoHelper()
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}, &clientcmd.ConfigOverrides{CurrentContext: context},
	).ClientConfig()
	Expect(err).NotTo(HaveOccurred())
	config.QPS = -1
	admin, err := client.NewWithWatch(config, client.Options{Scheme: testenv.NewScheme()})
	Expect(err).NotTo(HaveOccurred())
	return admin
}

func requiredEnv(name string) string {
	GinkgoHelper()
	value := os.Getenv(name)
	Expect(value).NotTo(BeEmpty(), "%s is not set; run the suite with 'make test-e2e'", name)
	return value
}

// Kubectl runs kubectl, for what users do with it, and returns its standard output.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) string {
	GinkgoHelper()
	return Tool(c.kubectl).Run(ctx, args...)
}

// TryKubectl is Kubectl for a command that may fail.
func (c *Cluster) TryKubectl(ctx context.Context, args ...string) error {
	_, err := Tool(c.kubectl).Try(ctx, args...)
	return err
}

// MergePatch changes an object in the way of "kubectl patch --type merge".
func (c *Cluster) MergePatch(ctx context.Context, object client.Object, patch string) {
	GinkgoHelper()
	Expect(testenv.MergePatch(ctx, c, object, patch)).To(Succeed())
}

// Fetch reads a fresh copy of an object. It suits Eventually: Eventually(Fetch(ctx, c, object)).
func Fetch[T client.Object](ctx context.Context, c *Cluster, object T) func() (T, error) {
	return func() (T, error) { return testenv.Fetch(ctx, c, object) }
}

// Current reads an object that must exist.
func Current[T client.Object](ctx context.Context, c *Cluster, object T) T {
	GinkgoHelper()
	fresh, err := Fetch(ctx, c, object)()
	Expect(err).NotTo(HaveOccurred())
	return fresh
}

// AwaitGone waits until none of the objects exists.
func (c *Cluster) AwaitGone(ctx context.Context, objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Eventually(ctx, func() error { return c.Get(ctx, client.ObjectKeyFromObject(object), object) }).
			Should(testenv.BeNotFound(), "%T %s should go", object, object.GetName())
	}
}

// AwaitOnlyPod waits until a Deployment has settled on one ready pod, and returns that pod.
func (c *Cluster) AwaitOnlyPod(ctx context.Context, deployment *appsv1.Deployment) *corev1.Pod {
	GinkgoHelper()
	var pods corev1.PodList
	Eventually(ctx, func(g Gomega) {
		live, err := Fetch(ctx, c, deployment)()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(live.Status).To(And(
			HaveField("ObservedGeneration", live.Generation),
			HaveField("UpdatedReplicas", BeEquivalentTo(1)),
			HaveField("ReadyReplicas", BeEquivalentTo(1)),
		))
		pods = corev1.PodList{}
		g.Expect(c.List(ctx, &pods, client.InNamespace(live.Namespace),
			client.MatchingLabels(live.Spec.Selector.MatchLabels))).To(Succeed())
		g.Expect(pods.Items).To(HaveExactElements(Satisfy(isServing)))
	}).Should(Succeed(), "Deployment %s should have one pod, and that ready", client.ObjectKeyFromObject(deployment))
	return &pods.Items[0]
}

// awaitNoPod waits until a namespace has no pod with these labels, not even one that is stopping.
func (c *Cluster) awaitNoPod(ctx context.Context, namespace string, labels client.MatchingLabels) {
	GinkgoHelper()
	Eventually(ctx, func() ([]corev1.Pod, error) {
		var pods corev1.PodList
		err := c.List(ctx, &pods, client.InNamespace(namespace), labels)
		return pods.Items, err
	}).Should(BeEmpty())
}

func isServing(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil &&
		slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
			return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
		})
}
