package observed

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/fields"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// Object is all that the operator remembers of an object in the cluster. It is never changed
// once it is in the cache.
type Object struct {
	plan.Ref
	UID             types.UID
	ResourceVersion string
	Deleting        bool

	// Made says that this operator made the object, or a v0.0.x one did.
	Made bool
	// Marked says that it carries our label or an owner reference to a RolloutManager.
	Marked bool
	// PartOf says that it is labelled as a part of Argo Rollouts.
	PartOf bool
	// Adopted says that an adoption has marked it, and Kept that it still has every one of plan.KeepAnnotations.
	Adopted, Kept bool
	// InRelease says that Helm counts it as part of a release.
	InRelease bool
	// Dependent says that it has an owner reference to a RolloutManager, and so is collected along with that.
	Dependent bool
	// OwnerUID is the UID of the RolloutManager that it belongs to, if it says so.
	OwnerUID types.UID
	// Owner and HomeCluster come from the annotations of those names.
	Owner       string
	HomeCluster string
	// Remote says that it was made through a kubeconfig.
	Remote bool

	// Applied stands for the fields that we own, with their present values.
	Applied fields.Digest
	// Posted says that we created it by POST, and that managedFields still has the entry of that request.
	Posted bool
	// Owners stands for who owns which field, and so is the same each time that the same drift comes back.
	Owners uint64
	// LastWriter is the field manager other than ours that wrote last, apart from the status.
	LastWriter string
	// Contested says that others own fields which must be ours.
	Contested bool

	Details
}

// IsOurs reports whether the operator of the given cluster may treat the object as its own.
func (o *Object) IsOurs(homeCluster string) bool {
	return o.Made && (o.HomeCluster == "" || o.HomeCluster == homeCluster)
}

// OwnerKey returns the RolloutManager that the object's annotation names, if it has one.
func (o *Object) OwnerKey() (key types.NamespacedName, ok bool) {
	key.Namespace, key.Name, _ = strings.Cut(o.Owner, "/")
	return key, key.Namespace != "" && key.Name != ""
}

// AwaitsHandover reports whether an object holds a user's data, and still belongs to a RolloutManager.
func (o *Object) AwaitsHandover() bool {
	return o.UserData && !o.Deleting && (o.OwnerUID != "" || (o.Kind == plan.Secret && o.Marked))
}

// sameAs ignores what changes without mattering, such as a Lease's renewals.
func (o *Object) sameAs(other *Object) bool {
	if o == nil || other == nil {
		return o == other
	}
	a, b := *o, *other
	a.ResourceVersion, b.ResourceVersion = "", ""
	if a.Lease != nil && b.Lease != nil {
		a.Lease, b.Lease = a.Lease.withoutRenewal(), b.Lease.withoutRenewal()
	}
	return reflect.DeepEqual(a, b)
}

// summarize is for an object of the cluster with the given ID.
func summarize(clusterID string, kind plan.Kind, source metav1.Object) *Object {
	annotations := source.GetAnnotations()
	object := &Object{
		Ref:             plan.Ref{Kind: kind, Namespace: source.GetNamespace(), Name: source.GetName()},
		UID:             source.GetUID(),
		ResourceVersion: source.GetResourceVersion(),
		Deleting:        source.GetDeletionTimestamp() != nil,
		Marked:          source.GetLabels()[plan.LabelManaged] == "true",
		PartOf:          source.GetLabels()[plan.LabelPartOf] == plan.AppName,
		Adopted:         annotations[plan.AnnotationAdopted] == "true",
		Kept:            hasKeepAnnotations(annotations),
		InRelease:       annotations[plan.AnnotationHelmRelease] != "",
		OwnerUID:        types.UID(annotations[plan.AnnotationOwnerUID]),
		Owner:           annotations[plan.AnnotationOwner],
		HomeCluster:     annotations[plan.AnnotationHomeCluster],
		Remote:          annotations[plan.AnnotationRemote] == "true",
		Details:         detailsOf(source),
	}
	references := source.GetOwnerReferences()
	if i := slices.IndexFunc(references, RefersToManager); i >= 0 {
		object.OwnerUID, object.Marked, object.Dependent = references[i].UID, true, true
		// An owner reference cannot leave its cluster, so that cluster's own operator made the object.
		object.HomeCluster = clusterID
	}
	object.Made = object.Marked || object.HomeCluster != ""

	switch kind {
	case plan.Pod, plan.Lease, plan.APIService, plan.CRD:
		// These are never compared with a plan. A CRD is judged by its gaps alone.
	default:
		object.readOwnership(source)
	}
	return object
}

// hasKeepAnnotations ignores the values, so that we do not fight a tool that sets a value of its own.
func hasKeepAnnotations(annotations map[string]string) bool {
	for key := range plan.KeepAnnotations {
		if annotations[key] == "" {
			return false
		}
	}
	return true
}

// RefersToManager reports whether an owner reference points to a RolloutManager.
func RefersToManager(reference metav1.OwnerReference) bool {
	return reference.Kind == plan.OwnerKind && strings.HasPrefix(reference.APIVersion, "argoproj.io/")
}

// readOwnership leaves Applied zero when it cannot be computed. That matches no plan, so the
// object is applied once more, which is always safe.
func (o *Object) readOwnership(source metav1.Object) {
	ownership, err := fields.Parse(o.Kind, source.GetManagedFields())
	switch typed := source.(type) {
	case *corev1.ConfigMap:
		o.Details = configMapDetails(typed, ownership)
	case *corev1.Secret:
		o.Details = secretDetails(typed, ownership)
	}
	if err != nil {
		return
	}
	byUpstream := ownership.UpstreamSetPartOf() && o.PartOf && metav1.GetControllerOfNoCopy(source) == nil
	// We also leave fields on a user's Secret or ConfigMap, so there they prove nothing.
	byUs := ownership.Applied() && o.Kind != plan.Secret && o.Kind != plan.ConfigMap
	o.Made = o.Made || byUpstream || byUs
	o.Contested = ownership.Contested(o.Made)
	o.Posted = ownership.Posted()
	o.Owners = fields.HashOwners(source.GetManagedFields())
	o.LastWriter = ownership.LastWriter()
	if o.Kind == plan.ServiceAccount && !o.Made {
		o.Annotations = map[string]string{}
		maps.Copy(o.Annotations, source.GetAnnotations())
		delete(o.Annotations, corev1.LastAppliedConfigAnnotation)
	}

	var content map[string]any
	if ownership.Applied() {
		content, err = runtime.DefaultUnstructuredConverter.ToUnstructured(source)
		if err != nil {
			return
		}
	}
	o.Applied = ownership.Digest(content)
}
