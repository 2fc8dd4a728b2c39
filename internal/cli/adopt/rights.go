package adopt

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// A binding is a RoleBinding or a ClusterRoleBinding.
type binding struct {
	ref      plan.Ref
	role     rbacv1.RoleRef
	subjects []rbacv1.Subject
}

// bindingsBeside returns the cluster's bindings, without those that are replaced themselves.
func (a *adoption) bindingsBeside(ctx context.Context, replaced []replacement) ([]binding, error) {
	if len(replaced) == 0 {
		// A release that has the operator's names can then be adopted without the right to list bindings.
		return nil, nil
	}
	var local rbacv1.RoleBindingList
	var global rbacv1.ClusterRoleBindingList
	if err := cmp.Or(a.client.List(ctx, &local), a.client.List(ctx, &global)); err != nil {
		return nil, fmt.Errorf("looking for bindings that name the release's accounts and roles: %w", err)
	}
	var bindings []binding
	for _, b := range local.Items {
		ref := plan.Ref{Kind: plan.RoleBinding, Namespace: b.Namespace, Name: b.Name}
		bindings = append(bindings, binding{ref, b.RoleRef, b.Subjects})
	}
	for _, b := range global.Items {
		bindings = append(bindings, binding{plan.Ref{Kind: plan.ClusterRoleBinding, Name: b.Name}, b.RoleRef, b.Subjects})
	}
	return slices.DeleteFunc(bindings, func(b binding) bool {
		return slices.ContainsFunc(replaced, func(r replacement) bool { return refOf(r.live) == b.ref })
	}), nil
}

func (b binding) grantsTo(account plan.Ref) bool {
	return slices.ContainsFunc(b.subjects, func(subject rbacv1.Subject) bool {
		if subject.Kind == rbacv1.UserKind {
			return subject.Name == "system:serviceaccount:"+account.Namespace+":"+account.Name
		}
		return subject.Kind == rbacv1.ServiceAccountKind && subject.Name == account.Name &&
			cmp.Or(subject.Namespace, b.ref.Namespace) == account.Namespace
	})
}

func (b binding) grants(role plan.Ref) bool {
	return b.role.Kind == string(role.Kind) && b.role.Name == role.Name &&
		(role.Namespace == "" || role.Namespace == b.ref.Namespace)
}

// grant applies the role and the binding for the release's additional rules.
func (a *adoption) grant(ctx context.Context, rights []plan.Manifest) error {
	for _, object := range rights {
		content, err := plan.Content(object)
		request := &unstructured.Unstructured{Object: content}
		ref := plan.Ref{Kind: plan.Kind(request.GetKind()), Namespace: object.GetNamespace(), Name: object.GetName()}
		if err == nil {
			err = a.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(request))
		}
		if err != nil {
			return fmt.Errorf("applying the %s for providerRBAC.additionalRules: %w", ref, err)
		}
		a.say("applied %s", ref)
	}
	return nil
}

// chooseDeletions decides which of the replaced objects go, and says what does not follow them to their new names.
func (p *proposal) chooseDeletions(replaced []replacement, bindings []binding) {
	for _, r := range replaced {
		old := refOf(r.live)
		if old.Kind == plan.ServiceAccount {
			p.changes = append(p.changes, r.accountChanges(bindings)...)
		}
		if old.Kind == plan.Service {
			p.notes = append(p.notes, fmt.Sprintf("%s gives way to %s; point your own routes and scrapers at that name",
				old, r.successor.Name))
		}
		user := slices.IndexFunc(bindings, func(b binding) bool { return b.grants(old) })
		switch {
		case user >= 0:
			p.notes = append(p.notes, fmt.Sprintf("%s stays, because the %s refers to it", old, bindings[user].ref))
			// The operator itself deletes the controller, whatever its annotations, so that only one runs.
		case isKept(r.live) && r.successor != render.DeploymentRef(old.Namespace):
			p.notes = append(p.notes, fmt.Sprintf("%s stays, because it has %s: keep", old, plan.AnnotationHelmPolicy))
		default:
			p.deletions = append(p.deletions, r)
		}
	}
}

func (r replacement) accountChanges(bindings []binding) (changes []string) {
	old := refOf(r.live)
	isToolAnnotation := func(key string) bool { return slices.Contains(render.ToolAnnotations, key) }
	if keys := slices.DeleteFunc(slices.Sorted(maps.Keys(r.live.Annotations)), isToolAnnotation); len(keys) > 0 {
		changes = append(changes, fmt.Sprintf("%s gives way to %s, and has the annotations %s; "+
			"let a cloud identity behind them accept the new name",
			old, r.successor.Name, strings.Join(keys, ", ")))
	}
	for _, b := range bindings {
		if b.grantsTo(old) && !b.grantsTo(r.successor) {
			changes = append(changes, fmt.Sprintf("%s gives way to %s, which the %s does not name; add it to the subjects",
				old, r.successor.Name, b.ref))
		}
	}
	return changes
}
