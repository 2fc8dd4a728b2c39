package render

import (
	"fmt"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// ObstacleToAdopting says why a controller that runs with the given arguments cannot be replaced
// safely by this spec's, or returns "".
func ObstacleToAdopting(spec *v1alpha1.RolloutManagerSpec, theirArgs []string) string {
	if f, found := lastFlag(theirArgs, "leader-elect"); found && f.is(false) {
		return "it runs with --leader-elect=false, so it would act at the same time as the new pod; remove that flag from it first"
	}
	if f, found := lastFlag(spec.ExtraCommandArgs, "leader-elect"); found && f.is(false) {
		return "spec.extraCommandArgs has --leader-elect=false, so both pods would act at once; remove that flag until it is adopted"
	}
	if namespaced, _ := lastFlag(theirArgs, "namespaced"); spec.NamespaceScoped && !namespaced.is(true) {
		return "it serves every namespace but spec.namespaceScoped is true, so the others would be left without a controller; " +
			"adopt it with a cluster-scoped RolloutManager"
	}
	if theirs, _ := lastFlag(theirArgs, "instance-id"); theirs.value != InstanceID(spec) {
		return fmt.Sprintf("spec.instanceID is %q but it serves the instance id %q, whose Rollouts would be left without a controller; "+
			"set the field to that", InstanceID(spec), shortened(theirs.value))
	}
	return ""
}

func (in install) selector() map[string]string {
	switch {
	case len(in.facts.Selector) > 0:
		return in.facts.Selector
	case in.facts.Predecessor:
		// The other release's pods have our name label. Our anti-affinity and policy must not catch them.
		return map[string]string{plan.LabelName: Name, plan.LabelComponent: Name}
	default:
		return map[string]string{plan.LabelName: Name}
	}
}

// podSelector is what the Service, the policy and the budget select by. That is the name alone,
// except after an adoption: the chart's dashboard pods have the same name.
func (in install) podSelector() map[string]string {
	if _, adopted := in.selector()[plan.LabelComponent]; adopted || in.spec.Adopt {
		return in.selector()
	}
	return map[string]string{plan.LabelName: in.podLabels()[plan.LabelName]}
}
