package render

import (
	"cmp"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

const leastHAReplicas = 2

func (in install) budgetStep() plan.Step {
	if !in.spec.HA.HasBudget() {
		return unusedStep(StepDisruptionBudget, absent(plan.PodDisruptionBudget, in.namespace(), Name))
	}
	given := cmp.Or(in.spec.HA.DisruptionBudget, &v1alpha1.DisruptionBudgetSpec{})
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: in.metaWith(Name, given.ResourceMetadata)}
	budget.Spec = policyv1.PodDisruptionBudgetSpec{
		MinAvailable: given.MinAvailable, MaxUnavailable: given.MaxUnavailable,
		Selector: &metav1.LabelSelector{MatchLabels: in.podSelector()},
		// The pod of a failed change must not hold up a drain.
		UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
	}
	if given.MinAvailable == nil && given.MaxUnavailable == nil {
		budget.Spec.MaxUnavailable = new(intstr.FromInt32(1))
	}
	object := present(plan.PodDisruptionBudget, plan.Exclusive, budget)
	return plan.Step{Name: StepDisruptionBudget, Objects: objects(object)}
}

func (in install) affinity() *corev1.Affinity {
	if !in.spec.HA.IsEnabled() || in.patchesAntiAffinity() {
		return nil
	}
	selector := &metav1.LabelSelector{MatchLabels: in.selector()}
	byNode := corev1.PodAffinityTerm{LabelSelector: selector, TopologyKey: corev1.LabelHostname}
	byZone := corev1.PodAffinityTerm{LabelSelector: selector, TopologyKey: corev1.LabelTopologyZone}
	required := []corev1.PodAffinityTerm{byNode}
	preferred := []corev1.WeightedPodAffinityTerm{{Weight: 100, PodAffinityTerm: byZone}}
	if in.spec.HA.AntiAffinity == v1alpha1.AntiAffinityPreferred {
		required = nil
		preferred = append(preferred, corev1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: byNode})
	}
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution:  required,
		PreferredDuringSchedulingIgnoredDuringExecution: preferred,
	}}
}

// patchesAntiAffinity reports whether the user has one of their own. A merge would leave our required terms beside
// their preferred ones.
func (in install) patchesAntiAffinity() bool {
	var patch struct {
		Spec struct {
			Affinity struct{ PodAntiAffinity *struct{} }
		}
	}
	// The merge reports what is wrong with a patch.
	return in.spec.PodTemplate != nil && json.Unmarshal(in.spec.PodTemplate.Raw, &patch) == nil &&
		patch.Spec.Affinity.PodAntiAffinity != nil
}
