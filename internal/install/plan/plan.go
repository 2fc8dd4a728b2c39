// Package plan is the vocabulary between the renderer, which says what an install consists of,
// and the applier, which makes it so.
package plan

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Plan lists what a RolloutManager needs, in order.
type Plan struct {
	Owner Owner
	Steps []Step
}

// Owner identifies whom a plan is for.
type Owner struct {
	// UID and Generation are the RolloutManager's.
	UID        types.UID
	Generation int64
	// HomeCluster is the ID of the cluster that holds the RolloutManager.
	HomeCluster string
	// Adopt allows taking the objects of an install that another tool made.
	Adopt bool
	// Bound allows removing cluster roles that record another RolloutManager, since this one has shared them.
	Bound bool
}

// Step is a group of objects that are written in order, stopping at the first that fails.
type Step struct {
	Name string
	// After lists the earlier steps that must be done before this one starts.
	After []string
	// Essential steps are those without which there is no controller.
	Essential bool
	// Unused steps only clear away what the spec does not ask for. The status leaves them out once done.
	Unused bool
	// Note is for the status of a step that is done.
	Note string
	// Obstacle, if set, keeps the step from being applied.
	Obstacle *Obstacle
	Objects  []Object
}

// Obstacle is something in the cluster that stands in the way of a step.
type Obstacle struct {
	Kind    ObstacleKind
	Message string
}

func (o *Obstacle) Error() string { return o.Message }

// ObstacleKind says how an obstacle is reported.
type ObstacleKind int

const (
	// Invalid is a reference to something that does not exist.
	Invalid ObstacleKind = iota
	// Foreign is someone else's object that is not as it needs to be.
	Foreign
	// Unserved is a kind that the cluster may yet get.
	Unserved
)

// Object is the state wanted for one object.
type Object struct {
	Ref
	Policy Policy
	// Body is nil under the policies Absent, Awaited and Spared.
	Body Manifest
}

// Manifest is a whole Kubernetes object, with its apiVersion and kind set.
type Manifest interface {
	metav1.Object
	runtime.Object
}

// Policy says what may be done to an object, and above all to one that someone else made.
type Policy int

const (
	// Exclusive objects must be ours. Someone else's is a conflict.
	Exclusive Policy = iota
	// Default objects are made when missing. Someone else's serves in their place, untouched,
	// and ours becomes the user's once it holds their data.
	Default
	// Merged objects share their data with the user. Only our keys are written into theirs.
	Merged
	// Absent objects are removed if they are ours.
	Absent
	// Awaited objects are not written, but must be usable.
	Awaited
	// Spared objects are left as they are, except that a user's data frees them from their owner.
	Spared
)

// Find returns the plan's entry for an object, or nil.
func (p Plan) Find(ref Ref) *Object {
	for _, step := range p.Steps {
		for i := range step.Objects {
			if step.Objects[i].Ref == ref {
				return &step.Objects[i]
			}
		}
	}
	return nil
}

// Content returns a manifest as the JSON value to apply. It leaves out the status and the nulls
// that Go's types carry, because applying a field claims it.
func Content(manifest Manifest) (map[string]any, error) {
	var source runtime.Object = manifest
	if _, sharesItsMap := manifest.(runtime.Unstructured); sharesItsMap {
		source = manifest.DeepCopyObject()
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(source)
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", manifest.GetName(), err)
	}
	delete(content, "status")
	dropNulls(content)
	return content, nil
}

func dropNulls(value any) {
	switch typed := value.(type) {
	case map[string]any:
		for key, item := range typed {
			if item == nil {
				delete(typed, key)
			}
			dropNulls(item)
		}
	case []any:
		for _, item := range typed {
			dropNulls(item)
		}
	}
}

// Kind is a kind of object that an install is made of, or that it depends on.
type Kind string

// The kinds that the operator writes or reads.
const (
	AdmissionPolicy        Kind = "ValidatingAdmissionPolicy"
	AdmissionPolicyBinding Kind = "ValidatingAdmissionPolicyBinding"
	AnalysisRun            Kind = "AnalysisRun"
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
	Rollout                Kind = "Rollout"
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
	AnalysisRun:            "argoproj.io/v1alpha1",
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
	Rollout:                "argoproj.io/v1alpha1",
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
	kinds := []Kind{AdmissionPolicy, AdmissionPolicyBinding, APIService, ClusterRole, ClusterRoleBinding, CRD, Namespace}
	return slices.Contains(kinds, k)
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
