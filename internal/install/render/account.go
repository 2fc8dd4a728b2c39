package render

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

func (in install) accountAnnotations() map[string]string {
	if in.spec.ServiceAccount == nil {
		return nil
	}
	return withoutPrefix(in.spec.ServiceAccount.Annotations, plan.MarkPrefix)
}

func (in install) accountStep() plan.Step {
	account, wanted := &corev1.ServiceAccount{ObjectMeta: in.meta(Name)}, in.accountAnnotations()
	account.Annotations = merged(account.Annotations, wanted)
	step := plan.Step{Name: StepServiceAccount, Essential: true, Objects: objects(present(plan.ServiceAccount, plan.Default, account))}

	// A user's account is never written to, and pods without their cloud identity would only seem to work.
	if theirs := in.facts.UserAccountAnnotations; theirs != nil {
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			if value, set := theirs[key]; !set || value != wanted[key] {
				step.Obstacle = &plan.Obstacle{Kind: plan.Foreign, Message: fmt.Sprintf(
					"spec.serviceAccount.annotations[%s] is %q, but the ServiceAccount %s is not the operator's and lacks it; "+
						"annotate it yourself, or label it %s=true to hand it over", key, shortened(wanted[key]), Name, plan.LabelManaged)}
				break
			}
		}
	}
	return step
}
