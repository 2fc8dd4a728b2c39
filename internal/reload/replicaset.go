package reload

import (
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// annotationPinnedLate is on a ReplicaSet that had pods when it got a pin.
const annotationPinnedLate = "rolloutmanager.argoproj.io/pinned-late"

// ReplicaSet is the summary of one of a Rollout's ReplicaSets.
type ReplicaSet struct {
	Name, Hash      string
	Rollout         string
	RolloutUID      types.UID
	Created         time.Time
	HasPods         bool
	PinnedLate      bool
	resourceVersion string
	hasAnnotations  bool

	marks
	// references are interned, because a Rollout keeps ten old ReplicaSets that mostly refer to the same configs.
	references []unique.Handle[Ref]
	// emptyAt is the last version that was seen to have no pods, so that every pod is younger.
	emptyAt Stamp
}

// ReadReplicaSet summarizes a ReplicaSet that arrived at the given time. It returns nil unless a Rollout controls it.
func ReadReplicaSet(object *unstructured.Unstructured, now time.Time) *ReplicaSet {
	owner := metav1.GetControllerOf(object)
	if owner == nil || owner.APIVersion != rollout.Kind.GroupVersion().String() || owner.Kind != rollout.Kind.Kind {
		return nil
	}
	pod, err := rollout.Template(object)
	if err != nil {
		return nil
	}
	wanted, _, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
	running, _, _ := unstructured.NestedInt64(object.Object, "status", "replicas")
	annotations := object.GetAnnotations()
	rs := &ReplicaSet{
		Name: object.GetName(), Hash: object.GetLabels()[rollout.LabelPodHash], Rollout: owner.Name, RolloutUID: owner.UID,
		Created: object.GetCreationTimestamp().Time, HasPods: wanted > 0 || running > 0,
		PinnedLate:      annotations[annotationPinnedLate] != "",
		resourceVersion: object.GetResourceVersion(), hasAnnotations: len(annotations) > 0, marks: takeMarks(&pod),
	}
	for _, ref := range References(&pod.Spec) {
		rs.references = append(rs.references, unique.Make(ref))
	}
	if !rs.HasPods {
		rs.emptyAt = Stamp{At: now, ResourceVersion: rs.resourceVersion}
	}
	return rs
}

// IsReused reports whether an update gives the next revision to a ReplicaSet that has no pods.
func IsReused(before, after *unstructured.Unstructured) bool {
	rs := ReadReplicaSet(before, time.Time{})
	return rs != nil && !rs.HasPods && rollout.RevisionOf(before) != rollout.RevisionOf(after)
}

// Inherit keeps from the previous version when the ReplicaSet last had no pods.
func (rs *ReplicaSet) Inherit(before *ReplicaSet) {
	if rs.HasPods {
		rs.emptyAt = before.emptyAt
	}
}

// References returns the configs and pins that the ReplicaSet's pods are given, sorted.
func (rs *ReplicaSet) References() []Ref {
	refs := make([]Ref, len(rs.references))
	for i, handle := range rs.references {
		refs[i] = handle.Value()
	}
	return refs
}
