package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

const allowDelete = "annotate it with " + plan.AnnotationAllowDelete + "=true"

// guardVariables are evaluated only when a rule uses them. Each can refer only to those above it.
var guardVariables = []admissionv1.Variable{
	// The rules cover several kinds, so they go without the type checker.
	variable("old", "dyn(oldObject)"),
	variable("kind", "request.kind.kind"),
	variable("name", "variables.old.metadata.name"),
	variable("annotations", "variables.old.metadata.?annotations.orValue({})"),
	variable("managed", "variables.old.metadata.?labels[?'%s'].orValue('') == 'true'", plan.LabelManaged),
	variable("allowed", `variables.annotations[?'%s'].orValue('') == 'true' ||
		(namespaceObject != null && has(namespaceObject.metadata.deletionTimestamp))`, plan.AnnotationAllowDelete),

	variable("isSecret", "variables.kind == 'Secret' && variables.name == '%s'", NotificationSecretName),
	variable("isConfigMap", "variables.kind == 'ConfigMap' && variables.name in %s", celList(Names[plan.ConfigMap])),
	variable("adopted", "'%s' in variables.annotations", plan.AnnotationAdopted),
	variable("inRelease", "'%s' in variables.annotations", plan.AnnotationHelmRelease),
	// Unlike the GitOps tools, "kubectl delete -f" heeds no keep annotation. These are the managers of "kubectl apply".
	variable("inManifest", `variables.old.metadata.?managedFields.orValue([]).exists(entry,
		entry.manager in ['kubectl', 'kubectl-client-side-apply'])`),
	// An account is worth holding for a cloud identity or a pull Secret, which the one that replaces it would lack.
	variable("isConfiguredAccount", `variables.kind == 'ServiceAccount' && variables.name == '%s' &&
		!variables.managed && (has(variables.old.imagePullSecrets) || variables.annotations.exists(key, !(key in %s)))`,
		Name, celList(ToolAnnotations)),

	// With managed, these two mirror observed.Object.AwaitsHandover, so the operator hands over what the guard holds.
	variable("owned", `'%s' in variables.annotations || variables.old.metadata.?ownerReferences.orValue([]).exists(owner,
		owner.kind == '%s' && owner.apiVersion.startsWith('argoproj.io/'))`,
		plan.AnnotationOwnerUID, plan.OwnerKind),
	variable("hasUserKeys", `has(variables.old.binaryData) || variables.old.?data.orValue({}).exists(key,
		!(variables.name == '%s' && key in %s) &&
		!variables.old.metadata.?managedFields.orValue([]).exists(entry,
			((entry.manager == '%s' && entry.operation == 'Apply') || entry.manager == '%s') &&
			('f:' + key) in entry.fieldsV1[?'f:data'].orValue({})))`,
		PluginConfigMapName, celList([]string{plan.KeyTrafficPlugins, plan.KeyMetricPlugins, plan.KeyStaleMetricPlugins}),
		plan.FieldManager, plan.CreateFieldManager),
}

// ToolAnnotations are those that Helm, kubectl and an adoption leave on an object.
var ToolAnnotations = append(slices.Sorted(maps.Keys(plan.KeepAnnotations)),
	plan.AnnotationHelmRelease, plan.AnnotationHelmNamespace, corev1.LastAppliedConfigAnnotation)

func (g Guard) validations() []admissionv1.Validation {
	rules := []admissionv1.Validation{
		refuse(`(variables.isSecret || variables.isConfigMap || variables.isConfiguredAccount) &&
			variables.adopted && variables.inRelease`,
			"a RolloutManager adopted this object from a Helm release, and its controller would lose the tokens or "+
				"settings in it; run \"manager adopt RELEASE -n NAMESPACE\" to retire the release without that loss, "+
				"or "+allowDelete),
		refuse(`(((variables.isSecret || variables.isConfigMap) && variables.hasUserKeys) ||
			variables.isConfiguredAccount) && variables.adopted && variables.inManifest`,
			"a RolloutManager adopted this object, and its controller would lose the tokens or settings in it; "+
				"leave it, or "+allowDelete),
		refuse(`(variables.isSecret && variables.hasUserKeys && (variables.owned || variables.managed)) ||
			(variables.isConfigMap && variables.owned && variables.hasUserKeys)`,
			"this object holds data that a user added, which would be lost; "+
				"the operator hands it over to the user as soon as it runs, so try again then, or "+allowDelete),
	}
	if g.Installs {
		rules = append(rules, refuse("variables.kind == 'CustomResourceDefinition' && variables.name in "+celList(crds.Names),
			"Argo Rollouts is installed here, and deleting this CRD deletes every object of its kind, "+
				"and with a Rollout its pods; delete the RolloutManagers first, or "+allowDelete))
	}
	if g.Managers {
		rules = append(rules, managerRules...)
	}
	return rules
}

var managerRules = []admissionv1.Validation{
	refuse("variables.kind == 'CustomResourceDefinition' && variables.name in "+celList(OwnCRDs),
		"a RolloutManager exists, and deleting the operator's CRDs deletes every install, trigger and fleet; "+
			"apply the operator's manifests again, and to uninstall delete the RolloutManagers first; or "+allowDelete),
	refuse(`variables.kind == 'RolloutManager' && request.operation == 'DELETE' &&
		variables.old.?spec.?deletionPolicy.orValue('') == 'Orphan' && !has(variables.old.spec.hostCluster) &&
		variables.old.?status.?observedGeneration.orValue(-1) > 0 && !has(variables.old.status.deletionPolicy) &&
		dyn(request.options).?propagationPolicy.orValue('') != 'Orphan'`,
		"spec.deletionPolicy is Orphan, but the operator has not yet let go of the install, which would be deleted; "+
			"try again once status.deletionPolicy is Orphan, or delete with --cascade=orphan"),
	// The finalizer "orphan" is the only record of --cascade=orphan, and the garbage collector removes it at once.
	refuse(fmt.Sprintf(`variables.kind in ['RolloutManager', 'RolloutManagerSet'] && request.operation == 'UPDATE' &&
		has(variables.old.metadata.deletionTimestamp) && '%[1]s' in variables.old.metadata.?finalizers.orValue([]) &&
		!('%[1]s' in dyn(object).metadata.?finalizers.orValue([])) &&
		'%[2]s' in dyn(object).metadata.?finalizers.orValue([])`,
		metav1.FinalizerOrphanDependents, v1alpha1.FinalizerUninstall),
		"the operator has not yet seen that this deletion orphans, and would uninstall from the host cluster; "+
			"try again once it runs"),
}

func variable(name, format string, args ...any) admissionv1.Variable {
	return admissionv1.Variable{Name: name, Expression: oneLine(fmt.Sprintf(format, args...))}
}

func refuse(condition, message string) admissionv1.Validation {
	return admissionv1.Validation{
		Expression: oneLine("variables.allowed || !(" + condition + ")"),
		Message:    message,
		Reason:     new(metav1.StatusReasonForbidden),
	}
}

func celList(names []string) string {
	return "['" + strings.Join(names, "', '") + "']"
}

func oneLine(expression string) string {
	return strings.Join(strings.Fields(expression), " ")
}
