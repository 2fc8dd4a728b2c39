package plan

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is a kind of object that an install is made of, or that it depends on.
type Kind string

// The kinds that the operator writes or reads.
const (
	AdmissionPolicy        Kind = "ValidatingAdmissionPolicy"
	AdmissionPolicyBinding Kind = "ValidatingAdmissionPolicyBinding"
	APIService             Kind = "APIService"
	ClusterRole            Kind = "ClusterRole"
	ClusterRoleBinding     Kind = "ClusterRoleBinding"
	ConfigMap              Kind = "ConfigMap"
	CRD                    Kind = "CustomResourceDefinition"
	Deployment             Kind = "Deployment"
	Event                  Kind = "Event"
	HTTPRoute              Kind = "HTTPRoute"
	Ingress                Kind = "Ingress"
	Lease                  Kind = "Lease"
	Namespace              Kind = "Namespace"
	NetworkPolicy          Kind = "NetworkPolicy"
	Pod                    Kind = "Pod"
	PodDisruptionBudget    Kind = "PodDisruptionBudget"
	PrometheusRule         Kind = "PrometheusRule"
	ReplicaSet             Kind = "ReplicaSet"
	Role                   Kind = "Role"
	RoleBinding            Kind = "RoleBinding"
	RolloutManager         Kind = OwnerKind
	Route                  Kind = "Route"
	Secret                 Kind = "Secret"
	Service                Kind = "Service"
	ServiceAccount         Kind = "ServiceAccount"
	ServiceMonitor         Kind = "ServiceMonitor"
)

var apiVersions = map[Kind]string{
	AdmissionPolicy:        "admissionregistration.k8s.io/v1",
	AdmissionPolicyBinding: "admissionregistration.k8s.io/v1",
	APIService:             "apiregistration.k8s.io/v1",
	ClusterRole:            "rbac.authorization.k8s.io/v1",
	ClusterRoleBinding:     "rbac.authorization.k8s.io/v1",
	ConfigMap:              "v1",
	CRD:                    "apiextensions.k8s.io/v1",
	Deployment:             "apps/v1",
	Event:                  "v1",
	HTTPRoute:              "gateway.networking.k8s.io/v1",
	Ingress:                "networking.k8s.io/v1",
	Lease:                  "coordination.k8s.io/v1",
	Namespace:              "v1",
	NetworkPolicy:          "networking.k8s.io/v1",
	Pod:                    "v1",
	PodDisruptionBudget:    "policy/v1",
	PrometheusRule:         "monitoring.coreos.com/v1",
	ReplicaSet:             "apps/v1",
	Role:                   "rbac.authorization.k8s.io/v1",
	RoleBinding:            "rbac.authorization.k8s.io/v1",
	RolloutManager:         "argoproj.io/v1alpha1",
	Route:                  "route.openshift.io/v1",
	Secret:                 "v1",
	Service:                "v1",
	ServiceAccount:         "v1",
	ServiceMonitor:         "monitoring.coreos.com/v1",
}

// GVK returns the version of the kind that the operator speaks.
func (k Kind) GVK() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(apiVersions[k], string(k))
}

// ClusterScoped reports whether objects of the kind have no namespace.
func (k Kind) ClusterScoped() bool {
	switch k {
	case AdmissionPolicy, AdmissionPolicyBinding, APIService, ClusterRole, ClusterRoleBinding, CRD, Namespace:
		return true
	default:
		return false
	}
}

// Kinds returns every kind above.
func Kinds() []Kind {
	return slices.Sorted(maps.Keys(apiVersions))
}

// Ref names one object. Namespace is empty for a cluster-scoped one.
type Ref struct {
	Kind      Kind
	Namespace string
	Name      string
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return string(r.Kind) + " " + r.Name
	}
	return string(r.Kind) + " " + r.Namespace + "/" + r.Name
}
