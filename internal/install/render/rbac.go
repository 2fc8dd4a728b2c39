package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// scopes returns where the install's roles go, and where those of the other scope would be.
// The cluster is "".
func (in install) scopes() (own, other string) {
	if in.spec.NamespaceScoped {
		return in.namespace(), ""
	}
	return "", in.namespace()
}

// rbac grants new rights before it drops old ones, so that the controller is never without.
func (in install) rbac() []plan.Object {
	// A rollback must not take from other installs the rights that they have agreed on.
	if fallback := in.facts.Fallback; fallback != nil && fallback.RBAC != nil && !in.sharesRoles() {
		// The scope stays the spec's. Only an admitted spec, never a status, can cause a cluster-scoped grant.
		in.spec = new(*in.spec)
		in.spec.RBAC, in.spec.Plugins = fallback.RBAC, v1alpha1.Plugins{}
		in.facts.ServingPlugins = fallback.Plugins
	}
	extra, home := append(in.narrowed(in.extraRules()), in.pluginRules()...), in.homeRules()
	own, other := in.scopes()
	grants := in.grant(own, Name, Name, in.narrowed(baseRules()))
	if in.spec.NamespaceScoped {
		grants = slices.Concat(grants, in.grant(own, ExtraRoleName, Name, append(extra, home...)))
		if in.facts.KeepClusterRoles {
			return grants
		}
		return slices.Concat(grants, in.revoke(other, Name), in.revoke(other, ExtraRoleName))
	}
	grants = slices.Concat(grants, in.grant(own, ExtraRoleName, Name, extra), in.revoke(other, Name))
	if len(home) == 0 {
		return append(grants, in.revoke(other, ExtraRoleName)...)
	}
	return append(in.grant(other, ExtraRoleName, Name, home), grants...)
}

// grant gives an account a role in a namespace, or in the whole cluster for "".
func (in install) grant(namespace, name, account string, rules []rbacv1.PolicyRule) []plan.Object {
	accountIn := func(namespace string) rbacv1.Subject {
		return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Name: account, Namespace: namespace}
	}
	role := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: string(plan.Role), Name: name}
	if namespace != "" {
		binding := &rbacv1.RoleBinding{
			ObjectMeta: in.meta(name), RoleRef: role, Subjects: []rbacv1.Subject{accountIn(namespace)},
		}
		return objects(
			present(plan.Role, plan.Exclusive, &rbacv1.Role{ObjectMeta: in.meta(name), Rules: rules}),
			present(plan.RoleBinding, plan.Exclusive, binding),
		)
	}
	role.Kind = string(plan.ClusterRole)
	binding := &rbacv1.ClusterRoleBinding{ObjectMeta: in.roleMeta(name), RoleRef: role}
	for _, sharer := range in.sharers(name) {
		binding.Subjects = append(binding.Subjects, accountIn(sharer.Namespace))
	}
	return objects(
		present(plan.ClusterRole, plan.Exclusive, &rbacv1.ClusterRole{ObjectMeta: in.roleMeta(name), Rules: rules}),
		present(plan.ClusterRoleBinding, plan.Exclusive, binding),
	)
}

// revoke leaves a cluster role that other installs use. They take this one's account out of the binding.
func (in install) revoke(namespace, name string) []plan.Object {
	switch {
	case namespace != "":
		return objects(absent(plan.RoleBinding, namespace, name), absent(plan.Role, namespace, name))
	case len(in.facts.Sharing.usersOf(name)) > 0:
		return nil
	default:
		return objects(absent(plan.ClusterRoleBinding, "", name), absent(plan.ClusterRole, "", name))
	}
}

func (in install) accountAnnotations() map[string]string {
	return withoutPrefix(cmp.Or(in.spec.ServiceAccount, &v1alpha1.ServiceAccountSpec{}).Annotations, plan.MarkPrefix)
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
	wanted, theirs := in.accountAnnotations(), in.facts.UserAccountAnnotations
	account := &corev1.ServiceAccount{ObjectMeta: in.meta(Name)}
	account.Annotations = merged(account.Annotations, wanted)
	object := present(plan.ServiceAccount, plan.Default, account)
	step := plan.Step{Name: StepServiceAccount, Essential: true, Objects: objects(object)}

	// A user's account is never written to, and pods without their cloud identity would only seem to work.
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		value, set := theirs[key]
		if theirs != nil && (!set || value != wanted[key]) {
			step.Obstacle = &plan.Obstacle{Kind: plan.Foreign, Message: fmt.Sprintf(
				"spec.serviceAccount.annotations[%s] is %q, but the ServiceAccount %s is not the operator's and lacks it; "+
					"annotate it yourself, or label it %s=true to hand it over",
				key, shortened(wanted[key]), Name, plan.LabelManaged)}
			break
		}
	}
	return step
}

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
	return plan.Owner{UID: manager.UID, Generation: manager.Generation, HomeCluster: homeCluster, Adopt: adopt}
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
