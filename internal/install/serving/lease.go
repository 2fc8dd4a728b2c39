package serving

import (
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
)

// LeaseRef names the Lease that Argo Rollouts takes with this instance id, from 1.10 on. Earlier releases take the one
// for no id, whatever their own.
func LeaseRef(namespace, instanceID string) plan.Ref {
	return plan.Ref{Kind: plan.Lease, Namespace: namespace, Name: plan.LeaseNameWith(instanceID)}
}

// leaseNames returns the Lease that a pod takes, or both candidates if its image does not tell the release.
func leaseNames(pod *observed.Object) []string {
	// An image that does not parse has no tag, and so no release.
	reference, _ := image.Parse(pod.Pod.ContainerImage)
	if release := reference.Release(); release != nil {
		return []string{plan.LeaseNameIn(release, pod.Pod.InstanceID)}
	}
	return slices.Compact([]string{plan.LeaseNameWith(pod.Pod.InstanceID), plan.LeaseName})
}

// Lapsed returns the Lease of the proven leader if that seems to have expired, and otherwise nil.
func (s State) Lapsed() *observed.Object {
	i := slices.IndexFunc(s.Controller.Pods, s.isProven)
	if i < 0 || !s.Controller.Pods[i].Pod.Running || s.leads(s.Controller.Pods[i]) {
		return nil
	}
	for _, lease := range s.Controller.Leases {
		if lease.Lease.Holder != "" && !lease.Lease.IsHeld(s.Now) {
			return lease
		}
	}
	return nil
}

// stranger returns a Lease that someone other than the install's pods still renews, or nil. That may be a controller
// which is being adopted, or a pod of ours that was deleted by force.
func (s State) stranger() *observed.Object {
	for _, lease := range s.Controller.Leases {
		holds := func(pod *observed.Object) bool { return pod.Name == lease.Lease.HolderName() }
		mayTake := func(pod *observed.Object) bool { return slices.Contains(leaseNames(pod), lease.Name) }
		if lease.Lease.IsHeld(s.Now) && lease.Lease.Recent && !slices.ContainsFunc(s.Controller.Pods, holds) &&
			slices.ContainsFunc(s.Controller.Pods, mayTake) {
			return lease
		}
	}
	return nil
}
