package observed

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func leaseRenewedAt(renewedAt, seenAt time.Time) *Object {
	return &Object{Details: Details{Lease: leaseOf(&coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{
		HolderIdentity: new("pod_1234"), LeaseDurationSeconds: new(int32(15)),
		AcquireTime: new(metav1.NewMicroTime(noon)), RenewTime: new(metav1.NewMicroTime(renewedAt)),
	}}, seenAt)}}
}

func summaryOf(g *WithT, text string) *Object {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "home", Name: "pod"}}
	g.Expect(yaml.UnmarshalStrict([]byte(text), pod)).To(Succeed())
	return summarize("", plan.Pod, pod)
}

func TestALeaseIsTimedByOurOwnClock(t *testing.T) {
	g, anHourAhead := NewWithT(t), noon.Add(time.Hour)
	listed := leaseRenewedAt(noon, anHourAhead)
	g.Expect(listed.Lease.Recent).To(BeFalse(), "it may have expired long ago")

	annotated := leaseRenewedAt(noon, anHourAhead.Add(time.Minute))
	noteRenewal(listed, annotated)
	g.Expect(annotated.Lease.IsHeld(anHourAhead.Add(time.Minute))).To(BeFalse())

	renewed := leaseRenewedAt(noon.Add(2*time.Second), anHourAhead)
	noteRenewal(listed, renewed)
	g.Expect(renewed.Lease.Recent).To(BeTrue())
	g.Expect(renewed.Lease.IsHeld(anHourAhead.Add(14 * time.Second))).To(BeTrue())
	g.Expect(renewed.Lease.IsHeld(anHourAhead.Add(15 * time.Second))).To(BeFalse())
}

func TestOnlyTheKubeletsWordEndsAHolder(t *testing.T) {
	const (
		before = "{terminated: {finishedAt: '2026-01-01T11:59:59Z'}}"
		after  = "{terminated: {finishedAt: '2026-01-01T12:00:01Z'}}"
	)
	for name, c := range map[string]struct {
		phase, container string
		ended            bool
	}{
		"running":                            {"Running", "state: {running: {}}", false},
		"failed along with its node":         {"Failed", "state: {running: {}}", false},
		"ended":                              {"Running", "state: " + after, true},
		"ended, and started again":           {"Running", "state: {running: {}}, lastState: " + after, true},
		"holder since its restart":           {"Running", "state: {running: {}}, lastState: " + before, false},
		"the restart is not reported yet":    {"Running", "state: " + before, false},
		"that, and then its node has failed": {"Failed", "state: {waiting: {}}, lastState: " + before, false},
		"ended for good":                     {"Succeeded", "state: " + before, true},
	} {
		g := NewWithT(t)
		pod := summaryOf(g, "status: {phase: "+c.phase+", containerStatuses: [{name: argo-rollouts, "+c.container+"}]}")
		g.Expect(leaseRenewedAt(noon, noon).Lease.EndedWith(pod)).To(Equal(c.ended), name)
		pod.Name = "another"
		g.Expect(leaseRenewedAt(noon, noon).Lease.EndedWith(pod)).To(BeFalse(), name)
	}
}

func TestAnEvictionForThePodsOwnLimitIsToldFromOneForItsNode(t *testing.T) {
	for message, own := range map[string]bool{
		`Usage of EmptyDir volume "tmp" exceeds the limit "1Mi". `:                      true,
		"Pod ephemeral local storage usage exceeds the total limit of containers 1Mi. ": true,
		`Container argo-rollouts exceeded its local ephemeral storage limit "1Mi". `:    true,
		"The node was low on resource: ephemeral-storage. ":                             false,
	} {
		g := NewWithT(t)
		pod := summaryOf(g, "status: {phase: Failed, reason: Evicted, message: '"+message+
			"', containerStatuses: [{name: argo-rollouts, state: {terminated: {}}}]}")
		g.Expect(pod.Pod.Exit.OverLimit).To(Equal(own), message)
	}
}

func TestHowAPodIsElected(t *testing.T) {
	for spec, want := range map[string]Election{
		"{name: argo-rollouts, args: [--leader-elect, 'true']}]":            ByPodName,
		"{name: argo-rollouts, env: [{name: POD_NAMESPACE, value: home}]}]": ByPodName,
		"{name: argo-rollouts, env: [{name: POD_NAMESPACE, value: away}]}]": Elsewhere,
		"{name: argo-rollouts, args: ['--instance-id=$(ID)']}]":             Elsewhere,
		"{name: argo-rollouts, args: [--leader-elect=false]}]":              NoElection,
		"{name: argo-rollouts}], hostNetwork: true":                         ByHostName,
		"{name: argo-rollouts}], hostname: other":                           ByHostName,
	} {
		g := NewWithT(t)
		g.Expect(summaryOf(g, "spec: {containers: ["+spec+"}").Pod.Election).To(Equal(want), spec)
	}
}
