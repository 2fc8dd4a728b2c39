package render

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// The operator may write only a few names of cluster roles, so cluster-scoped installs share them. Each adds its own
// account to the bindings, and keeps the others' for as long as they need it. All must render the same objects, or they
// would undo one another's writes.

// Sharing is what the cluster shows of the cluster roles.
type Sharing struct {
	// Bound says that the install's own account is a subject of the bindings.
	Bound bool
	// Others are the installs in other namespaces that are bound, and still need to be.
	Others []Sharer
	// OwnerUID is the RolloutManager that the bindings record.
	OwnerUID types.UID
	// Terms has the annotation of that name, by the name of the role.
	Terms map[string]string
	// OwnPlugins are the lists in the install's own ConfigMap.
	OwnPlugins map[string]string
}

// Sharer is an install that uses the cluster roles.
type Sharer struct {
	Namespace string
	// Manager is nil for an orphan.
	Manager *v1alpha1.RolloutManager
	// Refused says that nothing may be granted on account of its spec.
	Refused bool
	// Follows says that its install would be brought to its spec, once the others agree with that.
	Follows bool
	// Plugins has the lists that its pods may have loaded: those in its ConfigMap, and the last good ones.
	Plugins []map[string]string
	// Dashboard says that it uses the dashboard's role too.
	Dashboard bool
}

func (s Sharer) String() string {
	if s.Manager == nil {
		return DeploymentRef(s.Namespace).String()
	}
	return plan.Ref{Kind: plan.RolloutManager, Namespace: s.Manager.Namespace, Name: s.Manager.Name}.String()
}

// usersOf returns the other installs that need a cluster role.
func (s Sharing) usersOf(role string) []Sharer {
	return slices.DeleteFunc(slices.Clone(s.Others), func(other Sharer) bool {
		return role == DashboardName && !other.Dashboard
	})
}

// sharers returns all that use a cluster role, this install included, in an order that each of them arrives at.
func (in install) sharers(role string) []Sharer {
	self := Sharer{
		Namespace: in.namespace(), Manager: in.manager,
		Plugins: []map[string]string{in.facts.Sharing.OwnPlugins, in.facts.ServingPlugins},
	}
	all := append(in.facts.Sharing.usersOf(role), self)
	slices.SortFunc(all, func(a, b Sharer) int { return cmp.Compare(a.Namespace, b.Namespace) })
	return all
}

func (in install) sharesRoles() bool {
	return !in.spec.NamespaceScoped && len(in.facts.Sharing.Others) > 0
}

// as returns the input that another install renders from, as far as it is known.
func (in install) as(manager *v1alpha1.RolloutManager) install {
	return install{manager: manager, spec: &manager.Spec, settings: in.settings, facts: in.facts}
}

// roleMeta is for a cluster role and its binding. While they are shared they have everyone's additionalMetadata, and
// keep the owner that they have.
func (in install) roleMeta(role string) metav1.ObjectMeta {
	owner, additional := in, v1alpha1.ResourceMetadata{}
	for _, sharer := range in.sharers(Name) {
		if sharer.Manager == nil {
			continue
		}
		if sharer.Manager.UID == in.facts.Sharing.OwnerUID {
			owner = in.as(sharer.Manager)
		}
		if theirs := in.as(sharer.Manager).additional(); !sharer.Refused {
			additional.Labels = merged(additional.Labels, theirs.Labels)
			additional.Annotations = merged(additional.Annotations, theirs.Annotations)
		}
	}
	meta := owner.clusterMeta(role, additional)
	meta.Annotations[plan.AnnotationTerms] = termsOf(role, in.spec)
	return meta
}

// termsOf describes the part of a spec that all who share a role must agree on.
func termsOf(role string, spec *v1alpha1.RolloutManagerSpec) string {
	if role == DashboardName {
		return fmt.Sprintf("readOnly: %t", spec.Dashboard.IsReadOnly())
	}
	providers := "all"
	if spec.RBAC != nil && spec.RBAC.Providers != nil {
		providers = fmt.Sprint(slices.Sorted(slices.Values(spec.RBAC.Providers)))
	}
	return fmt.Sprintf("providers: %s, listSecrets: %t", providers, spec.RBAC.ListsSecrets())
}

// CheckSharing refuses a spec that would change the rights of another install, unless that one asks for the same.
// The terms on the roles tell which of two that disagree has been edited, so the other goes on undisturbed.
func CheckSharing(manager *v1alpha1.RolloutManager, sharing Sharing) error {
	check := func(role, field string) error {
		own, inForce := termsOf(role, &manager.Spec), sharing.Terms[role]
		for _, other := range sharing.usersOf(role) {
			theirs := inForce
			if other.Follows {
				theirs = termsOf(role, &other.Manager.Spec)
			}
			if own == inForce || own == theirs {
				continue
			}
			message := fmt.Sprintf("%s is {%s}, but %s shares the ClusterRole %s and has {%s}; set it to the same here, or "+
				"change it in both while both are valid and not suspended", field, own, other, role, cmp.Or(inForce, theirs))
			if theirs == "" {
				message = fmt.Sprintf("%s cannot be compared with the rights that an earlier operator gave %s, which uses the "+
					"ClusterRole %s too; first let a valid cluster-scoped RolloutManager apply that install", field, other, role)
			}
			return &plan.Obstacle{Kind: plan.Foreign, Message: message}
		}
		return nil
	}
	switch {
	case manager.Spec.NamespaceScoped:
		return nil
	case manager.Spec.Dashboard.IsEnabled():
		return cmp.Or(check(Name, "spec.rbac"), check(DashboardName, "spec.dashboard"))
	default:
		return check(Name, "spec.rbac")
	}
}

// sharesIngresses reports whether another controller may see the same Ingresses. Each resets the ALB weights of every
// Rollout that is not its own (ingress/alb.go in Argo Rollouts), and would so undo the other's canaries.
func (in install) sharesIngresses() bool {
	return in.facts.Overlapped || in.sharesRoles()
}
