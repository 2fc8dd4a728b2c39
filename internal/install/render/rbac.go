package render

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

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
	base, extra, home := in.narrowed(baseRules()), append(in.narrowed(extraRules()), in.pluginRules()...), in.homeRules()
	own, other := in.scopes()
	if in.spec.NamespaceScoped {
		grants := slices.Concat(in.grant(own, Name, Name, base), in.grant(own, ExtraRoleName, Name, append(extra, home...)))
		if in.facts.ClusterWidePods {
			return grants
		}
		return slices.Concat(grants, revoke(other, Name), revoke(other, ExtraRoleName))
	}
	grants := slices.Concat(in.grant(own, Name, Name, base), in.grant(own, ExtraRoleName, Name, extra), revoke(other, Name))
	if len(home) == 0 {
		return append(grants, revoke(other, ExtraRoleName)...)
	}
	return append(in.grant(other, ExtraRoleName, Name, home), grants...)
}

// grant gives an account a role in a namespace, or in the whole cluster for "".
func (in install) grant(namespace, name, account string, rules []rbacv1.PolicyRule) []plan.Object {
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account, Namespace: in.namespace()}}
	if namespace != "" {
		return objects(
			present(plan.Role, plan.Exclusive, &rbacv1.Role{ObjectMeta: in.meta(name), Rules: rules}),
			present(plan.RoleBinding, plan.Exclusive, &rbacv1.RoleBinding{
				ObjectMeta: in.meta(name), RoleRef: roleRef(plan.Role, name), Subjects: subjects,
			}),
		)
	}
	return objects(
		present(plan.ClusterRole, plan.Exclusive, &rbacv1.ClusterRole{ObjectMeta: in.clusterMeta(name), Rules: rules}),
		present(plan.ClusterRoleBinding, plan.Exclusive, &rbacv1.ClusterRoleBinding{
			ObjectMeta: in.clusterMeta(name), RoleRef: roleRef(plan.ClusterRole, name), Subjects: subjects,
		}),
	)
}

func revoke(namespace, name string) []plan.Object {
	if namespace != "" {
		return objects(absent(plan.RoleBinding, namespace, name), absent(plan.Role, namespace, name))
	}
	return objects(absent(plan.ClusterRoleBinding, "", name), absent(plan.ClusterRole, "", name))
}

func roleRef(kind plan.Kind, name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: string(kind), Name: name}
}
