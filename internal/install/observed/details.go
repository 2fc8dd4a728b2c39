package observed

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/fields"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// Details are the facts that only some kinds have.
type Details struct {
	// UserData says that a Secret or ConfigMap holds keys that are not ours.
	UserData bool
	// Revision makes each change to a user's Secret count, as nothing of its data is kept.
	Revision string
	// CopiedFor is the RolloutManager whose spec.notificationSecretRef has put keys into a Secret.
	CopiedFor types.UID
	// SessionKey is the one piece of a Secret that is kept. The operator made it up, and must plan it again unchanged.
	SessionKey string
	// Plugins holds the plugin lists in a ConfigMap.
	Plugins map[string]string
	// UserPlugins holds those of its plugin lists that someone else wrote.
	UserPlugins map[string]string
	// Digests stands for the value of each of a ConfigMap's other keys, unless that is empty.
	Digests map[string]string
	// Annotations are those of a ServiceAccount that is not ours. They are nil otherwise.
	Annotations map[string]string
	// Aggregated says that a ClusterRole has an aggregation rule.
	Aggregated bool
	// RoleRef is what a binding grants.
	RoleRef *rbacv1.RoleRef
	// SubjectNamespaces are those of a ClusterRoleBinding's accounts.
	SubjectNamespaces []string
	// Terms is the annotation of that name on a ClusterRole or its binding.
	Terms string
	// GuardsRollouts and GuardsManagers say that an admission policy matches the CRD of Rollouts, or of RolloutManagers.
	GuardsRollouts, GuardsManagers bool

	CRD        *CRD
	Deployment *Deployment
	Lease      *Lease
	Pod        *Pod
}

// CRD is the state of a CustomResourceDefinition.
type CRD struct {
	Established bool
	// Served lists the API versions that can be used.
	Served []string
	// Gaps lists the fields of the embedded CRD that this one lacks.
	Gaps []string
	// Bundled says that OLM has labelled it as a part of this operator's package, and of no other.
	Bundled bool
}

// Serves reports whether the object is a CRD whose given version can be used now.
func (o *Object) Serves(version string) bool {
	return o != nil && o.CRD != nil && !o.Deleting && o.CRD.Established && slices.Contains(o.CRD.Served, version)
}

// Extensible reports whether the object is a CRD of ours that lacks fields, and has a schema to add them to.
func (o *Object) Extensible(homeCluster string) bool {
	return o.IsOurs(homeCluster) && len(o.CRD.Gaps) > 0 && slices.Contains(o.CRD.Served, crds.APIVersion)
}

func detailsOf(source metav1.Object) Details {
	switch typed := source.(type) {
	case *admissionv1.ValidatingAdmissionPolicy:
		return Details{GuardsRollouts: matchesName(typed, crds.Rollouts), GuardsManagers: matchesName(typed, plan.OwnerCRD)}
	case *rbacv1.ClusterRole:
		return Details{Aggregated: typed.AggregationRule != nil, Terms: typed.Annotations[plan.AnnotationTerms]}
	case *rbacv1.RoleBinding:
		return Details{RoleRef: new(typed.RoleRef)}
	case *rbacv1.ClusterRoleBinding:
		details := Details{RoleRef: new(typed.RoleRef), Terms: typed.Annotations[plan.AnnotationTerms]}
		for _, subject := range typed.Subjects {
			if subject.Kind == rbacv1.ServiceAccountKind {
				details.SubjectNamespaces = append(details.SubjectNamespaces, subject.Namespace)
			}
		}
		return details
	case *coordinationv1.Lease:
		return Details{Lease: leaseOf(typed, time.Now())}
	case *apiextensionsv1.CustomResourceDefinition:
		return Details{CRD: crdOf(typed)}
	case *appsv1.Deployment:
		return Details{Deployment: deploymentOf(typed)}
	case *corev1.Pod:
		return Details{Pod: podOf(typed)}
	default:
		return Details{}
	}
}

func secretDetails(secret *corev1.Secret, ownership fields.Ownership) Details {
	if secret.Name == plan.SessionSecretName {
		key, hasKey := secret.Data[plan.KeySession]
		return Details{SessionKey: string(key), UserData: len(secret.Data) > 1 || (len(secret.Data) == 1 && !hasKey)}
	}
	details := Details{CopiedFor: types.UID(secret.Annotations[plan.AnnotationCopiedFor])}
	for key := range secret.Data {
		details.UserData = details.UserData || !ownership.OwnsKey(key)
	}
	if details.UserData {
		details.Revision = secret.ResourceVersion
	}
	return details
}

func matchesName(policy *admissionv1.ValidatingAdmissionPolicy, name string) bool {
	constraints := policy.Spec.MatchConstraints
	matches := func(rule admissionv1.NamedRuleWithOperations) bool { return slices.Contains(rule.ResourceNames, name) }
	return constraints != nil && slices.ContainsFunc(constraints.ResourceRules, matches)
}

func configMapDetails(configMap *corev1.ConfigMap, ownership fields.Ownership) Details {
	var details Details
	note := func(key string, value []byte) {
		details.UserData = details.UserData || !ownership.OwnsKey(key)
		if len(value) > 0 && !ownership.OwnsKey(key) {
			sum := sha256.Sum256(value)
			details.Digests = with(details.Digests, key, hex.EncodeToString(sum[:8]))
		}
	}
	for key, value := range configMap.BinaryData {
		note(key, value)
	}
	for key, value := range configMap.Data {
		if configMap.Name == plan.PluginConfigMapName && slices.Contains(plan.PluginKeys, key) && !ownership.WroteKey(key) {
			details.UserPlugins = with(details.UserPlugins, key, value)
		}
		switch {
		case configMap.Name != plan.PluginConfigMapName:
			note(key, []byte(value))
		case key == plan.KeyTrafficPlugins, key == plan.KeyMetricPlugins,
			key == plan.KeyStepPlugins && ownership.OwnsKey(key):
			details.Plugins = with(details.Plugins, key, value)
		case key != plan.KeyStaleMetricPlugins:
			note(key, []byte(value))
		}
	}
	return details
}

// with sets a key in a map that is only allocated when it is needed.
func with(entries map[string]string, key, value string) map[string]string {
	if entries == nil {
		entries = map[string]string{}
	}
	entries[key] = value
	return entries
}

func crdOf(source *apiextensionsv1.CustomResourceDefinition) *CRD {
	crd := &CRD{
		Established: apihelpers.IsCRDConditionTrue(source, apiextensionsv1.Established),
		Gaps:        crds.Gaps(source),
		Bundled:     isBundled(source.Labels),
	}
	for _, version := range source.Spec.Versions {
		if version.Served {
			crd.Served = append(crd.Served, version.Name)
		}
	}
	return crd
}

func isBundled(labels map[string]string) (bundled bool) {
	for key := range labels {
		isOurs := strings.HasPrefix(key, plan.LabelPrefixOurPackage)
		if !isOurs && strings.HasPrefix(key, plan.LabelPrefixOLMPackage) {
			return false
		}
		bundled = bundled || isOurs
	}
	return bundled
}
