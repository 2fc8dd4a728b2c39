package framework

import (
	"context"
	"fmt"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/monitor"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// Pulse is a Rollout with no pods that is edited all the time, and so shows when the controller works.
type Pulse struct {
	*History[monitor.Beat]

	rollout *Rollout
}

// StartPulse edits a new Rollout at this interval, until the spec ends.
func (m *Manager) StartPulse(ctx context.Context, interval time.Duration) Pulse {
	GinkgoHelper()
	rollout := m.cluster.CreateNamedRollout(ctx, m.Namespace, "pulse", m.Label, func(rollout *unstructured.Unstructured) {
		Expect(unstructured.SetNestedField(rollout.Object, int64(0), "spec", "replicas")).To(Succeed())
	})
	kind := &unstructured.UnstructuredList{}
	kind.SetGroupVersionKind(rollout.object.GroupVersionKind())
	beats := Record(ctx, m.cluster, kind, describeBeat, client.InNamespace(m.Namespace),
		client.MatchingFields{"metadata.name": rollout.object.GetName()})

	lifetime, stop := context.WithCancel(context.WithoutCancel(ctx))
	DeferCleanup(stop)
	edited := rollout.object.DeepCopy()
	go func() {
		for limit := 1; testenv.Pause(lifetime, interval) == nil; limit++ {
			// The API server may be down. AwaitReconcile fails if the edits never get through again.
			_ = testenv.MergePatch(lifetime, m.cluster, edited, fmt.Sprintf(`{"spec": {"revisionHistoryLimit": %d}}`, limit))
		}
	}()
	return Pulse{History: beats, rollout: rollout}
}

// AwaitReconcile waits until the controller has reconciled an edit that is made after this call.
func (p Pulse) AwaitReconcile(ctx context.Context) {
	GinkgoHelper()
	present := p.rollout.Live(ctx).GetGeneration()
	Eventually(ctx, func() (latest monitor.Beat) {
		if beats := p.All(); len(beats) > 0 {
			latest = beats[len(beats)-1]
		}
		return latest
	}).Should(HaveField("Observed", BeNumerically(">", present)))
}

func describeBeat(rollout *unstructured.Unstructured) []monitor.Beat {
	// A Rollout that was never reconciled has no status, which counts as zero.
	text, _, _ := unstructured.NestedString(rollout.Object, "status", "observedGeneration")
	observed, _ := strconv.ParseInt(text, 10, 64)
	return []monitor.Beat{{At: time.Now(), Generation: rollout.GetGeneration(), Observed: observed}}
}
