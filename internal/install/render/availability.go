package render

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

const leastHAReplicas = 2

func (in install) replicas() int32 {
	if !in.spec.HA.IsEnabled() {
		return 1
	}
	return ptr.Deref(in.spec.HA.Replicas, leastHAReplicas)
}

func (in install) budgetStep() plan.Step {
	if !in.spec.HA.IsEnabled() {
		// With one replica, a budget could only block every drain.
		return unusedStep(StepDisruptionBudget, absent(plan.PodDisruptionBudget, in.namespace(), Name))
	}
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: in.meta(Name), Spec: policyv1.PodDisruptionBudgetSpec{
		MaxUnavailable: new(intstr.FromInt32(1)),
		Selector:       &metav1.LabelSelector{MatchLabels: in.podSelector()},
		// The pod of a failed change must not hold up a drain.
		UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
	}}
	return plan.Step{Name: StepDisruptionBudget, Objects: objects(present(plan.PodDisruptionBudget, plan.Exclusive, budget))}
}

// needsNodePerReplica reports whether two of the controller's pods may never share a node.
func (in install) needsNodePerReplica() bool {
	return in.spec.HA.IsEnabled() && in.spec.HA.AntiAffinity != v1alpha1.AntiAffinityPreferred
}

func (in install) affinity() *corev1.Affinity {
	if !in.spec.HA.IsEnabled() {
		return nil
	}
	apart := func(topologyKey string) corev1.PodAffinityTerm {
		return corev1.PodAffinityTerm{LabelSelector: &metav1.LabelSelector{MatchLabels: in.selector()}, TopologyKey: topologyKey}
	}
	byNode, byZone := apart(corev1.LabelHostname), apart(corev1.LabelTopologyZone)
	rules := &corev1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 100, PodAffinityTerm: byZone}},
	}
	if in.needsNodePerReplica() {
		rules.RequiredDuringSchedulingIgnoredDuringExecution = []corev1.PodAffinityTerm{byNode}
	} else {
		rules.PreferredDuringSchedulingIgnoredDuringExecution = append(rules.PreferredDuringSchedulingIgnoredDuringExecution,
			corev1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: byNode})
	}
	return &corev1.Affinity{PodAntiAffinity: rules}
}
