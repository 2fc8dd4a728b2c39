package set

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

// maxMessageBytes keeps the status of the largest set, with every cluster failing, within what etcd stores.
const maxMessageBytes = 400

// The resources that a set is about.
var (
	Sets     = v1alpha1.GroupVersion.WithResource("rolloutmanagersets")
	Managers = v1alpha1.GroupVersion.WithResource("rolloutmanagers")
)

// Set is a RolloutManagerSet.
type Set struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		v1alpha1.RolloutManagerSetSpec
		// Template hides the field of the API type.
		Template struct {
			Spec Spec `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
	Status v1alpha1.RolloutManagerSetStatus `json:"status"`
}

// ReadSet fails only for an object of a CRD other than ours.
func ReadSet(object *unstructured.Unstructured) (*Set, error) {
	set := &Set{}
	err := convert(object, set)
	set.ManagedFields, set.Annotations = nil, nil
	return set, err
}

// convert goes through JSON with sorted keys, so that equal values give equal bytes in a Spec.
func convert[T any](object *unstructured.Unstructured, into *T) error {
	encoded, err := object.MarshalJSON()
	return errors.Join(err, json.Unmarshal(encoded, into))
}

// Secret is what a set needs of a Secret that may lead to a cluster.
type Secret struct {
	Name   string
	Labels labels.Set
	Skip   bool
}

// ReadSecret keeps no annotation, since kubectl's has the Secret's data.
func ReadSecret(secret metav1.Object) *Secret {
	return &Secret{
		Name: secret.GetName(), Labels: secret.GetLabels(),
		Skip: secret.GetLabels()[v1alpha1.LabelSkip] == "true" || secret.GetAnnotations()[v1alpha1.LabelSkip] == "true",
	}
}

// Manager is what a set needs of a RolloutManager.
type Manager struct {
	Name            string
	UID             types.UID
	ResourceVersion string
	Generation      int64
	// DeletedAt is nil unless it is being deleted.
	DeletedAt *metav1.Time
	// Set is the name of the set that it belongs to, if any.
	Set string

	Host               v1alpha1.HostClusterSpec
	Digest             Digest
	Suspended, Orphans bool

	// Phase is Pending while the status is about an earlier generation.
	Phase v1alpha1.RolloutControllerPhase
	// ReadyChangedAt is when the condition Ready last changed its status.
	ReadyChangedAt   time.Time
	Version, Message string
	// Held says that it keeps another version running than its spec's default, and RolledBack that its spec is undone.
	Held, RolledBack bool
}

// ReadManager takes what it can of an object that does not decode, which then counts as Pending.
func ReadManager(object *unstructured.Unstructured) *Manager {
	var content struct {
		Spec   Spec                          `json:"spec"`
		Status v1alpha1.RolloutManagerStatus `json:"status"`
	}
	err := convert(object, &content)
	spec, status := content.Spec, content.Status
	m := &Manager{
		Name: object.GetName(), UID: object.GetUID(), ResourceVersion: object.GetResourceVersion(),
		Generation: object.GetGeneration(), DeletedAt: object.GetDeletionTimestamp(),
		Set:    object.GetLabels()[v1alpha1.LabelSet],
		Digest: spec.digest(), Suspended: string(spec[fieldSuspend]) == "true", Orphans: spec.orphans(),
		Phase: v1alpha1.PhasePending, Version: status.Version,
	}
	// A local install has no such field, and so is no cluster's.
	_ = json.Unmarshal(spec[fieldHostCluster], &m.Host)
	m.Host.Namespace = cmp.Or(m.Host.Namespace, object.GetNamespace())

	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	if err != nil || ready == nil || status.ObservedGeneration != m.Generation {
		return m
	}
	m.Phase, m.ReadyChangedAt, m.Message = status.Phase, ready.LastTransitionTime.Time, ready.Message
	notice := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionUpgradeNotice)
	if m.Phase == v1alpha1.PhaseAvailable && notice != nil && notice.Reason == v1alpha1.RolloutManagerReasonUpgradeHeld {
		m.Message, m.Held = notice.Message, status.Version != spec.image().Version()
	}
	m.RolledBack = status.Rollback != nil
	m.Message = printable.Cut(m.Message, maxMessageBytes)
	return m
}
