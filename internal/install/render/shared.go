package render

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// Shared renders the cluster-scoped objects that serve every install, apart from the guard. They come before Plan's.
func Shared(manager *v1alpha1.RolloutManager, facts Facts) (plan.Plan, error) {
	var definitions []plan.Object
	for _, name := range facts.MissingCRDs {
		definition, err := CRD(name, facts.HomeCluster)
		if err != nil {
			return plan.Plan{}, err
		}
		definitions = append(definitions, definition)
	}
	return plan.Plan{Owner: SharedOwner(manager, facts.HomeCluster), Steps: []plan.Step{
		{Name: StepCRDs, Objects: definitions},
		{Name: StepAggregateRoles, Objects: AggregateRoles(manager, facts.HomeCluster)},
	}}, nil
}

// SharedOwner is for writing the shared objects on behalf of a RolloutManager. They record none as their owner.
func SharedOwner(manager *v1alpha1.RolloutManager, homeCluster string) plan.Owner {
	// A tenant adopts nothing outside its namespace.
	adopt := manager.Spec.Adopt && !manager.Spec.NamespaceScoped
	return plan.Owner{Generation: manager.Generation, HomeCluster: homeCluster, Adopt: adopt}
}

// CRD renders one of Argo Rollouts' CRDs. No plan has one as Absent: deleting a CRD deletes every Rollout, and the pods
// that serve traffic.
func CRD(name, homeCluster string) (plan.Object, error) {
	crd, err := crds.Load(name)
	if err != nil {
		return plan.Object{}, err
	}
	crd.ObjectMeta = sharedMeta(name, homeCluster, v1alpha1.ResourceMetadata{})
	crd.Annotations[plan.AnnotationCRDVersion] = crds.Release()
	return present(plan.CRD, plan.Default, crd), nil
}

// AggregateRoles renders the ClusterRoles that add Argo Rollouts' kinds to admin, edit and view.
func AggregateRoles(manager *v1alpha1.RolloutManager, homeCluster string) []plan.Object {
	// Nothing that a tenant writes may reach a cluster-scoped object.
	var additional v1alpha1.ResourceMetadata
	if !manager.Spec.NamespaceScoped {
		additional = install{spec: &manager.Spec}.additional()
	}
	var roles []plan.Object
	for _, audience := range []string{"admin", "edit", "view"} {
		meta := sharedMeta(aggregateRoleName(audience), homeCluster, additional)
		meta.Labels[plan.LabelName] = meta.Name
		meta.Labels[plan.LabelComponent] = "aggregate-cluster-role"
		meta.Labels[aggregationPrefix+"aggregate-to-"+audience] = "true"
		role := &rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{aggregateRule(audience)}}
		roles = append(roles, present(plan.ClusterRole, plan.Default, role))
	}
	return roles
}

func aggregateRoleName(audience string) string {
	return Name + "-aggregate-to-" + audience
}
