package observed

import (
	"testing"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/fields"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

var secretRef = plan.Ref{Kind: plan.Secret, Namespace: "ns", Name: "s"}

func secret(uid types.UID, version string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "s", UID: uid, ResourceVersion: version}}
}

// syncedFeed returns an empty feed at version 5, and the number of notifications since.
func syncedFeed(g *WithT, kind plan.Kind) (*feed, *int) {
	notified := -1
	f := &feed{watch: Watch{Kind: kind}, notify: func(plan.Ref) { notified++ }, synced: make(chan struct{})}
	g.Expect(f.Replace(nil, "5")).To(Succeed())
	return f, &notified
}

func TestALateWatchEventDoesNotUndoOurWrite(t *testing.T) {
	g := NewWithT(t)
	f, notified := syncedFeed(g, plan.Secret)
	f.record(summarize("", plan.Secret, secret("new", "10")))

	g.Expect(f.Update(secret("old", "8"))).To(Succeed())
	g.Expect(f.Delete(secret("old", "9"))).To(Succeed())
	g.Expect(f.Add(secret("new", "10"))).To(Succeed())
	g.Expect(f.get(secretRef).UID).To(BeEquivalentTo("new"))
	g.Expect(*notified).To(BeZero())
}

func TestALateResponseDoesNotReviveADeletedObject(t *testing.T) {
	g := NewWithT(t)
	f, _ := syncedFeed(g, plan.Secret)
	g.Expect(f.Add(secret("a", "9"))).To(Succeed())
	g.Expect(f.Delete(secret("a", "10"))).To(Succeed())

	f.record(summarize("", plan.Secret, secret("a", "9")))
	g.Expect(f.get(secretRef)).To(BeNil())
}

func TestWhatWasRequestedOutlivesWatchEventsInEitherOrder(t *testing.T) {
	g := NewWithT(t)
	f, _ := syncedFeed(g, plan.Secret)
	g.Expect(f.Update(secret("a", "11"))).To(Succeed())
	response := summarize("", plan.Secret, secret("a", "10"))
	response.Requested = fields.Digest{1}
	f.record(response)

	g.Expect(f.Update(secret("a", "12"))).To(Succeed())
	g.Expect(f.get(secretRef).Requested).To(Equal(fields.Digest{1}))
	g.Expect(f.Add(secret("b", "13"))).To(Succeed())
	g.Expect(f.get(secretRef).Requested).To(BeZero())
}

func TestARelistReportsOnlyWhatChanged(t *testing.T) {
	g := NewWithT(t)
	f, notified := syncedFeed(g, plan.Secret)
	g.Expect(f.Replace([]any{secret("a", "6")}, "7")).To(Succeed())
	g.Expect(f.Replace([]any{secret("a", "6")}, "8")).To(Succeed())
	g.Expect(*notified).To(Equal(1))
	g.Expect(f.Replace(nil, "9")).To(Succeed())
	g.Expect(*notified).To(Equal(2))
	g.Expect(f.byNamespace).To(BeEmpty())
}

func TestRenewalsOfALeaseWakeNobody(t *testing.T) {
	g := NewWithT(t)
	f, notified := syncedFeed(g, plan.Lease)
	for i, holder := range []string{"a", "a", "a", "b"} {
		g.Expect(f.Update(&coordinationv1.Lease{
			ObjectMeta: secret("lease", string(rune('6'+i))).ObjectMeta,
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: &holder, RenewTime: new(metav1.NowMicro())},
		})).To(Succeed())
	}
	g.Expect(*notified).To(Equal(2))
}
