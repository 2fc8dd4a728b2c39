package serving_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/serving"
)

const (
	plainLease = "argo-rollouts-controller-lock"
	blueLease  = "argo-rollouts-controller-lock-blue"
)

// withReadyPod is a controller whose one pod has just become ready.
func withReadyPod(template observed.Template, election observed.Election) *serving.State {
	template.Digest = "template"
	pod := &observed.Pod{Template: template, ReplicaSet: "set", Ready: true, Running: true, Election: election}
	return &serving.State{
		Controller: observed.Controller{
			Deployment: &observed.Deployment{Template: template},
			Pods:       []*observed.Object{{Ref: plan.Ref{Name: "pod"}, Details: observed.Details{Pod: pod}}},
		},
		Previous: &v1alpha1.RolloutManagerStatus{},
		Now:      time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
	}
}

// hold gives the state a Lease that lasts for the whole test.
func hold(s *serving.State, name, holder string) {
	lease := &observed.Lease{Holder: holder + "_uuid", ExpiresAt: s.Now.Add(time.Hour), Recent: true}
	s.Controller.Leases = []*observed.Object{
		{Ref: plan.Ref{Kind: plan.Lease, Name: name}, Details: observed.Details{Lease: lease}},
	}
}

// judgeAfter lets time pass, and stores the verdict as a reconcile does.
func judgeAfter(s *serving.State, span time.Duration, probe serving.ProbeState) serving.Verdict {
	s.Now = s.Now.Add(span)
	verdict := s.Judge(serving.Probe{State: probe}, "")
	s.Previous.Leadership = verdict.Leadership
	return verdict
}

func TestAPodThatTakesNoLeaseIsToldWhichOneItsReleaseUses(t *testing.T) {
	for _, c := range []struct{ image, id, lease string }{
		{"argo:v1.9.1", "blue", plainLease},
		{"argo:v1.10.0-rc1", "blue", blueLease},
		{"argo:v1.10.2", "blue", blueLease},
		{"argo:v2.0.0", "blue", blueLease},
		{"argo:v1.10.2", "", plainLease},
		{"argo:latest", "blue", blueLease + " or " + plainLease},
		{"argo:latest", "", plainLease},
	} {
		s := withReadyPod(observed.Template{ContainerImage: c.image, InstanceID: c.id}, observed.ByPodName)
		judgeAfter(s, 0, serving.NotAsked)
		NewWithT(t).Expect(judgeAfter(s, serving.Deadline, serving.NotAsked).Failure).
			To(HaveField("Cause", "does not take or renew the Lease "+c.lease), "%+v", c)
	}
}

func TestAPodIsNotBlamedWhileAStrangerHoldsItsLease(t *testing.T) {
	for _, c := range []struct {
		image, held string
		blamed      bool
	}{
		{"argo:v1.9.1", plainLease, false},
		{"argo:v1.9.1", blueLease, true},
		{"argo:v1.10.2", plainLease, true},
		{"argo:v1.10.2", blueLease, false},
		{"argo:latest", plainLease, false},
		{"argo:latest", blueLease, false},
	} {
		s := withReadyPod(observed.Template{ContainerImage: c.image, InstanceID: "blue"}, observed.ByPodName)
		hold(s, c.held, "stranger")
		judgeAfter(s, 0, serving.NotAsked)
		g, verdict := NewWithT(t), judgeAfter(s, serving.Deadline, serving.NotAsked)
		g.Expect(verdict.Failure != nil).To(Equal(c.blamed), "%+v", c)
		if !c.blamed {
			g.Expect(verdict.Condition.Message).To(HaveSuffix(c.held + ` is held by "stranger"`))
		}
	}
}

func TestALeaderThatGetsItsProbeLateStillHasTimeToAnswer(t *testing.T) {
	g, s := NewWithT(t), withReadyPod(observed.Template{}, observed.ByPodName)
	hold(s, plainLease, "pod")
	judgeAfter(s, 0, serving.NotAsked)
	g.Expect(judgeAfter(s, 2*serving.Deadline, serving.NotAsked).Failure).To(BeNil(), "it has not been asked")

	judgeAfter(s, 0, serving.Sent)
	g.Expect(judgeAfter(s, serving.Deadline-serving.Grace-time.Second, serving.Unanswered).Failure).To(BeNil())
	g.Expect(judgeAfter(s, time.Second, serving.Unanswered).Failure).
		To(HaveField("Cause", "leads but does not reconcile"))
}

func TestAPodOnTheHostsNetworkLeadsUnderItsNodesName(t *testing.T) {
	g, s := NewWithT(t), withReadyPod(observed.Template{}, observed.ByHostName)
	g.Expect(s.Leader()).To(BeNil(), "nobody holds the Lease")

	hold(s, plainLease, "node")
	g.Expect(s.Unproven()).To(HaveField("Name", "pod"))
	g.Expect(judgeAfter(s, 0, serving.Sent).Serves).To(BeFalse())
	g.Expect(judgeAfter(s, time.Second, serving.Answered).Serves).To(BeTrue())
	g.Expect(judgeAfter(s, 2*time.Hour, serving.NotAsked).Serves).To(BeFalse(), "the Lease has expired")
}
