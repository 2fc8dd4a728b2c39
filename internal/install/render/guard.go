package render

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// GuardName is the name of the admission policy that refuses harmful deletions, and of its binding.
const GuardName = Name + "-guard"

// The guard's two objects.
var (
	GuardPolicy  = plan.Ref{Kind: plan.AdmissionPolicy, Name: GuardName}
	GuardBinding = plan.Ref{Kind: plan.AdmissionPolicyBinding, Name: GuardName}
)

// OwnCRDs names the CRDs in config/crd.
var OwnCRDs = []string{
	"rolloutfleets.argoproj.io",
	plan.OwnerCRD,
	"rolloutmanagersets.argoproj.io",
	"rollouttriggers.argoproj.io",
	"workloadreports.argoproj.io",
}

// Guard says what a cluster has to lose. With neither field set, it needs no guard.
type Guard struct {
	// Installs says that Argo Rollouts is installed on the cluster.
	Installs bool
	// Managers says that the cluster holds RolloutManagers, wherever they install.
	Managers bool
}

// Step renders the guard for the operator of the given cluster. Another operator's serves in its place.
func (g Guard) Step(homeCluster string) plan.Step {
	if g == (Guard{}) {
		return plan.Step{Objects: []plan.Object{
			{Ref: GuardBinding, Policy: plan.Absent}, {Ref: GuardPolicy, Policy: plan.Absent},
		}}
	}
	metadata := sharedMeta(GuardName, homeCluster, v1alpha1.ResourceMetadata{})
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: metadata, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		// A fault in an expression must not keep a namespace from being deleted.
		FailurePolicy: new(admissionv1.Ignore),
		// The API server fills in these defaults, and would otherwise seem to have changed the value.
		MatchConstraints: &admissionv1.MatchResources{
			MatchPolicy:       new(admissionv1.Equivalent),
			NamespaceSelector: &metav1.LabelSelector{},
			ObjectSelector:    &metav1.LabelSelector{},
			ResourceRules:     g.resourceRules(),
		},
		Variables:   guardVariables,
		Validations: g.validations(),
	}}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metadata}
	binding.Spec.PolicyName = GuardName
	binding.Spec.ValidationActions = []admissionv1.ValidationAction{admissionv1.Deny}
	return plan.Step{Objects: objects(
		present(GuardPolicy.Kind, plan.Default, policy), present(GuardBinding.Kind, plan.Default, binding),
	)}
}

func (g Guard) resourceRules() []admissionv1.NamedRuleWithOperations {
	var definitions []string
	if g.Installs {
		definitions = append(definitions, crds.Names...)
	}
	if g.Managers {
		definitions = append(definitions, OwnCRDs...)
	}
	rules := []admissionv1.NamedRuleWithOperations{
		deletionOf("apiextensions.k8s.io", "customresourcedefinitions", definitions...),
		deletionOf("", "secrets", NotificationSecretName),
		deletionOf("", "configmaps", Names[plan.ConfigMap]...),
		deletionOf("", "serviceaccounts", Name),
	}
	if g.Managers {
		managers := deletionOf(v1alpha1.GroupVersion.Group, "rolloutmanagers")
		managers.Resources = append(managers.Resources, "rolloutmanagersets")
		managers.Operations = append(managers.Operations, admissionv1.Update)
		rules = append(rules, managers)
	}
	return rules
}

// deletionOf also matches the empty name, which is what admission sees for each object of a deletecollection.
func deletionOf(group, resource string, names ...string) (rule admissionv1.NamedRuleWithOperations) {
	rule.Operations = []admissionv1.OperationType{admissionv1.Delete}
	rule.Rule = admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"*"}, Resources: []string{resource}}
	rule.Scope = new(admissionv1.AllScopes)
	if len(names) > 0 {
		rule.ResourceNames = slices.Concat(names, []string{""})
	}
	return rule
}
