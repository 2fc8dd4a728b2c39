package serving

import (
	"fmt"
	"slices"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
)

// Term identifies the process in a pod, or is "" for no pod. Argo Rollouts exits when it loses its Lease, so a process
// leads once at most.
func Term(pod *observed.Object) string {
	if pod == nil {
		return ""
	}
	return termOf(pod.Name, pod.Pod.Restarts)
}

func termOf(pod string, restarts int32) string {
	return fmt.Sprintf("%s/%d", pod, restarts)
}

// State is what is known before a reconcile has asked the leader anything.
type State struct {
	Controller observed.Controller
	// Previous is the stored status.
	Previous *v1alpha1.RolloutManagerStatus
	Now      time.Time
}

// Leader returns the pod that leads, or nil. Of several, as while the Lease changes its name, the earlier one counts.
func (s State) Leader() *observed.Object {
	leaders := s.leaders()
	if len(leaders) == 0 {
		return nil
	}
	return leaders[max(0, slices.IndexFunc(leaders, s.hasStoredTerm))]
}

func (s State) leaders() []*observed.Object {
	return slices.DeleteFunc(slices.Clone(s.Controller.Pods), func(pod *observed.Object) bool { return !s.leads(pod) })
}

func (s State) hasStoredTerm(pod *observed.Object) bool {
	return Term(pod) == s.Previous.Leadership.Term
}

func (s State) isProven(pod *observed.Object) bool {
	return s.Previous.Leadership.Proven && s.hasStoredTerm(pod)
}

// term returns that of the leader. A process that has lost its Lease keeps the term until another leads, so that its
// exit is counted however late it comes.
func (s State) term(leader *observed.Object) string {
	stillRuns := func(pod *observed.Object) bool { return s.hasStoredTerm(pod) && pod.Pod.Running }
	if leader == nil && slices.ContainsFunc(s.Controller.Pods, stillRuns) {
		return s.Previous.Leadership.Term
	}
	return Term(leader)
}

func (s State) leads(pod *observed.Object) bool {
	if !pod.Pod.Running {
		return false
	}
	if pod.Pod.Election == observed.NoElection || pod.Pod.Election == observed.Elsewhere {
		return pod.Pod.Ready
	}
	return slices.ContainsFunc(s.Controller.Leases, func(object *observed.Object) bool {
		lease := object.Lease
		if !lease.IsHeld(s.Now) || (!lease.Recent && !s.isProven(pod)) {
			return false
		}
		if pod.Pod.Election == observed.ByHostName {
			// Any ready pod stands for the holder, and the probe shows whether there is one that works.
			return pod.Pod.Ready
		}
		return lease.HolderName() == pod.Name && !lease.EndedWith(pod)
	})
}

// Unproven returns the leader that is to be probed now, or nil. While a pod of another template or Deployment may work
// too, an answer could be that one's.
func (s State) Unproven() *observed.Object {
	leader := s.Leader()
	if leader == nil || s.isProven(leader) || s.hasRivalLeaders() {
		return nil
	}
	return leader
}

func (s State) hasRivalLeaders() bool {
	leaders := s.leaders()
	ofAnotherSet := func(pod *observed.Object) bool { return pod.Pod.ReplicaSet != leaders[0].Pod.ReplicaSet }
	return s.Controller.PredecessorServing || s.Controller.PredecessorRunning || slices.ContainsFunc(leaders, ofAnotherSet)
}
