package render

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

func (in install) accountAnnotations() map[string]string {
	if in.spec.ServiceAccount == nil {
		return nil
	}
	return withoutPrefix(in.spec.ServiceAccount.Annotations, plan.MarkPrefix)
}

// WithAccountUID marks the pods of a Deployment with the UID of their ServiceAccount, so that an account which is made
// anew replaces the pods whose tokens died with the old one. It is apart from Plan because a first install knows that
// UID only once its first step is applied. It returns any other object as it is.
func WithAccountUID(object plan.Object, uidOf func(plan.Ref) types.UID) plan.Object {
	deployment, ok := object.Body.(*appsv1.Deployment)
	// A rollback may put back the template of another operator, which must stay the same to select its ReplicaSet.
	if !ok || deployment.Spec.Template.Labels[plan.LabelManaged] == "" {
		return object
	}
	pods := &deployment.Spec.Template
	uid := uidOf(plan.Ref{Kind: plan.ServiceAccount, Namespace: object.Namespace, Name: pods.Spec.ServiceAccountName})
	if uid != "" {
		marked := *deployment
		marked.Spec.Template.Annotations = merged(pods.Annotations, map[string]string{plan.AnnotationAccountUID: string(uid)})
		object.Body = &marked
	}
	return object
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
