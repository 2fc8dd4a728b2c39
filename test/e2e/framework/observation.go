package framework

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/monitor"
)

// Observation is the history of an install, for the monitor to judge.
type Observation struct {
	Leases   *History[monitor.Lease]
	Exits    *History[monitor.Exit]
	Statuses *History[monitor.Status]
}

// Observe follows the install until the spec ends.
func (m *Manager) Observe(ctx context.Context) Observation {
	GinkgoHelper()
	inInstall := client.InNamespace(m.Namespace)
	return Observation{
		Leases: Record(ctx, m.cluster, &coordinationv1.LeaseList{}, describeLease, inInstall),
		Exits:  Record(ctx, m.cluster, &corev1.PodList{}, describeExits, inInstall, controllerLabels),
		Statuses: Record(ctx, m.cluster, &v1alpha1.RolloutManagerList{}, describeStatus,
			client.InNamespace(m.object.Namespace)),
	}
}

// ExpectRight checks that no two pods have led at once, and that just the bad changes were undone.
func (o Observation) ExpectRight(changes ...monitor.Change) {
	GinkgoHelper()
	Expect(o.Leases.All()).NotTo(BeEmpty())
	Expect(o.Statuses.All()).NotTo(BeEmpty())
	Expect(monitor.OneLeader(o.Leases.All(), o.Exits.All())).To(Succeed())
	Expect(monitor.RightVerdicts(o.Statuses.All(), changes...)).To(Succeed())
}

func describeLease(lease *coordinationv1.Lease) []monitor.Lease {
	seen := monitor.Lease{
		At:       time.Now(),
		Name:     lease.Name,
		Holder:   ptr.Deref(lease.Spec.HolderIdentity, ""),
		Duration: time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second,
	}
	if lease.Spec.RenewTime != nil {
		seen.Renewed = lease.Spec.RenewTime.Time
	}
	return []monitor.Lease{seen}
}

func describeExits(pod *corev1.Pod) []monitor.Exit {
	var exits []monitor.Exit
	for _, container := range pod.Status.ContainerStatuses {
		for _, state := range []corev1.ContainerState{container.LastTerminationState, container.State} {
			if state.Terminated != nil {
				exits = append(exits, monitor.Exit{At: time.Now(), Pod: pod.Name, Finished: state.Terminated.FinishedAt.Time})
			}
		}
	}
	return exits
}

func describeStatus(manager *v1alpha1.RolloutManager) []monitor.Status {
	status := manager.Status
	seen := monitor.Status{
		At:         time.Now(),
		Generation: status.ObservedGeneration,
		Ready:      meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady),
	}
	if status.Rollback != nil {
		seen.Undone = status.Rollback.Generation
	}
	if status.LastGood != nil {
		seen.LastGood = status.LastGood.Template
	}
	return []monitor.Status{seen}
}
