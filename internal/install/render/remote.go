package render

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

func (in install) remote() bool {
	return in.spec.HostCluster != nil
}

func (in install) namespace() string {
	return in.manager.InstallNamespace()
}

// namespaceStep makes no owner of anyone, and adds none of the user's labels: the namespace is never
// deleted, and its labels decide what its pods may do.
func (in install) namespaceStep() plan.Step {
	if !in.remote() {
		return unusedStep(StepNamespace)
	}
	// No spec: applying an empty one would claim the finalizer that the API server adds, which then looks like drift.
	meta := sharedMeta(in.namespace(), in.facts.HomeCluster, v1alpha1.ResourceMetadata{})
	namespace := &metav1.PartialObjectMetadata{ObjectMeta: meta}
	return plan.Step{Name: StepNamespace, Essential: true, Objects: objects(present(plan.Namespace, plan.Default, namespace))}
}

// Removal is the plan backwards, with every object absent. It does not depend on the spec being valid.
func Removal(manager *v1alpha1.RolloutManager, operator settings.Settings, facts Facts) (plan.Plan, error) {
	// Any plan names every object, as present or as absent, so the plainest will do.
	plain := &v1alpha1.RolloutManager{ObjectMeta: manager.ObjectMeta, Spec: v1alpha1.RolloutManagerSpec{HostCluster: manager.Spec.HostCluster}}
	facts.TrustedCAMissing = false
	forwards, err := Plan(plain, operator, facts)
	removal := plan.Plan{Owner: forwards.Owner}
	for _, step := range slices.Backward(forwards.Steps) {
		undo := plan.Step{Name: step.Name}
		for _, object := range step.Objects {
			switch {
			case object.Policy == plan.Absent:
				// These are already in the order of their removal.
				undo.Objects = append(undo.Objects, object)
			case object.Kind != plan.Namespace:
				undo.Objects = slices.Insert(undo.Objects, 0, absent(object.Kind, object.Namespace, object.Name))
			}
		}
		if len(undo.Objects) > 0 {
			removal.Steps = append(removal.Steps, undo)
		}
	}
	return removal, err
}

func (in install) validateHostCluster() field.ErrorList {
	host, policy := in.spec.HostCluster, specPath.Child("deletionPolicy")
	list := oneOf(policy, in.spec.DeletionPolicy, v1alpha1.DeletionPolicyDelete, v1alpha1.DeletionPolicyOrphan)
	if host == nil {
		return list
	}
	path := specPath.Child("hostCluster")
	return slices.Concat(list,
		objectName(path.Child("secretRef", "name"), host.SecretRef.Name),
		invalid(path.Child("namespace"), in.namespace(), validation.IsDNS1123Label(in.namespace())),
	)
}
